// Each CASE runs through kernwerk and through the host's compiler, and must give the same bits. Before it stand
// words that its explanation must hold. The floats are small whole numbers, so that their sums are exact.

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CASE(name) long name(int n, int m, unsigned* a, unsigned* b, float* x)

// says: loop over i: work-items in dimension 0
// says: loop over p: work-items in dimension 0
CASE(steps_and_directions) {
  int p = 1;
  while (p < n) {
    b[p] ^= p;
    p += 2;
  }
  for (int i = n - 1; i >= 0; i -= 3) a[i] = b[i] + i;
  for (size_t j = 2; j <= (size_t)m + 1; j += 2) x[j] = j;
  for (long k = -m; k != n; k++) b[k + m] += k;
  return 0;
}

// says: loop over j: work-items in dimension 1
// says: loop over i: work-items in dimension 0
CASE(columns_first) {
  int i, j;
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++) a[j * m + i] = b[j * m + i] * 3 + i;
  return 0;
}

// says: dimension 2
// says: loop over p: serial in each work-item, though independent
CASE(four_deep) {
  for (int p = 0; p < 2; p++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        for (int c = 0; c < 2; c++) a[((p * n + i) * m + j) * 2 + c] = p + 2 * i + 5 * j + b[c];
  return 0;
}

// says: loop over i: serial in each work-item, since one iteration writes 'A[i][j]'
// says: loop over j: work-items in dimension 0
CASE(carried_by_rows) {
  unsigned(*A)[m + 1] = (unsigned(*)[m + 1])a;
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) A[i][j] = A[i - 1][j] * 3 + b[j];
  return 0;
}

// says: 4 independent chains
// says: : independent chains
CASE(chains) {
  for (int i = 4; i < n; i++) a[i] = a[i - 4] * 3 + i;
  for (int i = m; i < n + m; i++) b[i] = b[i - m] * 5 + 1;
  return 0;
}

// says: loop over j: work-items in dimension 0
CASE(triangles_and_tiles) {
  for (int i = 0; i < n; i++)
    for (int j = i % 3; j < m && j <= i; j++) a[i * m + j] += i - j;
  for (int tile = 0; tile < n; tile += 8)
    for (int i = tile; i < (tile + 8 < n ? tile + 8 : n); i++) b[i] = tile;
  return 0;
}

// says: loop over t: on the host, around the launches
CASE(time_loop) {
  for (int t = 0; t < 3; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) b[i * m + j] = a[(i - 1) * m + j] + a[(i + 1) * m + j] + a[i * m + j - 1] + t;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) a[i * m + j] = b[i * m + j];
  }
  return 0;
}

// says: it swaps buffers
CASE(swapped_and_periodic) {
  for (int t = 0; t < m % 4; t++) {
    for (int i = 0; i < n; i++) b[i] = a[(i + 1) % n] + 2 * a[i > 0 ? i - 1 : 0];
    unsigned* spare = a;
    a = b;
    b = spare;
  }
  return 0;
}

// says: the sum in 'sum'
// says: the minimum in 'least'
// says: the maximum in 'x[8000]'
// says: the product in 'b[8000]'
CASE(reductions) {
  long sum = 7;
  int least = INT_MAX;
  unsigned char bits = 0;
  float total = 1, high = -50;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      sum -= a[i * m + j];
      if ((int)a[i] < least) least = (int)a[i];
      bits ^= a[j];
      b[8000] *= a[j] | 1;
      total = total + x[i * m + j];
      high = fmaxf(high, x[j]);
    }
  for (int i = 0; i < n; i++) x[8000] = a[i] % 99 > x[8000] ? (float)(a[i] % 99) : x[8000];
  return sum + least + bits + (long)total + (long)high;
}

// says: shared by a group if it is long, with a reduction for the sum in 'sum'
CASE(row_sums) {
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += x[i * m + j];
    a[i] = sum + 4000;
  }
  return 0;
}

// says: the maximum in 'most'
// says: the sum in 'b[i]'
CASE(rows_in_three_passes) {
  for (int i = 0; i < n; i++) {
    unsigned most = 0;
    for (int j = 0; j < m; j++) most = most < a[i * m + j] ? a[i * m + j] : most;
    b[i] = most;
    for (int j = m - 1; j >= 0; j--) b[i] += most - a[i * m + j];
    for (int j = 0; j < m; j++) a[i * m + j] ^= b[i] + most;
  }
  return 0;
}

// says: loop over k: serial in each work-item
CASE(matrix_product) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 5; k++)
      for (int j = 0; j < m; j++) a[i * m + j] += b[i * 5 + k] * b[k * m + j];
  return 0;
}

// says: loop: on the host, around the launches, since it can be left early
CASE(until_converged) {
  int rounds = 0;
  while (rounds < 9) {
    unsigned most = 0;
    for (int i = 0; i < n; i++) {
      a[i] >>= 7;
      if (a[i] > most) most = a[i];
    }
    rounds++;
    if (most == 0) break;
    if (most < 100) return -rounds;
  }
  return rounds;
}

// says: loop over k: on the host
CASE(elimination) {
  int size = n < m ? n : m;
  if (size > 6) size = 6;
  for (int k = 0; k < size; k++) {
    if (a[k * m + k] % 3 == 0) continue;
    for (int i = k + 1; i < size; i++)
      for (int j = k + 1; j < m; j++) a[i * m + j] -= a[i * m + k] * a[k * m + j];
  }
  return size;
}

// says: [split_in_two_1]
// says: [split_in_two_2]
CASE(split_in_two) {
  for (int i = 1; i < n; i++) {
    a[i] = b[i - 1] + 1;
    b[i] = i * 7;
  }
  return 0;
}

typedef struct {
  short half;
  unsigned local[2];
} Pair;

static const unsigned primes[] = {2, 3, 5, 7};

static unsigned clamp(unsigned value, unsigned step) {
  while (value > 1000) value /= step;
  return value;
}

static void halve(unsigned value, Pair* pair) {
  pair->local[0] = value / 2;
  pair->local[1] = value - pair->local[0];
}

// says: loop over i: work-items
CASE(much_of_c) {
  unsigned weights[2][2] = {{1, 2}, {3}};
  weights[1][1] = m;
  bool global = m > 2;
  if (n > 30) global = !global;
  for (int i = 0; i < n; ++i) {
    if (b[i] % 5 == 0) continue;
    Pair min = {.half = -3};
    halve(b[i], &min);
    switch (i % 4) {
      case 0:
        min.half++;
      case 1:
        break;
      case 2:
        continue;
      default:
        min.local[0] = clamp(min.local[1], primes[b[i] & 3]);
    }
    a[i] = min.local[0] + weights[i & 1][global] + abs(min.half) + lroundf(sqrtf(x[i] * x[i]) / 3 * 3);
  }
  return 0;
}

// says: loop over k: on the host
CASE(local_array) {
  unsigned doubled[n + 1];
  for (int k = 0; k < 2; k++) {
    for (int i = 0; i < n; i++) doubled[i] = 2 * a[i];
    for (int i = 0; i < n; i++) a[i] = doubled[n - 1 - i] + k;
  }
  return 0;
}

// says: independent as asserted
CASE(gather_and_scatter) {
  for (int i = 0; i < n; i++) b[i] = (n - 1 - i) * 2;
#pragma kernwerk independent
  for (int i = 0; i < n; i++) a[b[i]] = x[b[i] / 2] + 9;
  return 0;
}

// says: serial on one work-item, since it is marked serial
CASE(marked_serial) {
#pragma kernwerk serial
  for (int i = 1; i < n; i++) {
    a[i] += a[i - 1];
    if (a[i] % 16 == 0) return i;
  }
  return -1;
}

// A step that points backward is seen to be safe only once it is a number.
// says: loop over i: work-items
CASE(negative_step) {
  for (int i = 0; i < n; i++) a[n * 7 + i * (m % 7 * 2 - 7)] += i;
  return 0;
}

// With a short m the rows overlap, and the call must find that out.
// says: loop over i: work-items
CASE(rows_that_may_overlap) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 20; j++) a[i * m + j] = a[i * m + j] * 3 + i;
  return 0;
}

// Rows of a fixed length, of which the loops use a part.
// says: loop over i: work-items in dimension 1
// says: loop over j: work-items in dimension 0
// says: loop over p: work-items in dimension 1
CASE(fixed_rows) {
  unsigned(*A)[12] = (unsigned(*)[12])a, (*B)[6][5] = (unsigned(*)[6][5])b;
  const int w = m % 11, h = n % 6;
  for (int i = 0; i < n; i++)
    for (int j = 1; j < w; j++) A[i][j] = A[i][j] * 3 + b[j - 1];
  for (int p = 0; p < n; p++)
    for (int q = 0; q < h; q++)
      for (int r = 0; r < m % 5; r++) B[p][q][r] += A[q][r];
  return 0;
}

// Here the columns may run on into the next row, and the call must find that out.
// says: loop over i: work-items in dimension 1
CASE(fixed_rows_that_may_overlap) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * 20 + j] = a[i * 20 + j] * 3 + i;
  return 0;
}

// says: loop over i: work-items in dimension 1, launched before, at and after
// says: loop over j: work-items in dimension 0, launched before, at and after
CASE(pivot_row_and_column) {
  for (int k = 0; k < (n < m ? n : m) % 4; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) a[i * m + j] += 3 * a[i * m + k] + a[k * m + j];
  return 0;
}

// says: loop over i: work-items in dimension 0, launched before, at and after
CASE(pivot_downward) {
  for (int i = n - 1; i >= 0; i--) a[i] += 3 * a[m];
  return 0;
}

// says: loop over i: work-items in dimension 0 of each wavefront
// says: loop over j: swept in wavefronts
CASE(wavefronts_in_place) {
  for (int i = 1; i < n % 40; i++)
    for (int j = m % 40 - 2; j > 0; j--) {
      if (b[j] % 7 == 0) continue;
      a[i * m + j] += 3 * a[i * m + j + 1] + 5 * a[(i - 1) * m + j - 1];
    }
  return 0;
}

// says: loop over t: work-items in dimension 1 of each wavefront
CASE(wavefronts_through_time) {
  unsigned(*A)[16] = (unsigned(*)[16])a;
  for (int t = 0; t < m % 4; t++)
    for (int i = n % 15; i > 0; i--)
      for (int j = 1; j < m % 14; j++) A[i][j] += A[i - 1][j] + 3 * A[i + 1][j + 1] + 5 * A[i][j - 1];
  return 0;
}

// says: loop over j: swept in wavefronts
// says: loop over k: serial in each work-item; on a GPU, shared by a group
CASE(table_of_intervals) {
  unsigned(*best)[20] = (unsigned(*)[20])a;
  const int size = n % 20;
  for (int i = size - 1; i >= 0; i--)
    for (int j = i + 1; j < size; j++) {
      best[i][j] ^= best[i][j - 1];
      for (int k = i; k < j - 1; k++) best[i][j] += best[i][k] * best[k + 1][j];
    }
  return 0;
}
