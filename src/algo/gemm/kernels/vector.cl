// Products with a single column, which only have to read `a` once at full speed. ITEMS neighbouring
// work-items each take UNROLL elements at a time, ITEMS apart: on a CPU, ITEMS is 1, and they make a vector.
// Groups are blocks of rows by slices by products.

#include "algo/gemm/kernels/numbers.clh"

INLINE number term(const Product* p, const global stored* a, const global stored* x, number sum) {
  return multiply_add(with_sign(load(a), p->a.imaginary_sign), with_sign(load(x), p->b.imaginary_sign), sum);
}

INLINE void write_row(const Product* p, global number* y, int row, number sum, number alpha, number beta) {
  y += get_group_id(2) * p->c_batch_step + get_group_id(1) * p->c_slice_step;
  if (wants(p, row, 0)) update(y + row * p->c_row_step, sum, alpha, beta);
}

// The rows of `a` and `x` are contiguous. A group has ROWS rows.
kernel __attribute__((reqd_work_group_size(ITEMS * ROWS, 1, 1))) void by_rows(Product p, number alpha,
                                                                              number beta,
                                                                              const global stored* restrict a,
                                                                              const global stored* restrict x,
                                                                              global number* y) {
  local number partial[ITEMS * ROWS];
  const int id = get_local_id(0), item = id % ITEMS, row = get_group_id(0) * ROWS + id / ITEMS;
  const int first = get_group_id(1) * p.slice_k, last = min(p.k, first + p.slice_k);
  a += get_group_id(2) * p.a.batch_step + min(row, p.m - 1) * p.a.line_step;
  x += get_group_id(2) * p.b.batch_step;

  number sums[UNROLL] = {0};
  long k = first + item;
  for (; k + (UNROLL - 1) * ITEMS < last; k += UNROLL * ITEMS) {
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) sums[u] = term(&p, a + k + u * ITEMS, x + k + u * ITEMS, sums[u]);
  }
  number sum = (number)(0);
  for (; k < last; k += ITEMS) sum = term(&p, a + k, x + k, sum);
#pragma unroll
  for (int u = 0; u < UNROLL; ++u) sum += sums[u];

  partial[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) {
    for (int other = 1; other < ITEMS; ++other) sum += partial[id + other];
    write_row(&p, y, row, sum, alpha, beta);
  }
}

INLINE void add_column(const Product* p, number* sums, const global stored* a, const global stored* x,
                       int rows) {
#pragma unroll
  for (int u = 0; u < UNROLL; ++u) {
    if (u * ITEMS < rows) sums[u] = term(p, a + u * ITEMS, x, sums[u]);
  }
}

// The columns of `a` are contiguous. A group has ITEMS * UNROLL rows.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void by_columns(Product p, number alpha,
                                                                          number beta,
                                                                          const global stored* restrict a,
                                                                          const global stored* restrict x,
                                                                          global number* y) {
  const int row = get_group_id(0) * ITEMS * UNROLL + get_local_id(0);
  const int first = get_group_id(1) * p.slice_k, last = min(p.k, first + p.slice_k);
  a += get_group_id(2) * p.a.batch_step + row;
  x += get_group_id(2) * p.b.batch_step;

  number sums[UNROLL] = {0};
  if (row + (UNROLL - 1) * ITEMS < p.m) {
#pragma unroll 4
    for (int k = first; k < last; ++k)
      add_column(&p, sums, a + k * p.a.k_step, x + k * p.b.k_step, UNROLL * ITEMS);
  } else {
    for (int k = first; k < last; ++k)
      add_column(&p, sums, a + k * p.a.k_step, x + k * p.b.k_step, p.m - row);
  }
#pragma unroll
  for (int u = 0; u < UNROLL; ++u) write_row(&p, y, row + u * ITEMS, sums[u], alpha, beta);
}
