// fp16 or bf16 operands on the tensor cores of any GPU from Turing on, in steps of TILE_K.

#include "algo/gemm/kernels/pipeline.cuh"

using SlabOfA = Slab<TILE_M, TILE_K, A_ALONG_K>;
using SlabOfB = Slab<TILE_N, TILE_K, B_ALONG_K>;

constexpr int parts = TILE_K / 16;

// What a tile needs of one operand.
template <class Layout>
struct Panel {
  const unsigned short* elements;
  const Operand& operand;
  int valid_lines;

  INLINE Source slab(int k, int valid_k) const {
    const auto* start = reinterpret_cast<const char*>(elements + k * operand.k_step);
    if (Layout::along_k) return {start, 2 * operand.line_step, valid_lines, 2 * valid_k};
    return {start, 2 * operand.k_step, valid_k, 2 * valid_lines};
  }

  INLINE Copier<Layout> copier() const {
    return {slab(0, TILE_K), 2 * TILE_K * (Layout::along_k ? 1 : operand.k_step)};
  }
};

struct Squares {
  Square a[WARP_M / 16], b[WARP_N / 16];
};

// Going back and forth lets each instruction reuse an operand of the one before.
INLINE void accumulate(float (&sums)[WARP_M / 16][WARP_N / 2], const Squares& squares) {
#pragma unroll
  for (int j = 0; j < WARP_N / 8; ++j) {
#pragma unroll
    for (int step = 0; step < WARP_M / 16; ++step) {
      const int i = j % 2 ? WARP_M / 16 - 1 - step : step;
      multiply_add(sums[i] + 4 * j, squares.a[i], squares.b[j / 2], j % 2);
    }
  }
}

extern "C" __global__ void __launch_bounds__(threads, 1)
    warp_half(const __grid_constant__ Product p, float alpha, float beta, const unsigned short* a,
              const unsigned short* b, float* c) {
  const Tile tile = own_tile(p, band_rows);
  if (!wants_any(&p, tile.row, tile.column, TILE_M, TILE_N)) return;
  const int first_k = tile.slice * p.slice_k;
  a += tile.product * p.a.batch_step + tile.row * p.a.line_step + first_k * p.a.k_step;
  b += tile.product * p.b.batch_step + tile.column * p.b.line_step + first_k * p.b.k_step;
  const Panel<SlabOfA> of_a{a, p.a, p.m - tile.row};
  const Panel<SlabOfB> of_b{b, p.b, p.n - tile.column};

  // The last slab goes first, so that the loop needs no check of k.
  const int depth = depth_of(p, tile), steps = steps_over(depth, TILE_K), last_k = (steps - 1) * TILE_K;
  Pipeline<parts, Copier<SlabOfA>, Copier<SlabOfB>> pipeline{of_a.slab(last_k, depth - last_k),
                                                             of_b.slab(last_k, depth - last_k), of_a.copier(),
                                                             of_b.copier(), steps - 1};
  const Reader<SlabOfA, Role::a> a_reader{warp_row()};
  const Reader<SlabOfB, Role::b> b_reader{warp_column()};
  Squares squares[2];
  const auto read = [&](int part) {
    Squares& to = squares[part % 2];
#pragma unroll
    for (int i = 0; i < WARP_M / 16; ++i) a_reader.read(to.a[i], pipeline.a(), 16 * i, 16 * part);
#pragma unroll
    for (int j = 0; j < WARP_N / 16; ++j) b_reader.read(to.b[j], pipeline.b(), 16 * j, 16 * part);
    pipeline.refill(part);
  };

  float sums[WARP_M / 16][WARP_N / 2] = {};
  read(0);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      if (part == parts - 1) pipeline.advance();
      read((part + 1) % parts);
      accumulate(sums, squares[part % 2]);
    }
  }
  __syncthreads();
  write_tile<Staging::in_dynamic_memory>(p, alpha, beta, c, tile, sums);
}
