// Solves one system of at most 256 equations in the local memory of each group of ACROSS x DOWN work-items.

#include "algo/solve/kernels/batch.clh"

#define ITEMS (ACROSS * DOWN)
#define MOST_ROWS 256

// A lone work-item needs neither barriers nor atomics, and its loops compile better without them.
#if ITEMS > 1
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define RAISE(at, value) atomic_max(at, value)
#else
#define SYNCHRONIZE()
#define RAISE(at, value) (*(at) = (value))
#endif

// Subtracts multiples of row k from the rows below it.
INLINE void update(local real* m, int n, int pitch, int k) {
#if ITEMS > 1
  for (int j = k + 1 + get_local_id(0); j < n; j += ACROSS) {
    const real above = m[k * pitch + j];
    for (int i = k + 1 + get_local_id(1); i < n; i += DOWN) {
      m[i * pitch + j] = fma(-m[i * pitch + k], above, m[i * pitch + j]);
    }
  }
#else
  const real lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  for (int j = (n - 1) / LANES * LANES; j + LANES > k + 1; j -= LANES) {
    const vector above =
        load_vector(0, lanes) > (real)(k - j) ? load_vector(0, m + k * pitch + j) : (vector)(0);
    for (local real *row = m + (k + 1) * pitch, *end = m + n * pitch; row != end; row += pitch) {
      store_vector(fma((vector)(-row[k]), above, load_vector(0, row + j)), 0, row + j);
    }
  }
#endif
}

// `rows` ends up with the rows' original numbers.
INLINE void factor(local real* m, int n, int pitch, local int* rows, local uint* keys) {
  const int item = get_local_id(1) * ACROSS + get_local_id(0);
  for (int k = 0; k < n; ++k) {
    uint key = 0;
    for (int i = k + item; i < n; i += ITEMS) key = max(key, pivot_key(m[i * pitch + k], i, MOST_ROWS));
    if (key != 0) RAISE(keys + k, key);
    SYNCHRONIZE();

    const int other = row_of_key(keys[k], MOST_ROWS);
    for (int j = item; j < n; j += ITEMS) {
      const real value = m[other * pitch + j];
      m[other * pitch + j] = m[k * pitch + j];
      m[k * pitch + j] = value;
    }
    if (item == 0) {
      const int number = rows[other];
      rows[other] = rows[k];
      rows[k] = number;
    }
    SYNCHRONIZE();

    const local real* pivot_row = m + k * pitch;
    const real pivot = pivot_row[k], reciprocal = 1 / pivot;
    for (int i = k + 1 + item; i < n; i += ITEMS)
      m[i * pitch + k] = QUOTIENT(m[i * pitch + k], pivot, reciprocal);
    SYNCHRONIZE();

    update(m, n, pitch, k);
    SYNCHRONIZE();
  }
}

// `room` holds order + 1 rows of `pitch` reals. Its last row is the right-hand side.
kernel GROUP(ACROSS, DOWN) void solve_systems(struct Systems p, const global real* restrict a,
                                              global real* restrict b, global int* tally, global real* notes,
                                              int pitch, local uint4* room) {
  local real* m = (local real*)room;
  local int rows[MOST_ROWS];
  local uint keys[MOST_ROWS];
  const int x = get_local_id(0), y = get_local_id(1), item = y * ACROSS + x, system = get_group_id(0);
  const int n = p.order;
  local real* values = m + n * pitch;
  a += system * p.a.matrix;
  b += system * p.b.matrix;

  for (int i = y; i < n; i += DOWN) {
    for (int j = x; j < pitch; j += ACROSS) m[i * pitch + j] = j < n ? a[i * p.a.row + j * p.a.column] : 0;
  }
  for (int i = item; i < n; i += ITEMS) {
    rows[i] = i;
    keys[i] = 0;
  }
  SYNCHRONIZE();
  factor(m, n, pitch, rows, keys);

  int failed = 0;
  while (failed < n && can_divide_by(m[failed * (pitch + 1)])) ++failed;
  if (failed < n && item == 0) report(tally, notes, system, p.count, failed, m[failed * (pitch + 1)]);

  for (long column = 0; column < p.columns; ++column, b += p.b.column) {
    for (int i = item; i < n; i += ITEMS) values[i] = b[rows[i] * p.b.row];
    SYNCHRONIZE();
    for (int k = 0; k < n; ++k) {
      for (int i = k + 1 + item; i < n; i += ITEMS) values[i] = fma(-m[i * pitch + k], values[k], values[i]);
      SYNCHRONIZE();
    }
    for (int k = n - 1; k >= 0; --k) {
      const real solved = quotient(values[k], m[k * (pitch + 1)]);
      for (int i = item; i < k; i += ITEMS) values[i] = fma(-m[i * pitch + k], solved, values[i]);
      if (item == 0 && failed == n) b[k * p.b.row] = solved;
      SYNCHRONIZE();
    }
  }
}
