// Splits float operands as split.cuh describes. With HOPPER, the blocks are for `tensor_split`, and otherwise
// for `warp_split`. With TURING, only that generation's instructions are used.

#include "algo/gemm/kernels/instructions.cuh"
#include "algo/gemm/kernels/split.cuh"
#include "algo/gemm/kernels/swizzled.cuh"

// Where in a block a line's groups of 8 values of k lie.
struct Layout {
#if HOPPER
  // One plane has the high parts and the other the low ones, ready for shared memory.
  static constexpr int high_to_low = plane_bytes;
  static INLINE unsigned high_offset(unsigned line, unsigned group) {
    return Swizzled<8>::offset(line, group);
  }
#else
  // Each plane has half the values of k: a line's high parts, and then its low ones.
  static constexpr int high_to_low = plane_line_bytes / 2;
  static INLINE unsigned high_offset(unsigned line, unsigned group) {
    return group / 4 * plane_bytes + line * plane_line_bytes + group % 4 * chunk_bytes;
  }
#endif
};

INLINE unsigned rounded_pair(float first, float second) {
#if TURING
  return to_half(first) | to_half(second) << 16;
#else
  return to_halves(first, second);
#endif
}

INLINE void split_pair(const float* pair, unsigned& high, unsigned& low) {
  high = rounded_pair(pair[0], pair[1]);
  float first, second;
  from_halves(high, first, second);
  low = rounded_pair((pair[0] - first) * low_scale, (pair[1] - second) * low_scale);
}

INLINE unsigned warp_maximum(unsigned value) {
#if TURING
  for (int lanes = 16; lanes > 0; lanes /= 2) value = max(value, __shfl_xor_sync(~0u, value, lanes));
  return value;
#else
  return __reduce_max_sync(~0u, value);
#endif
}

INLINE unsigned block_maximum(unsigned value, unsigned (&of_warps)[8]) {
  value = warp_maximum(value);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_maximum(of_warps[threadIdx.x % 8]);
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

extern "C" __global__ void __launch_bounds__(256, 3)
    split(const __grid_constant__ Product p, const float* __restrict__ a, const float* __restrict__ b,
          unsigned char* blocks, int* summaries) {
  const bool of_b = blockIdx.x >= first_block(p, true, 0, 0);
  const Operand& operand = of_b ? p.b : p.a;
  const int lines = of_b ? p.n : p.m, steps = steps_over(p.k, block_k),
            panels = steps_over(lines, block_lines);
  const int index = blockIdx.x - first_block(p, of_b, 0, 0), matrix = index / (steps * panels);
  // Neighbouring blocks of threads read neighbouring memory.
  const int panel = operand.k_step == 1 ? index / steps % panels : index % panels;
  const int step = operand.k_step == 1 ? index % steps : index / panels % steps;
  const long block = first_block(p, of_b, matrix, panel * block_lines) + step;
  const float* from = (of_b ? b : a) + matrix * operand.batch_step;

  // A thread has two groups of 8 elements in each of two lines.
  const auto line_of = [](int i) { return threadIdx.x / 32 * 16 + i * 8 + threadIdx.x % 32 / 4; };
  const auto group_of = [](int j) { return j * 4 + threadIdx.x % 4; };
  float values[2][2][8];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int line = panel * block_lines + line_of(i / 2), k = step * block_k + group_of(i % 2) * 8;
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
      unsigned char* to = blocks + block * block_bytes + Layout::high_offset(line_of(i), group_of(j));
      *reinterpret_cast<uint4*>(to) = high;
      *reinterpret_cast<uint4*>(to + Layout::high_to_low) = low;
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
