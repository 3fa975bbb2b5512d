#pragma once

// The sums of a warp's tensor-core instructions cover 16 rows, in fragments of 8 columns. Of each, lane l
// holds two neighbours at column 2 * (l % 4) in row l / 4, and then the two that lie 8 rows below.

#include "algo/gemm/kernels/tiles.clh"

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

INLINE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Updates the warp's rows of c. Old elements are read ahead of the writes, so that the reads overlap.
template <int size, class T>
INLINE void write_fragments(const Product& p, T alpha, T beta, T* c, int row, int column, T* sums) {
  const bool whole = p.c_aligned && wants_all(&p, row, column, 16, 2 * size);
  row += threadIdx.x % 32 / 4;
  column += threadIdx.x % 4 * 2;
  c += row * p.c_row_step + column;
#pragma unroll
  for (int i = 0; i < size; ++i) sums[i] *= alpha;

  if (whole) {
    const auto pair = [&](int i) {
      return reinterpret_cast<Pair<T>*>(c + i % 4 * 4 * p.c_row_step + i / 4 * 8);
    };
    if (beta != 0) {
#pragma unroll
      for (int i = 0; i < size; i += 2) {
        const Pair<T> old = *pair(i);
        sums[i] += beta * old.first;
        sums[i + 1] += beta * old.second;
      }
    }
#pragma unroll
    for (int i = 0; i < size; i += 2) *pair(i) = {sums[i], sums[i + 1]};
    return;
  }
#pragma unroll
  for (int half = 0; half < 2; ++half, row += 8, c += 8 * p.c_row_step) {
    const int first = row + p.lowest - column;
    const int last = row < p.m ? min(p.n - 1, row + p.highest) - column : -1;
#pragma unroll
    for (int pass = 0; pass < 2; ++pass) {
      if (pass == 0 && beta == 0) continue;
#pragma unroll
      for (int i = 0; i < size / 2; ++i) {
        const int right = i / 2 * 8 + i % 2;
        T& sum = sums[i / 2 * 4 + half * 2 + i % 2];
        if (right < first || right > last) continue;
        if (pass == 0) sum += beta * c[right];
        if (pass == 1) c[right] = sum;
      }
    }
  }
}
