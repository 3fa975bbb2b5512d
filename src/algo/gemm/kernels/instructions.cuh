#pragma once

// The instructions of the tensor-core kernels that CUDA C++ has no words for, apart from Hopper's own. Each
// function is one instruction at most. tests/algo/gemm/emulation/ has the same functions for a CPU.

#include "algo/gemm/kernels/tiles.clh"

INLINE char* dynamic_shared() {
  extern __shared__ __align__(128) char dynamic_bytes[];
  return dynamic_bytes;
}

INLINE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

INLINE char* shared_pointer(unsigned address) {
  return static_cast<char*>(__cvta_shared_to_generic(address));
}

// From Turing on

// Two fp16 values share a register, the first in its lower half.
INLINE void from_halves(unsigned halves, float& first, float& second) {
  asm("{ .reg .f16 x, y; mov.b32 {x, y}, %2; cvt.f32.f16 %0, x; cvt.f32.f16 %1, y; }"
      : "=f"(first), "=f"(second)
      : "r"(halves));
}

INLINE unsigned to_half(float value) {
  unsigned short half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

// Loads four matrices of 8 x 8 16-bit elements from shared memory. Lane l names row l % 8 of matrix l / 8. Of
// each matrix, or of its transpose, it gets the two elements at column 2 * (l % 4) in row l / 4.
template <bool transposed>
INLINE void load_matrices(unsigned (&to)[4], unsigned row) {
  if constexpr (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(row)
                 : "memory");
  }
}

// sums += a * b for 16 rows, 8 columns and 8 values of k, in fp16.
INLINE void mma_16x8x8(float* sums, const unsigned* a, const unsigned* b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(b[0]));
}

// From Ampere on

INLINE unsigned to_halves(float first, float second) {
  unsigned halves;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(second), "f"(first));
  return halves;
}

// Starts to copy 16 bytes to shared memory.
INLINE void start_copy_if(bool wanted, unsigned to, const void* from) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.b32 wanted, %2, 0;\n"
      "@wanted cp.async.cg.shared.global.L2::128B [%0], [%1], 16; }" ::"r"(to),
      "l"(from), "r"(int{wanted})
      : "memory");
}

// Starts to write `size` bytes to shared memory: the first `bytes` of `from`, and then zeros.
template <int size>
INLINE void start_padded_copy(unsigned to, const void* from, int bytes) {
  if constexpr (size == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
  }
}

// The copies that this thread has started since the last call form a group, which may be empty.
INLINE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of this thread's groups but the latest `pending`.
template <int pending>
INLINE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

#ifdef BF16
#define MMA_TYPES ".f32.bf16.bf16.f32"
#else
#define MMA_TYPES ".f32.f16.f16.f32"
#endif

INLINE void mma_16x8x16(float* sums, const unsigned* a, const unsigned* b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col" MMA_TYPES
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

INLINE void mma_8x8x4(double* sums, double a, double b) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(sums[0]), "+d"(sums[1])
      : "d"(a), "d"(b));
}

// From Hopper on

INLINE void mma_16x8x8(double* sums, const double* a, const double* b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}
