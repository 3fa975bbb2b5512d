// c -= a * b, where the rows of b and c are one vector each. A lone work-item has ROWS rows of c.

#include "algo/solve/kernels/real.clh"

kernel GROUP(1, 1) void subtract_narrow(const global real* a, long row_step, long column_step, int rows,
                                        int depth, const global real* b, long b_stride, global real* c,
                                        long c_stride) {
  const int first = get_group_id(0) * ROWS;
  vector sums[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS; ++i) sums[i] = (vector)(0);
  for (int k = 0; k < depth; ++k, a += column_step) {
    const vector known = load_vector(0, b + k * b_stride);
    // Rows past the end repeat the last one.
#pragma unroll
    for (int i = 0; i < ROWS; ++i)
      sums[i] = fma((vector)(a[min(first + i, rows - 1) * row_step]), known, sums[i]);
  }
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    if (first + i >= rows) continue;
    global real* row = c + (first + i) * c_stride;
    store_vector(load_vector(0, row) - sums[i], 0, row);
  }
}
