#pragma once

// Takes the place of the kernels' own instructions.cuh. The rest of it is in machine.hpp.

#include "algo/gemm/kernels/tiles.clh"

INLINE void from_halves(unsigned halves, float& first, float& second) {
  first = from_half(halves);
  second = from_half(halves >> 16);
}
INLINE unsigned to_halves(float first, float second) { return to_half(first) | to_half(second) << 16; }

template <bool transposed>
INLINE void load_matrices(unsigned (&to)[4], unsigned row) {
  emulation::load_matrices(to, row, transposed);
}

INLINE void mma_16x8x8(float* sums, const unsigned* a, const unsigned* b) { mma_16x8(8, sums, a, b); }
INLINE void mma_16x8x16(float* sums, const unsigned* a, const unsigned* b) { mma_16x8(16, sums, a, b); }

INLINE void start_copy_if(bool wanted, unsigned to, const void* from) {
  if (wanted) start_copy(to, from, 16, 16);
}

template <int size>
INLINE void start_padded_copy(unsigned to, const void* from, int bytes) {
  start_copy(to, from, bytes, size);
}

template <int pending>
INLINE void wait_for_copies() {
  finish_copies(pending);
}
