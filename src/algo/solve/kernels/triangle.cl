// Forward substitution with a lower triangle of at most ORDER rows, whose element (i, k) is
// t[t_first + i * row_step + k * column_step]. Row i of the right-hand sides starts at x[x_first + i *
// x_step]. With all steps negative, this is back substitution with an upper triangle.

#include "algo/solve/kernels/real.clh"

#if ACROSS == 1

// A work-item has one vector of each row. The rows are padded to whole vectors.
kernel GROUP(1, 1) void substitute(const global real* t, long t_first, long row_step, long column_step,
                                   int order, int unit, global real* x, long x_first, long x_step) {
  t += t_first;
  x += x_first + get_group_id(0) * LANES;
  vector rows[ORDER];
  for (int i = 0; i < order; ++i) rows[i] = load_vector(0, x + i * x_step);
  for (int k = 0; k < order; ++k, t += column_step) {
    const real pivot = unit ? 1 : t[k * row_step];
    const vector solved = unit ? rows[k] : QUOTIENT(rows[k], (vector)(pivot), (vector)(1 / pivot));
    store_vector(solved, 0, x + k * x_step);
    for (int i = k + 1; i < order; ++i) rows[i] = fma((vector)(-t[i * row_step]), solved, rows[i]);
  }
}

#else

#define SLAB (ORDER / DOWN)
#define PITCH (ORDER + 4)

// Copies what lies below the diagonal so that columns are contiguous, with zeros past `order`. Neighbours
// read along whichever of rows and columns is contiguous in `t`; call that a line.
INLINE void load_triangle(local real* columns, const global real* t, long line_step, int step, int order,
                          bool by_rows) {
  const int x = get_local_id(0), y = get_local_id(1);
  real values[ORDER / ACROSS][ORDER / DOWN];
  t += x * step + y * line_step;
#pragma unroll
  for (int pass = 0; pass < 2; ++pass) {
#pragma unroll
    for (int line = 0; line < ORDER; line += DOWN, t += DOWN * line_step) {
#pragma unroll
      for (int place = 0; place < ORDER; place += ACROSS) {
        if (by_rows ? place >= line + DOWN : line >= place + ACROSS) continue;
        const int i = by_rows ? line + y : place + x, k = by_rows ? place + x : line + y;
        // All loads come before the first store, so that they are under way together.
        real* value = &values[place / ACROSS][line / DOWN];
        if (pass == 0) *value = k < i && i < order ? t[place * step] : 0;
        if (pass == 1) columns[k * PITCH + i] = *value;
      }
    }
  }
}

// Subtracts `solved` times the column from the slab's rows, starting at `first`.
INLINE void eliminate(real* slab, const local real* column, real solved, int first) {
  real factors[SLAB];
#pragma unroll
  for (int i = 0; i < SLAB; i += 4) load_quad(factors + i, column + i);
#pragma unroll
  for (int i = 0; i < SLAB; ++i) {
    if (i >= first) slab[i] = fma(-factors[i], solved, slab[i]);
  }
}

// A group has ACROSS columns, and a work-item SLAB rows of one. `room` holds ORDER * PITCH reals.
kernel GROUP(ACROSS, DOWN) void substitute(const global real* restrict t, long t_first, long row_step,
                                           long column_step, int order, int unit, global real* restrict x,
                                           long x_first, long x_step, long width, local uint4* room) {
  local real* columns = (local real*)room;
  local real solved[2][SLAB][ACROSS], pivots[ORDER], reciprocals[ORDER];
  const int lane = get_local_id(0), own = get_local_id(1), first = own * SLAB, item = own * ACROSS + lane;
  const int count = get_global_id(0) < width ? order - first : 0;
  t += t_first;
  x += x_first + first * x_step + get_global_id(0);

  real slab[SLAB];
#pragma unroll
  for (int i = 0; i < SLAB; ++i, x += x_step) slab[i] = i < count ? *x : 0;
  const real pivot = unit || item >= order ? 1 : t[item * (row_step + column_step)];
  const int sign = x_step < 0 ? -1 : 1;
  if (column_step == sign) {
    load_triangle(columns, t, row_step, sign, order, true);
  } else {
    load_triangle(columns, t, column_step, sign, order, false);
  }
  if (item < ORDER) {
    pivots[item] = pivot;
    reciprocals[item] = 1 / pivot;
  }
#if ACROSS * DOWN < ORDER
  for (int i = item + ACROSS * DOWN; i < ORDER; i += ACROSS * DOWN) {
    pivots[i] = unit || i >= order ? 1 : t[i * (row_step + column_step)];
    reciprocals[i] = 1 / pivots[i];
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int turn = 0; turn * SLAB < order; ++turn) {
    const local real* block = columns + turn * SLAB * PITCH + first;
    if (own == turn) {
#pragma unroll
      for (int k = 0; k < SLAB; ++k) {
        slab[k] = QUOTIENT(slab[k], pivots[first + k], reciprocals[first + k]);
        eliminate(slab, block + k * PITCH, slab[k], k + 1);
      }
#pragma unroll
      for (int k = 0; k < SLAB; ++k) solved[turn % 2][k][lane] = slab[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own > turn && first < order) {
#pragma unroll
      for (int k = 0; k < SLAB; ++k) eliminate(slab, block + k * PITCH, solved[turn % 2][k][lane], 0);
    }
  }
#pragma unroll
  for (int i = SLAB - 1; i >= 0; --i) {
    x -= x_step;
    if (i < count) *x = slab[i];
  }
}

#endif
