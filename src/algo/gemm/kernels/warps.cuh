#pragma once

// What the kernels share in which each warp multiplies by itself. A block computes one tile of TILE_M x
// TILE_N elements of c for one slice of k, and a warp WARP_M x WARP_N of them.

#include "algo/gemm/kernels/fragments.cuh"

constexpr int threads = TILE_M / WARP_M * (TILE_N / WARP_N) * 32;

struct Tile {
  int product, slice, row, column;
};

// Blocks are numbered by product, slice and tile.
INLINE Tile own_tile(const Product& p, int band_rows) {
  const int rows = steps_over(p.m, TILE_M), columns = steps_over(p.n, TILE_N);
  Tile tile;
  tile.slice = blockIdx.x / (rows * columns) % p.slices;
  tile.product = blockIdx.x / (rows * columns) / p.slices;
  locate_tile(blockIdx.x % (rows * columns), rows, columns, band_rows, &tile.row, &tile.column);
  tile.row *= TILE_M;
  tile.column *= TILE_N;
  return tile;
}

// The values of k in the tile's slice.
INLINE int depth_of(const Product& p, const Tile& tile) {
  return min(p.slice_k, p.k - tile.slice * p.slice_k);
}

// Within the tile.
INLINE int warp_row() { return threadIdx.x / 32 / (TILE_N / WARP_N) * WARP_M; }
INLINE int warp_column() { return threadIdx.x / 32 % (TILE_N / WARP_N) * WARP_N; }

template <Staging staging, class T>
INLINE void write_tile(const Product& p, T alpha, T beta, T* c, const Tile& tile,
                       T (&sums)[WARP_M / 16][WARP_N / 2]) {
  c += tile.product * p.c_batch_step + tile.slice * p.c_slice_step;
#pragma unroll
  for (int i = 0; i < WARP_M / 16; ++i) {
    write_fragments<WARP_N / 2, staging>(p, alpha, beta, c, tile.row + warp_row() + 16 * i,
                                         tile.column + warp_column(), sums[i]);
  }
}
