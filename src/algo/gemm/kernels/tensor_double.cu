// Double products on Hopper's tensor cores, whose multiply-adds round as the ordinary ones do. A block
// computes TILE_M x TILE_N elements of c and a warp WARP_M x WARP_N, from a ring of STAGES slabs that fill
// asynchronously.

#include "algo/gemm/kernels/fragments.cuh"

constexpr int tile_k = 16;
constexpr int threads = TILE_M / WARP_M * (TILE_N / WARP_N) * 32;
constexpr int width = ALIGNED ? 2 : 1;

// A slab keeps its operand's layout. With 4 elements of padding, a fragment's reads fall in different banks.
template <int lines, bool along_k>
struct Slab {
  static constexpr int inner = along_k ? tile_k : lines, outer = along_k ? lines : tile_k;
  double elements[outer][inner + 4];

  INLINE double at(int line, int k) const { return along_k ? elements[line][k] : elements[k][line]; }

  // Elements past the operand's edges become zeros.
  INLINE void fetch(const double* from, const Operand& operand, int valid_lines, int valid_k) {
    constexpr int across = inner / width, down = threads / across;
    const long stride = along_k ? operand.line_step : operand.k_step;
    const int x = threadIdx.x % across * width, y = threadIdx.x / across;
    const int valid_outer = x < (along_k ? valid_k : valid_lines) ? (along_k ? valid_lines : valid_k) - y : 0;
    from += y * stride + x;
#pragma unroll
    for (int i = 0; i < outer; i += down, from += down * stride) {
#if ALIGNED
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
#else
      asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
#endif
                   ::"r"(shared_address(&elements[y + i][x])),
                   "l"(from), "r"(i < valid_outer ? 8 * width : 0)
                   : "memory");
    }
  }
};

struct Stage {
  Slab<TILE_M, A_ALONG_K> a;
  Slab<TILE_N, B_ALONG_K> b;
};

// 16 rows by 8 columns by 8 values of k.
INLINE void multiply_add(double* sums, const double (&a)[4], const double (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, "
      "%1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}

// Blocks are numbered by product, slice and tile.
extern "C" __global__ void __launch_bounds__(threads, RESIDENT)
    tensor_double(const __grid_constant__ Product p, double alpha, double beta, const double* a,
                  const double* b, double* c) {
  extern __shared__ double2 ring_memory[];
  Stage* const ring = reinterpret_cast<Stage*>(ring_memory);

  const int rows = steps_over(p.m, TILE_M), columns = steps_over(p.n, TILE_N);
  const int slice = blockIdx.x / (rows * columns) % p.slices,
            product = blockIdx.x / (rows * columns) / p.slices;
  int row, column;
  locate_tile(blockIdx.x % (rows * columns), rows, columns, 12, &row, &column);
  row *= TILE_M;
  column *= TILE_N;
  if (!wants_any(&p, row, column, TILE_M, TILE_N)) return;
  const int depth = min(p.slice_k, p.k - slice * p.slice_k);
  a += product * p.a.batch_step + row * p.a.line_step + slice * p.slice_k * p.a.k_step;
  b += product * p.b.batch_step + column * p.b.line_step + slice * p.slice_k * p.b.k_step;

  const auto fetch = [&](int step) {
    const int k = step * tile_k;
    if (k < depth) {
      ring[step % STAGES].a.fetch(a + k * p.a.k_step, p.a, p.m - row, depth - k);
      ring[step % STAGES].b.fetch(b + k * p.b.k_step, p.b, p.n - column, depth - k);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };
  for (int step = 0; step < STAGES - 1; ++step) fetch(step);

  const int warp_row = threadIdx.x / 32 / (TILE_N / WARP_N) * WARP_M;
  const int warp_column = threadIdx.x / 32 % (TILE_N / WARP_N) * WARP_N;
  const int line = threadIdx.x % 32 / 4;
  double sums[WARP_M / 16][WARP_N / 2] = {};
  const auto multiply = [&](const Stage& stage, int k) {
    double b_fragments[WARP_N / 8][2];
#pragma unroll
    for (int j = 0; j < WARP_N / 4; ++j)
      b_fragments[j / 2][j % 2] = stage.b.at(warp_column + j / 2 * 8 + line, k + j % 2 * 4);
#pragma unroll
    for (int i = 0; i < WARP_M / 16; ++i) {
      double a_fragment[4];
#pragma unroll
      for (int j = 0; j < 4; ++j)
        a_fragment[j] = stage.a.at(warp_row + i * 16 + j % 2 * 8 + line, k + j / 2 * 4);
#pragma unroll
      for (int j = 0; j < WARP_N / 8; ++j) multiply_add(sums[i] + 4 * j, a_fragment, b_fragments[j]);
    }
  };
  for (int step = 0; step * tile_k < depth; ++step) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    __syncthreads();
    multiply(ring[step % STAGES], threadIdx.x % 4);
    fetch(step + STAGES - 1);
    multiply(ring[step % STAGES], threadIdx.x % 4 + 8);
  }

  c += product * p.c_batch_step + slice * p.c_slice_step;
#pragma unroll
  for (int i = 0; i < WARP_M / 16; ++i) {
    write_fragments<WARP_N / 2>(p, alpha, beta, c, row + warp_row + 16 * i, column + warp_column, sums[i]);
  }
}
