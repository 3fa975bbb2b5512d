#pragma once

#include "algo/gemm/kernels/tiles.clh"

constexpr int chunk_bytes = 16;

// A layout for rows of `chunks` chunks in shared memory, whose banks span 8 chunks. Within each span the
// chunks are shuffled by the row's number, so that the same chunk of 8 neighbouring rows can be read at once.
template <int chunks>
struct Swizzled {
  static constexpr int row_bytes = chunks * chunk_bytes;

  static INLINE unsigned offset(unsigned row, unsigned chunk) {
    const unsigned span = chunks < 8 ? row / (8 / chunks) % chunks : row % 8;
    return row * row_bytes + (chunk ^ span) * chunk_bytes;
  }

  // The address of (row + down, chunk + right), given that of (row, chunk) in rows that start at a multiple
  // of 128 bytes. `down` is a multiple of 8, and `right` has no bit in common with `chunk`. Unlike calls of
  // offset(), most moves then need no register of their own.
  static INLINE unsigned moved(unsigned address, int down, int right) {
    return (address ^ right % 8 * chunk_bytes) + right / 8 * 8 * chunk_bytes + down * row_bytes;
  }
};
