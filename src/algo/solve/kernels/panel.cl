// LU with partial pivoting of PANEL columns, by one group of FAN x FAN work-items. A column gets all its
// updates just before its pivot is sought (Crout's order), so each element is written only twice.
//
// The columns are copied into `scratch`, where a work-item has LANES rows in a vector. A finished row goes to
// `top` and leaves zeros behind, which lets every pass run over all rows.

#include "algo/solve/kernels/real.clh"

#define ITEMS (FAN * FAN)
#define SPAN (ITEMS * LANES)

INLINE global real* element(global real* scratch, int row, int column) {
  return scratch + ((long)(row / SPAN) * PANEL + column) * SPAN + row % SPAN;
}

typedef struct {
  real magnitude;
  int row;
} Candidate;

INLINE Candidate better(Candidate a, Candidate b) {
  return b.magnitude > a.magnitude || (b.magnitude == a.magnitude && b.row < a.row) ? b : a;
}

INLINE Candidate best_of(const local Candidate* candidates) {
  Candidate best = candidates[0];
  for (int i = 1; i < FAN; ++i) best = better(best, candidates[i]);
  return best;
}

INLINE void divide(global vector* values, real pivot) {
  *values = QUOTIENT(*values, (vector)(pivot), (vector)(1 / pivot));
}

// Finishes column j - 1 of this work-item's rows, updates column j, and gives its largest element.
INLINE Candidate update_column(global real* scratch, int rows, const local real (*top)[PANEL], int j) {
  const real pivot = j > 0 ? top[j - 1][j - 1] : 1;
  vector largest = (vector)(-1), largest_row = (vector)(0);
  for (int row = get_local_id(0) * LANES; row < rows; row += SPAN) {
    global vector* columns = (global vector*)element(scratch, row, 0);
    vector value = columns[j * ITEMS];
    if (j > 0) divide(columns + (j - 1) * ITEMS, pivot);
    for (int k = 0; k < j; ++k) value = fma(-columns[k * ITEMS], (vector)(top[k][j]), value);
    columns[j * ITEMS] = value;

    const vector magnitude = fabs(value) < INFINITY ? fabs(value) : (vector)(INFINITY);
    largest_row = magnitude > largest ? (vector)(row) : largest_row;
    largest = magnitude > largest ? magnitude : largest;
  }
  real magnitudes[LANES], first_rows[LANES];
  store_vector(largest, 0, magnitudes);
  store_vector(largest_row, 0, first_rows);
  Candidate best = {-1, 0};
  for (int lane = 0; lane < LANES; ++lane) {
    const Candidate candidate = {magnitudes[lane], (int)first_rows[lane] + lane};
    best = better(best, candidate);
  }
  return best;
}

INLINE int exchanged(int row, int a, int b) { return row == a ? b : row == b ? a : row; }

// `rows` is a multiple of PANEL. See move_rows for `moves`.
kernel GROUP(ITEMS, 1) void factor_panel(global real* restrict a, long stride, int rows,
                                         global int* restrict moves, global real* restrict scratch) {
  local real top[PANEL][PANEL];
  local int pivot_rows[PANEL];
  local Candidate of_items[ITEMS], of_fans[FAN];
  const int item = get_local_id(0);

  for (int row = item; row < rows; row += ITEMS) {
    global real* to = element(scratch, row, 0);
#pragma unroll
    for (int j = 0; j < PANEL; ++j) to[j * SPAN] = a[row * stride + j];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);

  for (int j = 0; j < PANEL; ++j) {
    of_items[item] = update_column(scratch, rows, (const local real(*)[PANEL])top, j);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (item < FAN) of_fans[item] = best_of(of_items + item * FAN);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int k = item; k < PANEL; k += ITEMS) {
      const int pivot_row = max(j, best_of(of_fans).row);
      if (k == 0) pivot_rows[j] = pivot_row;
      top[j][k] = *element(scratch, pivot_row, k);
      *element(scratch, pivot_row, k) = *element(scratch, j, k);
      *element(scratch, j, k) = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int column = j + 1 + item; column < PANEL; column += ITEMS) {
      real value = top[j][column];
      for (int k = 0; k < j; ++k) value = fma(-top[j][k], top[k][column], value);
      top[j][column] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int row = item * LANES; row < rows; row += SPAN) {
    divide((global vector*)element(scratch, row, PANEL - 1), top[PANEL - 1][PANEL - 1]);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int row = PANEL + item; row < rows; row += ITEMS) {
    const global real* from = element(scratch, row, 0);
#pragma unroll
    for (int j = 0; j < PANEL; ++j) a[row * stride + j] = from[j * SPAN];
  }
  for (int i = item; i < PANEL; i += ITEMS) {
    int source = i, target = i;
    for (int j = 0; j < PANEL; ++j) {
      a[j * stride + i] = top[j][i];
      source = exchanged(source, PANEL - 1 - j, pivot_rows[PANEL - 1 - j]);
      target = exchanged(target, j, pivot_rows[j]);
    }
    moves[i] = source;
    moves[PANEL + i] = target;
  }
}
