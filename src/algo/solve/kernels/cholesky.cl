// Replaces the upper triangle of at most SIDE * PART rows by its Cholesky factor U. One group of SIDE x SIDE
// work-items does it, each with every SIDE-th element of every SIDE-th row in registers.
//
// The elimination takes no roots: rows are scaled at the end. A pivot that is not positive stays on the
// diagonal.

#include "algo/solve/kernels/real.clh"

#if SIDE > 1
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

kernel GROUP(SIDE, SIDE) void factor_diagonal(global real* a, long stride, int order) {
  local real pivot_rows[2][SIDE * PART], pivots[SIDE * PART];
  const int x = get_local_id(0), y = get_local_id(1);
  real mine[PART][PART];
  UNROLL for (int i = 0; i < PART; ++i) {
    UNROLL for (int j = i; j < PART; ++j) {
      const int row = i * SIDE + y, column = j * SIDE + x;
      mine[i][j] = row <= column && column < order ? a[row * stride + column] : 0;
    }
  }

  UNROLL for (int part = 0; part < PART; ++part) {
#pragma unroll 1
    for (int step = 0; step < SIDE; ++step) {
      const int k = part * SIDE + step;
      local real* pivot_row = pivot_rows[k % 2];
      if (y == step) {
        UNROLL for (int j = part; j < PART; ++j) pivot_row[j * SIDE + x] = mine[part][j];
        if (x == step) pivots[k] = mine[part][part];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (k >= order) continue;
      const real pivot = pivot_row[k], reciprocal = 1 / pivot;
      UNROLL for (int i = part; i < PART; ++i) {
        const real head = pivot_row[i * SIDE + y], factor = QUOTIENT(head, pivot, reciprocal);
        if (i == part && y <= step) continue;
        UNROLL for (int j = i; j < PART; ++j) mine[i][j] = fma(-factor, pivot_row[j * SIDE + x], mine[i][j]);
      }
    }
  }

  UNROLL for (int i = 0; i < PART; ++i) {
    const int row = i * SIDE + y;
    const real pivot = pivots[row], root = pivot > 0 && can_divide_by(pivot) ? sqrt(pivot) : 1,
               reciprocal = 1 / root;
    UNROLL for (int j = i; j < PART; ++j) {
      const int column = j * SIDE + x;
      if (row > column || column >= order) continue;
      a[row * stride + column] = root == 1 ? mine[i][j] : QUOTIENT(mine[i][j], root, reciprocal);
    }
  }
}
