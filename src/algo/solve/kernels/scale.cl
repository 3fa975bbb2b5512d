// Scaling of rows and columns by powers of two, for one matrix or a batch. A list of exponents has one for
// each row, or column, of each matrix; a null list stands for zeros. Groups are ACROSS wide.

#include "algo/solve/kernels/real.clh"
#include "algo/solve/kernels/shared.clh"

INLINE int exponent_at(const global int* exponents, long index) { return exponents ? exponents[index] : 0; }
INLINE real shifted(real value, int exponent) { return ldexp(value, clamp(exponent, -4096, 4096)); }

// `sharers` work-items, 1 or ACROSS, have a row, whose columns are taken as scaled. They give the exponent
// that brings the row's largest element to 2^target, or with `by_mean` its geometric mean, which a single
// zero makes zero.
kernel GROUP(ACROSS, 1) void find_exponents(const global real* restrict a, struct Steps steps, long rows,
                                            long columns, long count, const global int* restrict of_columns,
                                            int sharers, int by_mean, int target,
                                            global int* restrict of_rows) {
  local int all_largest[ACROSS], all_smallest[ACROSS];
  local long all_sums[ACROSS];
  const int item = get_local_id(0);
  const long index = min((long)get_global_id(0) / sharers, count * rows - 1), matrix = index / rows;
  a += matrix * steps.matrix + index % rows * steps.row;
  int largest = -ENDLESS_EXPONENT, smallest = ENDLESS_EXPONENT;
  long sum = 0;
  for (long j = item % sharers; j < columns; j += sharers) {
    const real value = a[j * steps.column];
    const int exponent = value == 0         ? -ENDLESS_EXPONENT
                         : !isfinite(value) ? ENDLESS_EXPONENT
                                            : ilogb(value) + exponent_at(of_columns, matrix * columns + j);
    largest = max(largest, exponent);
    smallest = min(smallest, exponent);
    sum += exponent;
  }
  all_largest[item] = largest;
  all_smallest[item] = smallest;
  all_sums[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item % sharers != 0 || get_global_id(0) / sharers != index) return;
  for (int other = item + 1; other < item + sharers; ++other) {
    largest = max(largest, all_largest[other]);
    smallest = min(smallest, all_smallest[other]);
    sum += all_sums[other];
  }
  of_rows[index] = target - (!by_mean                        ? largest
                             : smallest == -ENDLESS_EXPONENT ? smallest
                                                             : (int)(sum / columns));
}

// A group copies a row, scaled. Matrix m is taken from place `sources[m]` and goes to `targets[m]`, or
// nowhere if that is negative; a null list stands for m. What is not stored is filled in.
kernel GROUP(ACROSS, 1) void rescale(const global real* restrict from, struct Steps source,
                                     const global int* restrict sources, int stored, int unit_diagonal,
                                     long rows, long columns, const global int* restrict of_rows,
                                     const global int* restrict of_columns, int column_sign,
                                     global real* restrict to, struct Steps target,
                                     const global int* restrict targets) {
  const long matrix = get_group_id(0) / rows, i = get_group_id(0) % rows;
  if (targets && targets[matrix] < 0) return;
  from += (sources ? sources[matrix] : matrix) * source.matrix;
  to += (targets ? targets[matrix] : matrix) * target.matrix + i * target.row;
  for (long j = get_local_id(0); j < columns; j += ACROSS) {
    real value = 0;
    if (unit_diagonal && j == i) {
      value = 1;
    } else if (stored == STORED_ALL || (stored == STORED_UPPER ? j >= i : j <= i)) {
      value = from[i * source.row + j * source.column];
    } else if (stored == STORED_SYMMETRIC) {
      value = from[j * source.row + i * source.column];
    }
    to[j * target.column] = shifted(value, exponent_at(of_rows, matrix * rows + i) +
                                               column_sign * exponent_at(of_columns, matrix * columns + j));
  }
}

// Of two scalings that leave no element above 2, the one with the larger determinant wastes less. A work-item
// exchanges the two of one matrix if the second is the better by more than rounding to powers of two
// explains.
kernel GROUP(ACROSS, 1) void put_better_first(int order, long count, global int* first_rows,
                                              global int* first_columns, global int* second_rows,
                                              global int* second_columns) {
  if (get_global_id(0) >= count) return;
  const long begin = get_global_id(0) * order, end = begin + order;
  long gain = 0;
  for (long i = begin; i < end; ++i)
    gain += second_rows[i] + second_columns[i] - first_rows[i] - first_columns[i];
  for (long i = begin; gain > order && i < end; ++i) {
    const int row = first_rows[i], column = first_columns[i];
    first_rows[i] = second_rows[i];
    first_columns[i] = second_columns[i];
    second_rows[i] = row;
    second_columns[i] = column;
  }
}

// Makes the factors of a matrix from those of its scaled copy; a group has a row. `rows` is null for
// Cholesky, whose factor is the upper triangle here.
kernel GROUP(ACROSS, 1) void unscale_factors(const global real* restrict from, long stride, int order,
                                             const global uint* restrict rows, const global int* of_rows,
                                             const global int* of_columns, global real* restrict to) {
  const long i = get_group_id(0);
  for (long j = get_local_id(0); j < order; j += ACROSS) {
    const int own = rows ? of_rows[rows[i]] : 0;
    to[i * order + j] =
        shifted(from[i * stride + j], (rows && j < i ? of_rows[rows[j]] : -of_columns[j]) - own);
  }
}
