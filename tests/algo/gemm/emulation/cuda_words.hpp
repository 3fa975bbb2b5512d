#pragma once

// The part of CUDA C++ that the tensor-core kernels use.

#include "algo/gemm/kernels/product.clh"
#include "machine.hpp"

#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __shared__ static

namespace kernwerk::emulation {

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

template <class T>
T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}
inline float fabsf(float x) { return __builtin_fabsf(x); }
inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

inline void __syncthreads() { meet_block(false); }
inline bool __syncthreads_or(bool vote) { return meet_block(vote); }
inline void __syncwarp() { meet_warp({}); }

inline unsigned __shfl_sync(unsigned, unsigned value, unsigned lane) {
  return meet_warp({{value}})[lane].words[0];
}
inline unsigned __shfl_xor_sync(unsigned all, unsigned value, unsigned bits) {
  return __shfl_sync(all, value, threadIdx.x % 32 ^ bits);
}
inline unsigned __reduce_max_sync(unsigned, unsigned value) {
  const Operands* lanes = meet_warp({{value}});
  for (int lane = 0; lane < 32; ++lane) value = max(value, lanes[lane].words[0]);
  return value;
}

}  // namespace kernwerk::emulation
