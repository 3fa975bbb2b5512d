// fp16 or bf16 operands on Hopper's tensor cores, in tiles of 128 x TILE_N. The copy engine reads the
// matrices where they are, and gives zeros past their edges.

#include "algo/gemm/kernels/hopper.cuh"

struct alignas(64) TensorMap {
  unsigned long long opaque[16];
};

template <bool along_k, bool to_cluster>
INLINE void load_square(unsigned to, unsigned barrier, const TensorMap& map, int line, int k, int matrix) {
  const int x = along_k ? k : line, y = along_k ? line : k;
  if constexpr (to_cluster) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
        "l"(&map), "r"(x), "r"(y), "r"(matrix), "r"(barrier), "h"(whole_cluster)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
        "l"(&map), "r"(x), "r"(y), "r"(matrix), "r"(barrier)
        : "memory");
  }
}

// The unnamed parameters are the operands, which the launch has to keep alive.
extern "C" __global__ void __launch_bounds__(block_threads, 1) __cluster_dims__(CLUSTER, 1, 1)
    tensor_half(const __grid_constant__ Product p, float alpha, float beta, const unsigned short*,
                const unsigned short*, float* c, const __grid_constant__ TensorMap a,
                const __grid_constant__ TensorMap b) {
  constexpr int a_squares = tile_m / 64, b_squares = TILE_N / 64;
  Ring<STAGES, (a_squares + b_squares) * square_bytes> ring;

  const auto load = [&](const Tile& tile) {
    const int a_matrix = p.a.batch_step ? tile.product : 0, b_matrix = p.b.batch_step ? tile.product : 0;
    for (int step = tile.first_step; step < tile.last_step; ++step, ring.advance()) {
      ring.begin_filling();
      for (int i = 0; i < a_squares; ++i) {
        load_square<A_ALONG_K, false>(ring.data() + i * square_bytes, ring.full(), a, tile.row + 64 * i,
                                      step * tile_k, a_matrix);
      }
      for (int i = blockIdx.x % CLUSTER; i < b_squares; i += CLUSTER) {
        load_square<B_ALONG_K, (CLUSTER > 1)>(ring.data() + (a_squares + i) * square_bytes, ring.full(), b,
                                              tile.column + 64 * i, step * tile_k, b_matrix);
      }
    }
  };

  const unsigned own_rows = warpgroup_index() * square_bytes;
  const auto multiply = [&](const Tile& tile) {
    if (beta != 0) prefetch_tile<TILE_N>(p, c, tile);
    float sums[TILE_N / 2];
    int in_use = 0;
    for (int step = tile.first_step; step < tile.last_step; ++step, ring.advance()) {
      const unsigned data = within_block(ring.data());
      ring.wait_until_full();
      begin_products();
#pragma unroll
      for (int k = 0; k < tile_k; k += 16) {
        start_product<A_ALONG_K, B_ALONG_K>(sums, data + own_rows, data + a_squares * square_bytes, k,
                                            k > 0 || step > tile.first_step);
      }
      commit_products();
      wait_for_products<1>();
      if (step > tile.first_step) ring.release(in_use);
      in_use = ring.stage();
    }
    wait_for_products<0>();
    pin(sums);
    ring.release(in_use);
    write_tile(p, alpha, beta, c, tile, sums);
  };

  divide_work([&] { for_each_tile<TILE_N>(p, load); }, [&] { for_each_tile<TILE_N>(p, multiply); });
}
