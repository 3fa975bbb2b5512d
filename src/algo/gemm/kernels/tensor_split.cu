// Products of split floats on Hopper's tensor cores: see split.cuh.

#include "algo/gemm/kernels/hopper.cuh"
#include "algo/gemm/kernels/split.cuh"

static_assert(tile_m == block_lines && tile_k == block_k);

template <bool to_cluster>
INLINE void load_bytes(unsigned to, unsigned barrier, const unsigned char* from, int bytes) {
  if constexpr (to_cluster) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1], %2, [%3], %4;" ::"r"(to),
        "l"(from), "r"(bytes), "r"(barrier), "h"(whole_cluster)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
        "l"(from), "r"(bytes), "r"(barrier)
        : "memory");
  }
}

INLINE void start_products(float (&partial)[64], unsigned a, unsigned b, int first_k, int last_k,
                           bool add = false) {
#pragma unroll
  for (int k = first_k; k < last_k; k += 16) start_product<true, true>(partial, a, b, k, add || k > first_k);
}

INLINE void add_scaled(float (&sums)[64], float (&partial)[64], float scale) {
  pin(partial);
#pragma unroll
  for (int i = 0; i < 64; ++i) sums[i] = fmaf(partial[i], scale, sums[i]);
  pin(sums);
}

// Adds one stage's products. The high parts go in two halves: a sum of all 64 would lose too much.
INLINE void multiply_blocks(float (&sums)[64], unsigned a, unsigned b, float scale, auto release) {
  float high[64], low[64];
  begin_products();
  start_products(high, a, b, 0, tile_k / 2);
  commit_products();
  start_products(low, a, b + plane_bytes, 0, tile_k);
  start_products(low, a + plane_bytes, b, 0, tile_k, true);
  commit_products();
  wait_for_products<1>();
  add_scaled(sums, high, scale);
  begin_products();
  start_products(high, a, b, tile_k / 2, tile_k);
  commit_products();
  wait_for_products<1>();
  add_scaled(sums, low, scale / low_scale);
  wait_for_products<0>();
  release();
  add_scaled(sums, high, scale);
}

extern "C" __global__ void __launch_bounds__(block_threads, 1) __cluster_dims__(CLUSTER, 1, 1)
    tensor_split(const __grid_constant__ Product p, float alpha, float beta, const unsigned char* blocks,
                 const int* summaries, float* c, unsigned char* served) {
  Ring<STAGES, 2 * block_bytes> ring;

  const auto load = [&](const Tile& tile) {
    const int part = blockIdx.x % CLUSTER * (block_bytes / CLUSTER);
    const long a = first_block(p, false, tile.product, tile.row),
               b = first_block(p, true, tile.product, tile.column);
    for (int step = tile.first_step; step < tile.last_step; ++step, ring.advance()) {
      ring.begin_filling();
      load_bytes<false>(ring.data(), ring.full(), blocks + (a + step) * block_bytes, block_bytes);
      load_bytes<(CLUSTER > 1)>(ring.data() + block_bytes + part, ring.full(),
                                blocks + (b + step) * block_bytes + part, block_bytes / CLUSTER);
    }
  };

  const unsigned own_rows = warpgroup_index() * square_bytes;
  const auto multiply = [&](const Tile& tile) {
    if (beta != 0) prefetch_tile<tile_m>(p, c, tile);
    const int a = first_block(p, false, tile.product, tile.row),
              b = first_block(p, true, tile.product, tile.column);
    float sums[64] = {};
    bool serving = true;
    int next_a = summaries[a + tile.first_step], next_b = summaries[b + tile.first_step];
    for (int step = tile.first_step; step < tile.last_step; ++step, ring.advance()) {
      const Summary of_a = Summary::unpacked(next_a), of_b = Summary::unpacked(next_b);
      serving &= can_serve(of_a, of_b);
      const float scale = scale_of(of_a, of_b);
      const int next = min(step + 1, tile.last_step - 1);
      next_a = summaries[a + next];
      next_b = summaries[b + next];
      const unsigned data = within_block(ring.data());
      ring.wait_until_full();
      multiply_blocks(sums, data + own_rows, data + block_bytes, scale, [&] { ring.release(ring.stage()); });
    }
    if (serving) write_tile(p, alpha, beta, c, tile, sums);
    if (threadIdx.x == 0 && tile.row < p.m)
      served[verdict_index(p, tile.product, tile.slice, tile.row, tile.column)] = serving;
  };

  divide_work([&] { for_each_tile<tile_m>(p, load); }, [&] { for_each_tile<tile_m>(p, multiply); });
}
