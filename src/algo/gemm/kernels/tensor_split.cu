// Float products at full accuracy on Hopper's tensor cores, after Ootomo and Yokota (arXiv:2203.03341).
//
// `split` cuts the operands into blocks of 128 lines by 64 values of k. It scales each block by a power of
// two, so that its largest element lies in [2^14, 2^15), and stores each element as two fp16 values: high +
// low / 2^11. `tensor_split` multiplies high * high, high * low and low * high. Tensor cores truncate their
// sums, so these are kept short, and added up by ordinary, rounding arithmetic.
//
// A tile of c for which that would be less accurate is left alone, and marked for the plain kernel.

#include "algo/gemm/kernels/hopper.cuh"

constexpr int plane_bytes = 2 * square_bytes;
constexpr int block_bytes = 2 * plane_bytes;
constexpr int top_exponent = 14;
constexpr float low_scale = 2048;

// Once scaled, an element below `tiny` is off by up to 2^-36, which is more than its last bit. That is
// harmless beside 8 products of elements of at least `large`: 128 such errors, times 2^15, are under 2^-26 of
// their sum.
constexpr float tiny = 0x1p-13f;
constexpr float large = 0x1p5f;
constexpr int enough_large_products = 8;

struct Summary {
  int exponent;  // of the largest element; far out of range for infinities, NaN and near-subnormals
  int has_tiny;
  int not_large;  // the most in one line, leaving aside lines of zeros

  INLINE int packed() const { return exponent << 8 | has_tiny << 7 | not_large; }
  static INLINE Summary unpacked(int bits) { return {bits >> 8, bits >> 7 & 1, bits & 127}; }
};

// Outside these exponents, a scale could underflow, or a sum overflow where the plain one does not.
INLINE bool can_serve(Summary a, Summary b) {
  const int exponent = a.exponent + b.exponent;
  return (exponent >= -86) & (exponent <= 96) &
         (!(a.has_tiny | b.has_tiny) | (a.not_large + b.not_large <= tile_k - enough_large_products));
}

INLINE float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }

INLINE unsigned to_halves(float first, float second) {
  unsigned halves;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(second), "f"(first));
  return halves;
}

INLINE void split_pair(const float* pair, unsigned& high, unsigned& low) {
  high = to_halves(pair[0], pair[1]);
  float first, second;
  asm("{ .reg .f16 x, y; mov.b32 {x, y}, %2; cvt.f32.f16 %0, x; cvt.f32.f16 %1, y; }"
      : "=f"(first), "=f"(second)
      : "r"(high));
  low = to_halves((pair[0] - first) * low_scale, (pair[1] - second) * low_scale);
}

INLINE unsigned block_maximum(unsigned value, unsigned (&of_warps)[8]) {
  value = __reduce_max_sync(~0u, value);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return __reduce_max_sync(~0u, of_warps[threadIdx.x % 8]);
}

INLINE void load_eight(float (&to)[8], const float* from, long k_step, int valid) {
  if (valid >= 8 && k_step == 1 && reinterpret_cast<unsigned long>(from) % 16 == 0) {
    const float4 x = reinterpret_cast<const float4*>(from)[0], y = reinterpret_cast<const float4*>(from)[1];
    to[0] = x.x, to[1] = x.y, to[2] = x.z, to[3] = x.w, to[4] = y.x, to[5] = y.y, to[6] = y.z, to[7] = y.w;
  } else {
#pragma unroll
    for (int i = 0; i < 8; ++i) to[i] = i < valid ? from[i * k_step] : 0;
  }
}

// Blocks are numbered by operand, matrix, panel of lines, and step of k.
INLINE int first_block(const Product& p, bool of_b, int matrix, int line) {
  const int a_panels = steps_over(p.m, tile_m), b_panels = steps_over(p.n, tile_m);
  const int panel = of_b
                        ? (p.a.batch_step ? p.count : 1) * a_panels + (p.b.batch_step ? matrix : 0) * b_panels
                        : (p.a.batch_step ? matrix : 0) * a_panels;
  return (panel + min(line / tile_m, (of_b ? b_panels : a_panels) - 1)) * steps_over(p.k, tile_k);
}

extern "C" __global__ void __launch_bounds__(256, 3)
    split(const __grid_constant__ Product p, const float* __restrict__ a, const float* __restrict__ b,
          unsigned char* blocks, int* summaries) {
  const bool of_b = blockIdx.x >= first_block(p, true, 0, 0);
  const Operand& operand = of_b ? p.b : p.a;
  const int lines = of_b ? p.n : p.m, steps = steps_over(p.k, tile_k), panels = steps_over(lines, tile_m);
  const int index = blockIdx.x - first_block(p, of_b, 0, 0), matrix = index / (steps * panels);
  // Neighbouring blocks of threads read neighbouring memory.
  const int panel = operand.k_step == 1 ? index / steps % panels : index % panels;
  const int step = operand.k_step == 1 ? index % steps : index / panels % steps;
  const long block = first_block(p, of_b, matrix, panel * tile_m) + step;
  const float* from = (of_b ? b : a) + matrix * operand.batch_step;

  // A thread has two groups of 8 elements in each of two lines.
  const auto line_of = [](int i) { return threadIdx.x / 32 * 16 + i * 8 + threadIdx.x % 32 / 4; };
  const auto group_of = [](int j) { return j * 4 + threadIdx.x % 4; };
  float values[2][2][8];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int line = panel * tile_m + line_of(i / 2), k = step * tile_k + group_of(i % 2) * 8;
    load_eight(values[i / 2][i % 2], from + line * operand.line_step + k * operand.k_step, operand.k_step,
               line < lines ? p.k - k : 0);
  }
  unsigned largest = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) largest = max(largest, __float_as_uint(values[i / 16][i / 8 % 2][i % 8]) << 1);
  __shared__ unsigned of_warps[2][8];
  largest = block_maximum(largest, of_warps[0]);
  const int exponent = largest == 0 ? 0 : static_cast<int>(largest >> 24) - 127;
  const bool in_range = exponent >= -110 && exponent < 128;
  const float scale = in_range ? power_of_two(top_exponent - exponent) : 0;

  bool has_tiny = false;
  unsigned not_large = 0;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    unsigned counts = 0;  // of elements that are not large; and, from bit 8 on, of those that are not zero
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      float(&group)[8] = values[i][j];
#pragma unroll
      for (float& value : group) {
        const bool nonzero = value != 0;
        value *= scale;
        has_tiny |= nonzero && fabsf(value) < tiny;
        counts += (fabsf(value) < large) + (nonzero ? 256 : 0);
      }
      uint4 high, low;
      split_pair(group, high.x, low.x);
      split_pair(group + 2, high.y, low.y);
      split_pair(group + 4, high.z, low.z);
      split_pair(group + 6, high.w, low.w);
      unsigned char* to =
          blocks + block * block_bytes + line_of(i) * 128 + (group_of(j) ^ line_of(i) % 8) * 16;
      *reinterpret_cast<uint4*>(to) = high;
      *reinterpret_cast<uint4*>(to + plane_bytes) = low;
    }
    counts += __shfl_xor_sync(~0u, counts, 1);
    counts += __shfl_xor_sync(~0u, counts, 2);
    if (counts >= 256) not_large = max(not_large, counts % 256);
  }
  not_large = block_maximum(not_large, of_warps[1]);
  has_tiny = __syncthreads_or(has_tiny);
  if (threadIdx.x == 0)
    summaries[block] = Summary{in_range ? exponent : 1000, has_tiny, static_cast<int>(not_large)}.packed();
}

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
      const float scale = power_of_two(of_a.exponent + of_b.exponent - 2 * top_exponent);
      const int next = min(step + 1, tile.last_step - 1);
      next_a = summaries[a + next];
      next_b = summaries[b + next];
      const unsigned data = within_block(ring.data());
      ring.wait_until_full();
      multiply_blocks(sums, data + own_rows, data + block_bytes, scale, [&] { ring.release(ring.stage()); });
    }
    if (serving) write_tile(p, alpha, beta, c, tile, sums);
    if (threadIdx.x == 0 && tile.row < p.m) {
      const int down = (tile.product * p.slices + tile.slice) * steps_over(p.m, tile_m) + tile.row / tile_m;
      served[down * steps_over(p.n, tile_m) + tile.column / tile_m] = serving;
    }
  };

  divide_work([&] { for_each_tile<tile_m>(p, load); }, [&] { for_each_tile<tile_m>(p, multiply); });
}
