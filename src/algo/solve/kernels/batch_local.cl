// Solves one system of at most 256 equations in the local memory of each group of ACROSS x DOWN work-items.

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

#include "algo/solve/kernels/batch.clh"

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

// Solves for `values` and, if `probed`, for the probe with these `elements`; `probe` starts as zeros.
// Afterwards the values still have to be divided by the pivots. It returns the squared length of the probe's
// solution. Work-items without a row stay out of it.
INLINE real substitute(const local real* m, int n, int pitch, local real* values, local real* probe,
                       const local uint* elements, bool probed) {
  const int item = get_local_id(1) * ACROSS + get_local_id(0);
  real probe_squares = 0;
  for (int k = 0; k < n; ++k) {
    if (k + 1 + item < n) {
      const real known = values[k], probe_known = probed ? pushed(probe[k], as_float(elements[k])) : 0;
#pragma unroll 1
      for (int i = k + 1 + item; i < n; i += ITEMS) {
        const real factor = -m[i * pitch + k];
        values[i] = fma(factor, known, values[i]);
        if (probed) probe[i] = fma(factor, probe_known, probe[i]);
      }
    }
    SYNCHRONIZE();
  }
  if (probed) {
    for (int i = item; i < n; i += ITEMS) probe[i] = pushed(probe[i], as_float(elements[i]));
    SYNCHRONIZE();
  }
  for (int k = n - 1; k >= 0; --k) {
    if (item < n) {
      const real pivot = m[k * (pitch + 1)], reciprocal = 1 / pivot;
      const real known = QUOTIENT(values[k], pivot, reciprocal),
                 probe_known = probed ? pushed(probe[k], as_float(elements[k])) * reciprocal : 0;
      probe_squares = fma(probe_known, probe_known, probe_squares);
#pragma unroll 1
      for (int i = item; i < k; i += ITEMS) {
        const real factor = -m[i * pitch + k];
        values[i] = fma(factor, known, values[i]);
        if (probed) probe[i] = fma(factor, probe_known, probe[i]);
      }
    }
    SYNCHRONIZE();
  }
  return probe_squares;
}

// `room` holds order + 2 rows of `pitch` reals. Its last two are the right-hand side and the probe.
kernel GROUP(ACROSS, DOWN) void solve_systems(struct Systems p, const global real* restrict a,
                                              global real* restrict b, global int* tally,
                                              global struct Note* notes, global real* pivots, int pitch,
                                              local uint4* room) {
  local real* m = (local real*)room;
  local int rows[MOST_ROWS];
  local uint keys[MOST_ROWS];
  local Inquiry inquiry;
  const int x = get_local_id(0), y = get_local_id(1), item = y * ACROSS + x, system = get_group_id(0);
  const int n = p.order;
  local real *values = m + n * pitch, *probe = values + pitch;
  a += system * p.a.matrix;
  b += system * p.b.matrix;

  for (int i = y; i < n; i += DOWN) {
    for (int j = x; j < pitch; j += ACROSS) m[i * pitch + j] = j < n ? a[i * p.a.row + j * p.a.column] : 0;
  }
  for (int i = item; i < n; i += ITEMS) {
    rows[i] = i;
    keys[i] = 0;
    probe[i] = 0;
  }
  if (item == 0) open_inquiry(&inquiry);
  SYNCHRONIZE();
  factor(m, n, pitch, rows, keys);

  for (int i = item; i < n; i += ITEMS) {
    values[i] = b[rows[i] * p.b.row];
    keys[i] = as_uint((float)probe_element(i));
  }
  SYNCHRONIZE();
  const real probe_squares = substitute(m, n, pitch, values, probe, keys, true);
  for (int i = item; i < n; i += ITEMS) {
    const global real* sides = b + i * p.b.row;
    const uint doubts = doubts_of_row(&p, m[i * (pitch + 1)], upper_squares(m, n, pitch, i), probe_squares,
                                      largest_side(&p, sides, *sides));
    if (doubts != 0) atomic_or(&inquiry.doubts, doubts);
  }
  SYNCHRONIZE();
  if (inquiry.doubts != 0) {
    gather_evidence(&p, a, m, pitch, item, ITEMS, &inquiry);
    for (int i = item; i < n; i += ITEMS) probe[i] = pushed(probe[i], as_float(keys[i])) / m[i * (pitch + 1)];
    SYNCHRONIZE();
    const real inverse = inverse_norm(m, n, pitch, probe, 1, probe_squares, item, ITEMS);
    if (item == 0) judge(&p, system, m, pitch, inverse, &inquiry, tally, notes, pivots);
    SYNCHRONIZE();
  }

  const bool refused = inquiry.refused;
  for (long column = 1;; ++column) {
    for (int i = item; i < n && !refused; i += ITEMS)
      b[i * p.b.row] = quotient(values[i], m[i * (pitch + 1)]);
    if (column == p.columns) break;
    b += p.b.column;
    for (int i = item; i < n; i += ITEMS) values[i] = b[rows[i] * p.b.row];
    SYNCHRONIZE();
    substitute(m, n, pitch, values, probe, keys, false);
  }
}
