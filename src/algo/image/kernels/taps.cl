// Any window on any image, as a list of taps. A work-item computes a run in each of ROWS rows.
#include "algo/image/kernels/pixels.clh"

typedef struct {
  int x, y, z;
  float weights[3];
} Tap;

// The distances from a window's centre to its ends.
typedef struct {
  int left, right, up, down, front, back;
} Reach;

// With MAGNITUDE there is a sum for each axis, and the result is their vector's length.
#ifdef MAGNITUDE
#define SUMS 3
#define RESULT(settled, t) length_of(t, 3)
#else
#define SUMS 1
#define RESULT(settled, t) whole_sum(settled, t[0])
#endif

kernel void apply_taps(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out,
                       Border border, global const Tap* restrict taps, int count, Reach reach) {
  const int y = (int)get_global_id(1) * ROWS, z = (int)get_global_id(2);
  if (y >= in.height) return;
  const int length = in.width * in.channels;
  const bool rows_inside =
      y >= reach.up && y + ROWS + reach.down <= in.height && z >= reach.front && z + reach.back < in.depth;

  FOR_EACH_X(x, length, LANES) {
    if (rows_inside && x >= reach.left && x + LANES + reach.right <= length) {
      global const IN* centre = from + row_start(in, y, z) + x;
      Run totals[ROWS][SUMS], settled[ROWS];
      UNROLLED(r, ROWS) settled[r] = 0.0f;
      UNROLLED(r, ROWS) UNROLLED(s, SUMS) totals[r][s] = NEUTRAL;
      for (int start = 0; start < count; start = batch_end(start, count)) {
        for (int i = start; i < batch_end(start, count); ++i) {
          const Tap tap = taps[i];
          UNROLLED(r, ROWS) {
            const Run run =
                CONVERT(float, LOAD(centre + (row_start(in, tap.y, tap.z) + tap.x) + r * in.pitch));
            UNROLLED(s, SUMS) totals[r][s] = COMBINE(totals[r][s], tap.weights[s], run);
          }
        }
        UNROLLED(r, ROWS) settle(&settled[r], &totals[r][0]);
      }
      UNROLLED(r, ROWS) STORE(rounded(RESULT(settled[r], totals[r])), to + row_start(out, y + r, z) + x);
      continue;
    }

#pragma unroll 1
    for (int row = y; row < y + ROWS && row < in.height; ++row) {
      Run totals[SUMS], settled = 0.0f;
      UNROLLED(s, SUMS) totals[s] = NEUTRAL;
      for (int start = 0; start < count; start = batch_end(start, count)) {
#pragma unroll 1
        for (int i = start; i < batch_end(start, count); ++i) {
          const Run run = run_at(from, x + taps[i].x, row + taps[i].y, z + taps[i].z, in, border);
          UNROLLED(s, SUMS) totals[s] = COMBINE(totals[s], taps[i].weights[s], run);
        }
        settle(&settled, &totals[0]);
      }
      store_run(RESULT(settled, totals), to + row_start(out, row, z), x, length);
    }
  }
}
