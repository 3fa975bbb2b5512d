// Substitution for a few right-hand sides in one launch; the arguments are those of triangle.cl. A block has
// `edge` rows of one right-hand side. It subtracts the solutions of the blocks above as they arrive, solves
// its own triangle, and hands that on.
//
// Blocks take their rows in the order in which they start, so each waits only for blocks that are running or
// done.

#include "algo/solve/kernels/real.cuh"

#if REAL_BYTES == 8
using bits = unsigned long long;
#else
using bits = unsigned;
#endif

constexpr int edge = 128, warps = 8, lines = edge / warps, places = edge / 32, pitch = edge + 1;

// A NaN that is never handed on.
constexpr bits absent = ~bits{0};

// A square of the matrix. Its lines are the rows if BY_ROWS and else the columns, and are contiguous in
// memory.
struct Tile {
  real values[lines][places];

  __device__ static int line(int l) { return threadIdx.x / 32 * lines + l; }
  __device__ static int place(int p) { return p * 32 + threadIdx.x % 32; }
  __device__ static int row(int l, int p) { return BY_ROWS ? line(l) : place(p); }
  __device__ static int column(int l, int p) { return BY_ROWS ? place(p) : line(l); }

  // Reads what lies left of column `row + reach`, in the first `height` rows.
  __device__ void load(const real* t, long row_step, long column_step, int height, int reach) {
    t += row(0, 0) * row_step + column(0, 0) * column_step;
    const int step = BY_ROWS ? column_step : row_step;
#pragma unroll
    for (int l = 0; l < lines; ++l, t += BY_ROWS ? row_step : column_step) {
#pragma unroll
      for (int p = 0; p < places; ++p) {
        values[l][p] = row(l, p) < height && column(l, p) < row(l, p) + reach ? t[p * 32 * step] : 0;
      }
    }
  }
};

__device__ real receive(const volatile bits* slot) {
  for (Watchdog watchdog;; watchdog.tick()) {
    bits word = *slot;
    if (word != absent) return reinterpret_cast<real&>(word);
  }
}

// Substitution with the 32 x 32 triangle at `corner`, of which a lane has its row in `own`. A shuffle takes
// longer than the arithmetic, so all lanes solve for four unknowns from each round of shuffles.
__device__ real solve_in_warp(real value, real pivot, real reciprocal, const real (&own)[32],
                              const real* corner) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int first = 0; first < 32; first += 4) {
    real known[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) known[i] = __shfl_sync(all_lanes, value, first + i);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = first + i;
#pragma unroll
      for (int k = 0; k < i; ++k) known[i] = fma(-corner[(first + k) * pitch + row], known[k], known[i]);
      known[i] =
          quotient(known[i], __shfl_sync(all_lanes, pivot, row), __shfl_sync(all_lanes, reciprocal, row));
      if (lane > row) value = fma(-own[row], known[i], value);
    }
  }
  return quotient(value, pivot, reciprocal);
}

// `post` starts with all bits set. It has a counter, and then a slot for each element of x, in whole blocks.
extern "C" __global__ void __launch_bounds__(32 * warps)
    substitute(const real* __restrict__ t, long t_first, long row_step, long column_step, int order, int unit,
               real* x, long x_first, long x_step, int width, bits* post) {
  extern __shared__ real triangle[];  // By columns.
  __shared__ real solved[2][edge], partial[edge][BY_ROWS ? 33 : warps + 1];
  __shared__ int ticket;
  const int thread = threadIdx.x, lane = thread % 32, warp = thread / 32;
  if (thread == 0) ticket = atomicAdd(post, 1) + 1;
  __syncthreads();
  const int side = ticket % width, first = ticket / width * edge, height = min(edge, order - first);
  volatile bits* slots = post + 1 + static_cast<long>(side) * (gridDim.x / width) * edge;
  t += t_first + first * row_step;
  x += x_first + (first + thread) * x_step + side;

  real value = thread < height ? *x : 0;
  const real pivot = thread < height && !unit ? t[thread * row_step + (first + thread) * column_step] : 1;
  const real reciprocal = 1 / pivot;
  Tile tile;
  tile.load(t + first * column_step, row_step, column_step, height, 0);
#pragma unroll
  for (int l = 0; l < lines; ++l) {
#pragma unroll
    for (int p = 0; p < places; ++p)
      triangle[Tile::column(l, p) * pitch + Tile::row(l, p)] = tile.values[l][p];
  }

  real sums[BY_ROWS ? lines : places] = {};
  for (int left = 0; left < first; left += edge) {
    real* const above = solved[left / edge % 2];
    tile.load(t + left * column_step, row_step, column_step, height, edge);
    if (thread < edge) above[thread] = receive(slots + left + thread);
    __syncthreads();
#pragma unroll
    for (int l = 0; l < lines; ++l) {
#pragma unroll
      for (int p = 0; p < places; ++p) sums[BY_ROWS ? l : p] += tile.values[l][p] * above[Tile::column(l, p)];
    }
  }
#pragma unroll
  for (int i = 0; i < (BY_ROWS ? lines : places); ++i)
    partial[Tile::row(i, i)][BY_ROWS ? lane : warp] = sums[i];
  __syncthreads();
  if (thread < edge) {
#pragma unroll
    for (int i = 0; i < (BY_ROWS ? 32 : warps); ++i) value -= partial[thread][i];
  }

  const real* corner = triangle + thread % edge / 32 * 32 * (pitch + 1);
  real own[32];
#pragma unroll
  for (int k = 0; k < 32; ++k) own[k] = corner[k * pitch + lane];
  for (int turn = 0; turn < places; ++turn) {
    real factors[32];
    if (warp == turn) {
      solved[0][thread] = value = solve_in_warp(value, pivot, reciprocal, own, corner);
      slots[first + thread] = isnan(value) ? absent >> 1 : reinterpret_cast<bits&>(value);
      if (thread < height) *x = value;
    } else {
#pragma unroll
      for (int k = 0; k < 32; ++k) factors[k] = triangle[(turn * 32 + k) * pitch + thread % edge];
    }
    __syncthreads();
    if (warp > turn && thread < edge) {
      real parts[4] = {};
#pragma unroll
      for (int k = 0; k < 32; ++k) parts[k % 4] = fma(factors[k], solved[0][turn * 32 + k], parts[k % 4]);
      value -= (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
  }
}
