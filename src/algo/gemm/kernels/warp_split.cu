// Products of split floats on the tensor cores of any GPU from Turing on: see split.cuh. A step takes one
// plane of each operand. A warp holds the step's squares of b, and goes down those of a.

#include "algo/gemm/kernels/pipeline.cuh"
#include "algo/gemm/kernels/split.cuh"

static_assert(block_lines % TILE_M == 0 && block_lines % TILE_N == 0);

// To the pipeline, a line's 32 high parts and its 32 low ones are 64 values of k.
using SlabOfA = Slab<TILE_M, 64, true>;
using SlabOfB = Slab<TILE_N, 64, true>;

constexpr int parts = WARP_M / 16;

// 16 lines by 32 values of k.
struct Halves {
  Square high[2], low[2];

  INLINE void read(const auto& reader, unsigned slab, int line) {
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      reader.read(high[k], slab, line, 16 * k);
      reader.read(low[k], slab, line, 32 + 16 * k);
    }
  }
};

// What the tensor cores make of one part: 16 rows by 32 values of k.
struct ShortSums {
  float high[WARP_N / 2] = {}, low[WARP_N / 2] = {};

  INLINE void multiply(const Halves& a, const Halves (&b)[WARP_N / 16]) {
#pragma unroll
    for (int k = 0; k < 2; ++k) {
#pragma unroll
      for (int j = 0; j < WARP_N / 8; ++j) {
        multiply_add(low + 4 * j, a.low[k], b[j / 2].high[k], j % 2);
        multiply_add(high + 4 * j, a.high[k], b[j / 2].high[k], j % 2);
      }
#pragma unroll
      for (int j = 0; j < WARP_N / 8; ++j) multiply_add(low + 4 * j, a.high[k], b[j / 2].low[k], j % 2);
    }
  }

  INLINE void add_to(float (&sums)[WARP_N / 2], float scale) const {
#pragma unroll
    for (int i = 0; i < WARP_N / 2; ++i) sums[i] = fmaf(fmaf(low[i], 1 / low_scale, high[i]), scale, sums[i]);
  }
};

// Always true, which the compiler cannot tell. A branch on it keeps the assembler from starting the products
// of many parts ahead of their additions, which would leave the tensor cores idle later, and spill registers.
INLINE bool one_at_a_time(const Product& p, int turn) {
  int k = p.k;
  asm volatile("" : "+r"(k));
  return k > -turn;
}

INLINE Source plane_of(const unsigned char* blocks, long block, int plane, int line) {
  const auto* start = reinterpret_cast<const char*>(blocks + block * block_bytes);
  start += plane * plane_bytes + line % block_lines * plane_line_bytes;
  return {start, plane_line_bytes, block_lines, plane_line_bytes};
}

extern "C" __global__ void __launch_bounds__(threads, 1)
    warp_split(const __grid_constant__ Product p, float alpha, float beta, const unsigned char* blocks,
               const int* summaries, float* c, unsigned char* served) {
  const Tile tile = own_tile(p, band_rows);
  if (!wants_any(&p, tile.row, tile.column, TILE_M, TILE_N)) return;
  const int skipped = tile.slice * (p.slice_k / block_k), count = steps_over(depth_of(p, tile), block_k);
  const int a = first_block(p, false, tile.product, tile.row) + skipped,
            b = first_block(p, true, tile.product, tile.column) + skipped;
  const auto summary = [&](int block) { return Summary::unpacked(summaries[block]); };

  bool refuses = false;
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += threads) refuses |= !can_serve(summary(a + i), summary(b + i));
  refuses = __syncthreads_or(refuses);
  if (threadIdx.x == 0) served[verdict_index(p, tile.product, tile.slice, tile.row, tile.column)] = !refuses;
  if (refuses) return;

  Pipeline<parts, Copier<SlabOfA, false>, Copier<SlabOfB, false>> pipeline{
      plane_of(blocks, a, 0, tile.row),
      plane_of(blocks, b, 0, tile.column),
      {plane_of(blocks, a, 1, tile.row), plane_bytes},
      {plane_of(blocks, b, 1, tile.column), plane_bytes},
      2 * count - 1};
  const Reader<SlabOfA, Role::a> a_reader{warp_row()};
  const Reader<SlabOfB, Role::b> b_reader{warp_column()};
  Halves of_a[2], of_b[2][WARP_N / 16];
  const auto read = [&](int plane, int part) {
    of_a[part % 2].read(a_reader, pipeline.a(), 16 * part);
#pragma unroll
    for (int j = 0; j < WARP_N / 16; ++j) {
      if (part == 0) of_b[plane][j].read(b_reader, pipeline.b(), 16 * j);
    }
    pipeline.refill(part);
  };

  // A part's short sums are added while the next part is multiplied.
  float sums[parts][WARP_N / 2] = {};
  ShortSums latest;
  float scale = 0;
  int next_a = summaries[a], next_b = summaries[b];
  read(0, 0);
#pragma unroll 1
  for (int block = 0; block < count; ++block) {
    const float earlier_scale = scale;
    scale = scale_of(Summary::unpacked(next_a), Summary::unpacked(next_b));
    next_a = summaries[a + min(block + 1, count - 1)];
    next_b = summaries[b + min(block + 1, count - 1)];
#pragma unroll
    for (int turn = 0; turn < 2 * parts; ++turn) {
      const int plane = turn / parts, part = turn % parts;
      if (part == parts - 1) pipeline.advance();
      if (!one_at_a_time(p, turn)) continue;
      read((turn + 1) / parts % 2, (turn + 1) % parts);
      latest.add_to(sums[(part + parts - 1) % parts], turn == 0 ? earlier_scale : scale);
      latest = {};
      latest.multiply(of_a[part % 2], of_b[plane]);
    }
  }
  latest.add_to(sums[parts - 1], scale);
  __syncthreads();
  write_tile<Staging::in_dynamic_memory>(p, alpha, beta, c, tile, sums);
}
