// Solves systems of at most SIZE equations, several to a group. A work-item keeps one row in registers, and
// only notes the step in which that row becomes the pivot's.

#include "algo/solve/kernels/batch.clh"

#define PITCH (SIZE + 4)

INLINE uint largest_key(const local uint* keys) {
  uint largest = 0;
#pragma unroll
  for (int i = 0; i < SIZE; i += 4) {
    const uint4 four = *(const local uint4*)(keys + i);
    largest = max(max(max(largest, four.x), four.y), max(four.z, four.w));
  }
  return largest;
}

kernel GROUP(SIZE, SYSTEMS) void solve_systems(struct Systems p, const global real* restrict a,
                                               global real* restrict b, global int* tally,
                                               global real* notes) {
  local quad storage[SYSTEMS][SIZE * (PITCH + 1) / 4];
  local uint4 all_keys[SYSTEMS][SIZE / 4];
  local real* square = (local real*)storage[get_local_id(1)];
  local real* solved = square + SIZE * PITCH;
  local uint* keys = (local uint*)all_keys[get_local_id(1)];
  const int item = get_local_id(0), system = get_group_id(0) * SYSTEMS + get_local_id(1);
  const bool real_row = system < p.count && item < p.order;
  b += system * p.b.matrix;

  // Neighbours read neighbouring elements, which are turned in local memory if they lie along rows.
  const bool turn = p.a.column == 1;
  const long line_step = turn ? p.a.row : p.a.column;
  a += system * p.a.matrix + item;
  real row[SIZE];
#pragma unroll
  for (int i = 0; i < SIZE; ++i) row[i] = real_row && i < p.order ? a[i * line_step] : i == item;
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

  int position = SIZE;
#pragma unroll
  for (int k = 0; k < SIZE; ++k) {
    const uint key = position < k ? 0 : pivot_key(row[k], item, SIZE);
    keys[item] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (key == largest_key(keys)) {
      position = k;
#pragma unroll
      for (int j = k / 4 * 4; j < SIZE; j += 4) store_quad(square + k * PITCH + j, row + j);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position > k) {
      real pivot_row[SIZE];
#pragma unroll
      for (int j = k / 4 * 4; j < SIZE; j += 4) load_quad(pivot_row + j, square + k * PITCH + j);
      row[k] = quotient(row[k], pivot_row[k]);
#pragma unroll
      for (int j = k + 1; j < SIZE; ++j) row[j] = fma(-row[k], pivot_row[j], row[j]);
    }
  }

  const real pivot = square[position * (PITCH + 1)], reciprocal = 1 / pivot;
  keys[item] = can_divide_by(pivot) ? 0 : SIZE - position;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int failed = SIZE - largest_key(keys);
  if (failed == position) report(tally, notes, system, p.count, position, pivot);

  for (long column = 0; column < p.columns; ++column, b += p.b.column) {
    real value = column == 0 ? first_value : real_row ? b[item * p.b.row] : 0;
#pragma unroll
    for (int k = 0; k < SIZE - 1; ++k) {
      if (position == k) solved[k] = value;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (position > k) value = fma(-row[k], solved[k], value);
    }
#pragma unroll
    for (int k = SIZE - 1; k >= 0; --k) {
      if (position == k) solved[k] = value = QUOTIENT(value, pivot, reciprocal);
      barrier(k == 0 ? CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
      if (position < k) value = fma(-row[k], solved[k], value);
    }
    if (real_row && failed == SIZE) b[position * p.b.row] = value;
  }
}
