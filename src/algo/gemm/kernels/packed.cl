// The product for CPUs, with one work-item in a group. `pack` lays b out as panels of VECTORS vectors across.
// `packed` keeps ROWS rows of a panel's sums in registers, and a block of panels in the second-level cache.
//
// A complex product is a real one of twice the depth and width: x + iy of b is packed as the rows (x, y),
// (-y, x).

#include "algo/gemm/kernels/numbers.clh"

#if VECTOR_BYTES / REAL_BYTES == 16
#define LANES 16
#elif VECTOR_BYTES / REAL_BYTES == 8
#define LANES 8
#elif VECTOR_BYTES / REAL_BYTES == 4
#define LANES 4
#else
#define LANES 2
#endif

typedef PASTE(REAL, LANES) vector;
#define load_vector PASTE(vload, LANES)
#define store_vector PASTE(vstore, LANES)

#define PANEL (VECTORS * LANES)
#define PANEL_COLUMNS (PANEL / PARTS)
#define PACK_DEPTH 32

INLINE void pack_element(global real* panel, int k, int column, number value) {
#if PARTS == 2
  vstore2(value, column, panel + 2L * k * PANEL);
  vstore2((number)(-value.y, value.x), column, panel + (2L * k + 1) * PANEL);
#else
  panel[(long)k * PANEL + column] = value;
#endif
}

// Work-items are panels by pieces of k by matrices.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void pack(Product p, const global stored* restrict b,
                                                                global real* restrict panels) {
  const int column = get_group_id(0) * PANEL_COLUMNS, first = get_group_id(1) * PACK_DEPTH;
  const int columns = min(PANEL_COLUMNS, p.n - column), last = min(p.k, first + PACK_DEPTH);
  b += get_group_id(2) * p.b.batch_step + column * p.b.line_step;
  panels += (get_group_id(2) * get_num_groups(0) + get_group_id(0)) * p.k * PARTS * PANEL;
#if defined(F32) || defined(F64)
  if (p.b.line_step == 1 && columns == PANEL) {
    for (long k = first; k < last; ++k) {
#pragma unroll
      for (int v = 0; v < VECTORS; ++v)
        store_vector(load_vector(v, b + k * p.b.k_step), v, panels + k * PANEL);
    }
    return;
  }
#endif
  for (int j = 0; j < columns; ++j) {
    for (int k = first; k < last; ++k) {
      pack_element(panels, k, j, with_sign(load(b + j * p.b.line_step + k * p.b.k_step), p.b.imaginary_sign));
    }
  }
  for (int k = first; k < last; ++k) {
    for (int j = columns; j < PANEL_COLUMNS; ++j) pack_element(panels, k, j, (number)(0));
  }
}

INLINE vector scaled(number factor, vector values) {
#if PARTS == 2
  if (factor.y == 0) return factor.x * values;
  vector turned;
  turned.even = -values.odd;
  turned.odd = values.even;
  return factor.x * values + factor.y * turned;
#else
  return factor * values;
#endif
}

// Updates ROWS x PANEL_COLUMNS elements of c from `depth` reals of a's rows and of a panel.
INLINE void multiply_panel(const Product* p, number alpha, number beta, const global real* a,
                           const global vector* panel, global number* c, int row, int column, int depth) {
  const global real* rows[ROWS];
  vector sums[ROWS][VECTORS];
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    rows[i] = a + min(row + i, p->m - 1) * p->a.line_step * PARTS;
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) sums[i][v] = (vector)(0);
  }
#pragma unroll 4
  for (long k = 0; k < depth; ++k) {
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
#pragma unroll
      for (int v = 0; v < VECTORS; ++v) sums[i][v] = rows[i][k] * panel[k * VECTORS + v] + sums[i][v];
    }
  }

  c += row * p->c_row_step + column;
  if (wants_all(p, row, column, ROWS, PANEL_COLUMNS)) {
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
      global real* to = (global real*)(c + i * p->c_row_step);
#pragma unroll
      for (int v = 0; v < VECTORS; ++v) {
        const vector sum = scaled(alpha, sums[i][v]);
        store_vector(is_zero(beta) ? sum : sum + scaled(beta, load_vector(v, to)), v, to);
      }
    }
    return;
  }
  union {
    vector vectors[ROWS][VECTORS];
    number numbers[ROWS][PANEL_COLUMNS];
  } edge;
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) edge.vectors[i][v] = sums[i][v];
  }
  for (int i = 0; i < min(ROWS, p->m - row); ++i) {
    const int end = min(PANEL_COLUMNS, min(p->n, row + i + p->highest + 1) - column);
    for (int j = max(0, row + i + p->lowest - column); j < end; ++j) {
      update(c + i * p->c_row_step + j, edge.numbers[i][j], alpha, beta);
    }
  }
}

// Work-items are blocks of rows by blocks of columns by products. The rows of `a` are contiguous.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void packed(Product p, number alpha, number beta,
                                                                  const global number* restrict a,
                                                                  const global real* restrict panels,
                                                                  global number* restrict c, int block_rows,
                                                                  int block_columns) {
  const int first_row = get_group_id(0) * block_rows, first_column = get_group_id(1) * block_columns;
  const int last_row = min(p.m, first_row + block_rows), last_column = min(p.n, first_column + block_columns);
  const long panel_size = (long)p.k * PARTS * PANEL;
  a += get_group_id(2) * p.a.batch_step;
  c += get_group_id(2) * p.c_batch_step;
  if (p.b.batch_step != 0) panels += get_group_id(2) * steps_over(p.n, PANEL_COLUMNS) * panel_size;

  for (int k = 0; k < p.k; k += p.slice_k) {
    for (int row = first_row; row < last_row; row += ROWS) {
      for (int column = first_column; column < last_column; column += PANEL_COLUMNS) {
        if (!wants_any(&p, row, column, ROWS, PANEL_COLUMNS)) continue;
        const global real* panel = panels + column / PANEL_COLUMNS * panel_size + (long)k * PARTS * PANEL;
        multiply_panel(&p, alpha, k == 0 ? beta : ONE, (const global real*)(a + k),
                       (const global vector*)panel, c, row, column, min(p.slice_k, p.k - k) * PARTS);
      }
    }
  }
}
