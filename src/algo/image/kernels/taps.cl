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
#define RESULT(t) sqrt(t[0] * t[0] + t[1] * t[1] + t[2] * t[2])
#else
#define SUMS 1
#define RESULT(t) t[0]
#endif

#define ADD_TAPS(sample)                                           \
  for (int i = 0; i < count; ++i) {                                \
    const Tap tap = taps[i];                                       \
    _Pragma("unroll") for (int r = 0; r < ROWS; ++r) {             \
      const Run run = sample;                                      \
      _Pragma("unroll") for (int s = 0; s < SUMS; ++s) {           \
        totals[r][s] = COMBINE(totals[r][s], tap.weights[s], run); \
      }                                                            \
    }                                                              \
  }

kernel void apply_taps(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out,
                       Border border, global const Tap* restrict taps, int count, Reach reach) {
  const int y = (int)get_global_id(1) * ROWS, z = (int)get_global_id(2);
  if (y >= in.height) return;
  const int length = in.width * in.channels;
  const bool rows_inside =
      y >= reach.up && y + ROWS + reach.down <= in.height && z >= reach.front && z + reach.back < in.depth;

  FOR_EACH_X(x, length, LANES) {
    Run totals[ROWS][SUMS];
#pragma unroll
    for (int i = 0; i < ROWS * SUMS; ++i) totals[i / SUMS][i % SUMS] = NEUTRAL;

    if (rows_inside && x >= reach.left && x + LANES + reach.right <= length) {
      global const IN* centre = from + row_start(in, y, z) + x;
      ADD_TAPS(CONVERT(float, LOAD(centre + (row_start(in, tap.y, tap.z) + tap.x) + r * in.pitch)))
    } else {
      ADD_TAPS(run_at(from, x + tap.x, y + r + tap.y, z + tap.z, in, border))
    }

#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      if (y + r < in.height) store_run(RESULT(totals[r]), to + row_start(out, y + r, z), x, length);
    }
  }
}
