// c -= a * b on a CPU, where b and c have two columns, such as a right-hand side and its probe. These would
// fill little of a vector, so the vectors run along `a`. A lone work-item has ROWS rows of c.

#include "algo/solve/kernels/real.clh"

#define STRETCH 1024

INLINE real sum_of_lanes(vector values) {
  real lanes[LANES];
  store_vector(values, 0, lanes);
  quad total = (quad)(0);
  for (int lane = 0; lane < LANES; lane += 4) total += vload4(0, lanes + lane);
  return (total.x + total.y) + (total.z + total.w);
}

// The rows of `a` are contiguous, and a stretch of each column of b is copied to be so too.
INLINE void add_by_rows(real sums[2][ROWS], const global real* a, long step, int rows, int depth,
                        const global real* b, long b_stride) {
  for (int start = 0; start < depth; start += STRETCH) {
    const int length = min(depth - start, STRETCH), whole = length / LANES * LANES;
    real known[2][STRETCH];
    for (int k = 0; k < length; ++k) {
      known[0][k] = b[(start + k) * b_stride];
      known[1][k] = b[(start + k) * b_stride + 1];
    }
    for (int i = 0; i < rows; ++i) {
      const global real* row = a + i * step + start;
      vector left = (vector)(0), right = (vector)(0);
      for (int k = 0; k < whole; k += LANES) {
        left = fma(load_vector(0, row + k), load_vector(0, known[0] + k), left);
        right = fma(load_vector(0, row + k), load_vector(0, known[1] + k), right);
      }
      sums[0][i] += sum_of_lanes(left);
      sums[1][i] += sum_of_lanes(right);
      for (int k = whole; k < length; ++k) {
        for (int j = 0; j < 2; ++j) sums[j][i] = fma(row[k], known[j][k], sums[j][i]);
      }
    }
  }
}

// The columns of `a` are contiguous.
INLINE void add_by_columns(real sums[2][ROWS], const global real* a, long step, int rows, int depth,
                           const global real* b, long b_stride) {
  if (rows < ROWS) {
    for (int k = 0; k < depth; ++k, a += step, b += b_stride) {
      for (int j = 0; j < 2; ++j) {
        for (int v = 0; v < rows / LANES; ++v)
          store_vector(fma(load_vector(v, a), (vector)(b[j]), load_vector(v, sums[j])), v, sums[j]);
        for (int i = rows / LANES * LANES; i < rows; ++i) sums[j][i] = fma(a[i], b[j], sums[j][i]);
      }
    }
    return;
  }
  vector left[ROWS / LANES] = {0}, right[ROWS / LANES] = {0};
  for (int k = 0; k < depth; ++k, a += step, b += b_stride) {
#pragma unroll
    for (int v = 0; v < ROWS / LANES; ++v) {
      left[v] = fma(load_vector(v, a), (vector)(b[0]), left[v]);
      right[v] = fma(load_vector(v, a), (vector)(b[1]), right[v]);
    }
  }
#pragma unroll
  for (int v = 0; v < ROWS / LANES; ++v) {
    store_vector(left[v], v, sums[0]);
    store_vector(right[v], v, sums[1]);
  }
}

kernel GROUP(1, 1) void subtract_two_columns(const global real* a, long row_step, long column_step, int rows,
                                             int depth, const global real* b, long b_stride, global real* c,
                                             long c_stride) {
  const int first = get_group_id(0) * ROWS, own = min(rows - first, ROWS);
  real sums[2][ROWS] = {{0}};
  if (column_step == 1) {
    add_by_rows(sums, a + first * row_step, row_step, own, depth, b, b_stride);
  } else {
    add_by_columns(sums, a + first, column_step, own, depth, b, b_stride);
  }
  for (int i = 0; i < own; ++i) {
    for (int j = 0; j < 2; ++j) c[(first + i) * c_stride + j] -= sums[j][i];
  }
}
