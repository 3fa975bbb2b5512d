// What moves and fills the rows of a row-major workspace. Groups are ACROSS x DOWN.

#include "algo/solve/kernels/real.clh"

// Extends the matrix with the identity up to `padded` rows and columns, and puts each row's number after it.
kernel GROUP(ACROSS, 1) void pad(global real* a, long stride, int order, int padded, int clear_lower) {
  const int row = get_group_id(0), item = get_local_id(0);
  const int kept = row < order ? order : 0;
  a += row * stride;
  if (clear_lower) {
    for (int j = item; j < min(row, kept); j += ACROSS) a[j] = 0;
  }
  for (long j = kept + item; j < stride; j += ACROSS) a[j] = j == padded ? row : j == row;
}

// Picks out the diagonal, and the rows' numbers unless `rows` is null.
kernel GROUP(ACROSS, 1) void gather_pivots(const global real* restrict a, long stride, int order, int padded,
                                           global real* restrict pivots, global uint* restrict rows) {
  const long row = get_global_id(0);
  if (row >= order) return;
  pivots[row] = a[row * stride + row];
  if (rows) rows[row] = (uint)a[row * stride + padded];
}

// Row i of `to` is row `rows[i]` of `from`, or row i if `rows` is null; zeros follow it. A group copies PIECE
// columns.
kernel GROUP(ACROSS, 1) void gather_rows(const global real* restrict from, long row_step, long column_step,
                                         long columns, const global uint* restrict rows,
                                         global real* restrict to, long stride) {
  const long i = get_group_id(1), first = get_group_id(0) * PIECE, last = min(first + PIECE, stride);
  from += (rows ? rows[i] : i) * row_step;
  for (long j = first + get_local_id(0); j < last; j += ACROSS)
    to[i * stride + j] = j < columns ? from[j * column_step] : 0;
}

// Does to whole rows what a panel did to its own columns, which are left out. For i below `width`, row i is
// replaced by row `moves[i]`, and goes to row `moves[width + i]`.
#define MOVES (2 * PANEL / DOWN)
// A CPU's lone work-item has too many moves for registers, and unrolling them takes its compiler seconds.
#if DOWN > 1
#define UNROLL_MOVES _Pragma("unroll")
#else
#define UNROLL_MOVES _Pragma("unroll 1")
#endif
kernel GROUP(ACROSS, DOWN) void move_rows(global real* a, long stride, int columns, int panel_column,
                                          int width, const global int* restrict moves) {
  const int column = get_global_id(0) * LANES;
  const bool wanted = column < columns && (column < panel_column || column >= panel_column + width);
  vector values[MOVES];
  int targets[MOVES];
  UNROLL_MOVES for (int m = 0; m < MOVES; ++m) {
    const int move = m * DOWN + get_local_id(1);
    targets[m] = -1;
    if (!wanted || move >= 2 * width) continue;
    const int from = move < width ? moves[move] : move - width, to = move < width ? move : moves[move];
    if (from == to || (move >= width && to < width)) continue;
    targets[m] = to;
    values[m] = *(const global vector*)(a + from * stride + column);
  }
#if DOWN > 1
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif
  UNROLL_MOVES for (int m = 0; m < MOVES; ++m) {
    if (targets[m] >= 0) *(global vector*)(a + targets[m] * stride + column) = values[m];
  }
}
