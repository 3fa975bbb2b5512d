#pragma once

// The sums of a warp's tensor-core instructions cover 16 rows, in fragments of 8 columns. Of each, lane l
// holds two neighbours at column 2 * (l % 4) in row l / 4, and then the two that lie 8 rows below.

#include "algo/gemm/kernels/instructions.cuh"

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first, second;
};

// Where write_rows keeps its rows. A kernel that has finished with its dynamic shared memory can lend that.
enum class Staging { in_own_memory, in_dynamic_memory };

template <Staging staging, class T>
INLINE auto& rows_of_warp() {
  using Rows = Pair<T>[8][20];
  if constexpr (staging == Staging::in_dynamic_memory) {
    return reinterpret_cast<Rows*>(dynamic_shared())[threadIdx.x / 32];
  } else {
    __shared__ Rows of_warps[8];  // No kernel has more than 8 warps that write.
    return of_warps[threadIdx.x / 32];
  }
}

// Old elements are read ahead of the writes, here and below, so that the reads overlap.
template <int size, class T>
INLINE void write_pairs(const Product& p, T beta, T* c, T* sums) {
  c += threadIdx.x % 32 / 4 * p.c_row_step + threadIdx.x % 4 * 2;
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
}

// Writes 8 rows of 32 columns anywhere. They pass through shared memory, so that a row is one access.
template <Staging staging, class T>
INLINE void write_rows(const Product& p, T beta, T* c, int row, int column, const T* sums) {
  auto& rows = rows_of_warp<staging, T>();
  const int lane = threadIdx.x % 32;
  __syncwarp();
#pragma unroll
  for (int i = 0; i < 4; ++i) rows[lane / 4][4 * i + lane % 4] = {sums[4 * i], sums[4 * i + 1]};
  __syncwarp();

  column += lane;
  const int first = column - p.highest - row;
  const int last = column < p.n ? min(p.m - 1, column - p.lowest) - row : -1;
  T values[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    values[i] = reinterpret_cast<const T*>(rows[i])[lane];
    if (beta != 0 && i >= first && i <= last) values[i] += beta * c[i * p.c_row_step + lane];
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    if (i >= first && i <= last) c[i * p.c_row_step + lane] = values[i];
  }
}

// Updates the warp's 16 rows and 2 * size columns of c.
template <int size, Staging staging = Staging::in_own_memory, class T>
INLINE void write_fragments(const Product& p, T alpha, T beta, T* c, int row, int column, T* sums) {
  if (!wants_any(&p, row, column, 16, 2 * size)) return;
  c += row * p.c_row_step + column;
#pragma unroll
  for (int i = 0; i < size; ++i) sums[i] *= alpha;
  if (p.c_aligned && wants_all(&p, row, column, 16, 2 * size)) return write_pairs<size>(p, beta, c, sums);
#pragma unroll
  for (int piece = 0; piece < size / 8; ++piece) {
    const int down = piece % 2 * 8, right = piece / 2 * 32;
    write_rows<staging>(p, beta, c + down * p.c_row_step + right, row + down, column + right,
                        sums + right / 2 + down / 4);
  }
}
