// What moves the rows of a row-major workspace. Groups are ACROSS x DOWN.

#include "algo/solve/kernels/real.clh"

// Row i of `to` is the row of `from` that `numbers` names, or row i if that is null. If `probed`, a probe
// follows, times the diagonal unless that is null; and then zeros. A group copies PIECE columns.
kernel GROUP(ACROSS, 1) void gather_rows(const global real* restrict from, long row_step, long column_step,
                                         long columns, const global real* restrict numbers, long number_step,
                                         int probed, const global real* restrict diagonal, long diagonal_step,
                                         global real* restrict to, long stride) {
  const long i = get_group_id(1), first = get_group_id(0) * PIECE, last = min(first + PIECE, stride);
  const real probe = probed ? probe_element(i) * (diagonal ? diagonal[i * diagonal_step] : 1) : 0;
  from += (numbers ? (long)numbers[i * number_step] : i) * row_step;
  for (long j = first + get_local_id(0); j < last; j += ACROSS)
    to[i * stride + j] = j < columns ? from[j * column_step] : j == columns ? probe : 0;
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
