// Solves systems of at most SIZE equations, several to a group. A work-item keeps one row in registers, and
// only notes the step in which that row becomes the pivot's. The first right-hand side and the probe travel
// with the row as a pair.

#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
#define PITCH (SIZE + 4)

#include "algo/solve/kernels/batch.clh"

INLINE uint largest_key(const local uint* keys) {
  uint largest = 0;
#pragma unroll
  for (int i = 0; i < SIZE; i += 4) {
    const uint4 four = *(const local uint4*)(keys + i);
    largest = max(max(max(largest, four.x), four.y), max(four.z, four.w));
  }
  return largest;
}

// A quotient is corrected anyway, so a float's reciprocal need not be rounded correctly.
#if REAL_BYTES == 4
#define RECIPROCAL native_recip
#else
#define RECIPROCAL(x) (1 / (x))
#endif

// Back substitution. It returns this row's element of the first solution, and the squared length of the
// second.
INLINE pair solve_upwards(const real* row, int position, real pivot, pair sides, real own_element,
                          local pair* known) {
  const real reciprocal = RECIPROCAL(pivot);
  real squares = 0;
#pragma unroll
  for (int k = SIZE - 1; k >= 0; --k) {
    if (position == k)
      known[k] = (pair)(QUOTIENT(sides.x, pivot, reciprocal), pushed(sides.y, own_element) * reciprocal);
    barrier(CLK_LOCAL_MEM_FENCE);
    const pair below = known[k];
    squares = fma(below.y, below.y, squares);
    if (position < k) sides = fma((pair)(-row[k]), below, sides);
  }
  return (pair)(QUOTIENT(sides.x, pivot, reciprocal), squares);
}

// For a further right-hand side.
INLINE real solve_again(const real* row, int position, real pivot, real value, local real* known) {
  const real reciprocal = RECIPROCAL(pivot);
#pragma unroll
  for (int k = 0; k < SIZE - 1; ++k) {
    if (position == k) known[k] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position > k) value = fma(-row[k], known[k], value);
  }
#pragma unroll
  for (int k = SIZE - 1; k >= 0; --k) {
    if (position == k) known[k] = value = QUOTIENT(value, pivot, reciprocal);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position < k) value = fma(-row[k], known[k], value);
  }
  return value;
}

kernel GROUP(SIZE, SYSTEMS) void solve_systems(struct Systems p, const global real* restrict a,
                                               global real* restrict b, global int* tally,
                                               global struct Note* notes, global real* pivots) {
  local quad storage[SYSTEMS][SIZE * (PITCH + 2) / 4];
  local uint4 all_keys[SYSTEMS][SIZE / 4];
  local Inquiry inquiries[SYSTEMS];
  local int any_doubted;
  local real* square = (local real*)storage[get_local_id(1)];
  local pair* known = (local pair*)(square + SIZE * PITCH);
  local Inquiry* inquiry = inquiries + get_local_id(1);
  local uint* keys = (local uint*)all_keys[get_local_id(1)];
  const int item = get_local_id(0), system = get_group_id(0) * SYSTEMS + get_local_id(1);
  const bool real_row = system < p.count && item < p.order;
  a += min(system, p.count - 1) * p.a.matrix;
  b += system * p.b.matrix;
  if (item == 0) open_inquiry(inquiry);
  if (item == 0 && get_local_id(1) == 0) any_doubted = 0;

  // Neighbours read neighbouring elements, which are turned in local memory if they lie along rows.
  const bool turn = p.a.column == 1;
  const long line_step = turn ? p.a.row : p.a.column;
  const global real* element = a + item;
  real row[SIZE];
#pragma unroll
  for (int i = 0; i < SIZE; ++i, element += line_step) {
    row[i] = i == item;
    if (i < p.order && item < p.order) row[i] = *element;
  }
  const real first_value = real_row ? b[item * p.b.row] : 0;
  if (turn) {
#pragma unroll
    for (int i = 0; i < SIZE; ++i) square[i * PITCH + item] = row[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (turn) {
#pragma unroll
    for (int j = 0; j < SIZE; j += 4) load_quad(row + j, square + item * PITCH + j);
  }

  const real own_element = real_row ? probe_element(item) : 0;
  pair sides = (pair)(first_value, 0);
  real row_squares = 0;  // Of U.
  int position = SIZE;
#pragma unroll
  for (int k = 0; k < SIZE; ++k) {
    const uint key = position < k ? 0 : pivot_key(row[k], item, SIZE);
    keys[item] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (key == largest_key(keys)) {
      position = k;
      sides.y = pushed(sides.y, own_element);
      known[k] = sides;
#pragma unroll
      for (int j = k / 4 * 4; j < SIZE; j += 4) store_quad(square + k * PITCH + j, row + j);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position > k && k < SIZE - 1) {
      real pivot_row[SIZE];
#pragma unroll
      for (int j = k / 4 * 4; j < SIZE; j += 4) load_quad(pivot_row + j, square + k * PITCH + j);
      const real reciprocal = RECIPROCAL(pivot_row[k]);
      row[k] = QUOTIENT(row[k], pivot_row[k], reciprocal);
#pragma unroll
      for (int j = k + 1; j < SIZE; ++j) row[j] = fma(-row[k], pivot_row[j], row[j]);
      sides = fma((pair)(-row[k]), known[k], sides);
    } else {
      row_squares = fma(row[k], row[k], row_squares);
    }
  }

  // Further right-hand sides read it from here, or the compiler would keep all comparisons with it in
  // registers.
  keys[item] = position;
  const real pivot = square[position * (PITCH + 1)];
  const pair first = solve_upwards(row, position, pivot, sides, own_element, known);
  if (real_row) {
    const uint doubts =
        doubts_of_row(&p, pivot, row_squares, first.y, largest_side(&p, b + item * p.b.row, first_value));
    if (doubts != 0) {
      atomic_or(&inquiry->doubts, doubts);
      atomic_or(&any_doubted, 1);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  bool writes = real_row;
  if (any_doubted) {
    const bool doubted = inquiry->doubts != 0;
#pragma unroll
    for (int j = 0; j < SIZE; j += 4) store_quad(square + position * PITCH + j, row + j);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (doubted) gather_evidence(&p, a, square, PITCH, item, SIZE, inquiry);
    const real inverse = inverse_norm(square, p.order, PITCH, (local real*)known + 1, 2, first.y, item, SIZE);
    if (doubted && item == 0) judge(&p, system, square, PITCH, inverse, inquiry, tally, notes, pivots);
    barrier(CLK_LOCAL_MEM_FENCE);
    writes = real_row && !inquiry->refused;
    // Reading the row back frees its registers for all of the above.
#pragma unroll
    for (int j = 0; j < SIZE; j += 4) load_quad(row + j, square + position * PITCH + j);
  }
  if (writes) b[position * p.b.row] = first.x;

  for (long column = 1; column < p.columns; ++column) {
    b += p.b.column;
    const real side = real_row ? b[item * p.b.row] : 0;
    const real value = solve_again(row, keys[item], pivot, side, (local real*)known);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (writes) b[position * p.b.row] = value;
  }
}
