#include "algo/gemm/kernels/numbers.clh"

// Adds the slices' results, which are packed, in a fixed order. With no slices it only scales c.
kernel void finish(Product p, number alpha, number beta, const global number* restrict partial,
                   global number* c) {
  const int column = get_global_id(0), row = get_global_id(1);
  const long product = get_global_id(2), size = (long)p.m * p.n;
  if (!wants(&p, row, column)) return;
  number sum = (number)(0);
#pragma unroll 16
  for (int slice = 0; slice < p.slices; ++slice)
    sum += partial[(product * p.slices + slice) * size + (long)row * p.n + column];
  update(c + product * p.c_batch_step + row * p.c_row_step + column, sum, alpha, beta);
}
