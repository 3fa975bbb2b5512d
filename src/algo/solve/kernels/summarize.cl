// All that the host needs to judge a factorisation or a triangle, in a few numbers for each group of ACROSS x
// DOWN work-items.

#include "algo/solve/kernels/real.clh"
#include "algo/solve/kernels/shared.clh"

#define ITEMS (ACROSS * DOWN)

typedef struct {
  int worst_row;
  real worst_size;  // The pivot's magnitude, or zero if it cannot be divided by.
  real largest_pivot, row_squares, probe_squares, not_finite;
} Summary;

INLINE Summary joined(Summary a, Summary b) {
  if (b.worst_size < a.worst_size || (b.worst_size == a.worst_size && b.worst_row < a.worst_row)) {
    a.worst_row = b.worst_row;
    a.worst_size = b.worst_size;
  }
  a.largest_pivot = fmax(a.largest_pivot, b.largest_pivot);
  a.row_squares = fmax(a.row_squares, b.row_squares);
  a.probe_squares += b.probe_squares;
  a.not_finite += b.not_finite;
  return a;
}

// This work-item's share of the squares of a row, from column `first` up to `padded`.
INLINE real row_squares(const global real* row, int first, int padded) {
  const int aligned = (first + LANES - 1) / LANES * LANES;
  vector sums = (vector)(0);
  for (int j = aligned + get_local_id(0) * LANES; j < padded; j += ACROSS * LANES) {
    const vector values = *(const global vector*)(row + j);
    sums = fma(values, values, sums);
  }
  real lanes[LANES], sum = 0;
  store_vector(sums, 0, lanes);
  for (int lane = 0; lane < LANES; ++lane) sum += lanes[lane];
  for (int j = first + get_local_id(0); j < aligned; j += ACROSS) sum = fma(row[j], row[j], sum);
  return sum;
}

// A group has `height` rows. A null `a` has ones on its diagonal. If `rows` is not null, `a` is an LU
// workspace of `padded` columns, `height` is a multiple of DOWN up to 32, and `rows` gets the rows' numbers.
// The groups also share out `solved_last`, the row of the solution that any NaN or infinity has reached.
kernel GROUP(ACROSS, DOWN) void summarize(const global real* a, long stride, int order, int padded,
                                          int height, int positive, const global real* probes,
                                          long probe_stride, int probe_count, const global real* solved_last,
                                          long columns, global real* restrict summaries,
                                          global uint* restrict rows) {
  local real shares[32][ACROSS + 1];
  local Summary of_items[ITEMS];
  const int item = get_local_id(1) * ACROSS + get_local_id(0);
  const long first = get_group_id(0) * height;
  if (rows) {
    for (int i = get_local_id(1); i < height && first + i < order; i += DOWN)
      shares[i][get_local_id(0)] = row_squares(a + (first + i) * stride, first + i, padded);
  }
  Summary own = {0, INFINITY, 0, 0, 0, 0};
  for (long j = get_group_id(0) * ITEMS + item; j < columns; j += get_num_groups(0) * ITEMS) {
    if (!isfinite(solved_last[j])) own.not_finite = 1;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (long row = first + item; row < min(first + height, (long)order); row += ITEMS) {
    const real pivot = a ? a[row * stride + row] : 1;
    const bool usable = can_divide_by(pivot) && !(positive && pivot < 0);
    Summary one = {(int)row, usable ? fabs(pivot) : 0, fabs(pivot), 0, 0, 0};
    for (int j = 0; j < probe_count; ++j)
      one.probe_squares += probes[row * probe_stride + j] * probes[row * probe_stride + j];
    if (rows) {
      for (int k = 0; k < ACROSS; ++k) one.row_squares += shares[row - first][k];
      rows[row] = (uint)a[row * stride + padded + ROW_NUMBER_OFFSET];
    }
    own = joined(own, one);
  }
  of_items[item] = own;
  for (int span = ITEMS / 2; span > 0; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < span) of_items[item] = own = joined(own, of_items[item + span]);
  }
  if (item != 0) return;

  summaries += get_group_id(0) * SUMMARY_SIZE;
  summaries[SUMMARY_WORST_ROW] = own.worst_row;
  summaries[SUMMARY_WORST_PIVOT] = a ? a[own.worst_row * (stride + 1)] : 1;
  summaries[SUMMARY_LARGEST_PIVOT] = own.largest_pivot;
  summaries[SUMMARY_ROW_SQUARES] = own.row_squares;
  summaries[SUMMARY_PROBE_SQUARES] = own.probe_squares;
  summaries[SUMMARY_NOT_FINITE] = own.not_finite;
}
