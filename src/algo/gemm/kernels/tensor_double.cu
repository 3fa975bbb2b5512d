// Double products on tensor cores, whose multiply-adds round as the ordinary ones do. The operands pass
// through a ring of STAGES slabs that fill asynchronously. With AMPERE, only that generation's instructions
// are used.

#include "algo/gemm/kernels/warps.cuh"

constexpr int tile_k = 16;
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
      start_padded_copy<8 * width>(shared_address(&elements[y + i][x]), from,
                                   i < valid_outer ? 8 * width : 0);
    }
  }
};

struct Stage {
  Slab<TILE_M, A_ALONG_K> a;
  Slab<TILE_N, B_ALONG_K> b;
};

// 16 rows by 8 columns by 8 values of k.
INLINE void multiply_add(double* sums, const double (&a)[4], const double (&b)[2]) {
#if AMPERE
#pragma unroll
  for (int i = 0; i < 4; ++i) mma_8x8x4(sums + i % 2 * 2, a[i], b[i / 2]);
#else
  mma_16x8x8(sums, a, b);
#endif
}

extern "C" __global__ void __launch_bounds__(threads, RESIDENT)
    tensor_double(const __grid_constant__ Product p, double alpha, double beta, const double* a,
                  const double* b, double* c) {
  Stage* const ring = reinterpret_cast<Stage*>(dynamic_shared());

  const Tile tile = own_tile(p, 12);
  if (!wants_any(&p, tile.row, tile.column, TILE_M, TILE_N)) return;
  const int depth = depth_of(p, tile);
  a += tile.product * p.a.batch_step + tile.row * p.a.line_step + tile.slice * p.slice_k * p.a.k_step;
  b += tile.product * p.b.batch_step + tile.column * p.b.line_step + tile.slice * p.slice_k * p.b.k_step;

  const auto fetch = [&](int step) {
    const int k = step * tile_k;
    if (k < depth) {
      ring[step % STAGES].a.fetch(a + k * p.a.k_step, p.a, p.m - tile.row, depth - k);
      ring[step % STAGES].b.fetch(b + k * p.b.k_step, p.b, p.n - tile.column, depth - k);
    }
    commit_copies();
  };
  for (int step = 0; step < STAGES - 1; ++step) fetch(step);

  const int line = threadIdx.x % 32 / 4;
  double sums[WARP_M / 16][WARP_N / 2] = {};
  const auto multiply = [&](const Stage& stage, int k) {
    double b_fragments[WARP_N / 8][2];
#pragma unroll
    for (int j = 0; j < WARP_N / 4; ++j)
      b_fragments[j / 2][j % 2] = stage.b.at(warp_column() + j / 2 * 8 + line, k + j % 2 * 4);
#pragma unroll
    for (int i = 0; i < WARP_M / 16; ++i) {
      double a_fragment[4];
#pragma unroll
      for (int j = 0; j < 4; ++j)
        a_fragment[j] = stage.a.at(warp_row() + i * 16 + j % 2 * 8 + line, k + j / 2 * 4);
#pragma unroll
      for (int j = 0; j < WARP_N / 8; ++j) multiply_add(sums[i] + 4 * j, a_fragment, b_fragments[j]);
    }
  };
  for (int step = 0; step * tile_k < depth; ++step) {
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    multiply(ring[step % STAGES], threadIdx.x % 4);
    fetch(step + STAGES - 1);
    multiply(ring[step % STAGES], threadIdx.x % 4 + 8);
  }

  write_tile<Staging::in_own_memory>(p, alpha, beta, c, tile, sums);
}
