// Separable windows on a CPU. A work-item, alone in its group, goes down a strip of the image. It filters
// each row along x into a ring of rows that stays in the cache, and then combines the ring's rows.
#include "algo/image/kernels/pixels.clh"

// Runs that are summed side by side, to hide the latency of an addition.
#define RUNS 8
#define FOR_RUNS _Pragma("unroll") for (int r = 0; r < RUNS; ++r)

// `weights` has those for x, then those for y. `strip` is a multiple of RUNS * LANES.
#define PARAMETERS                                                                                         \
  global const IN *restrict from, Shape in, global OUT *restrict to, Shape out, Border border,             \
      global const float *restrict weights, int taps_x, int taps_y, int left, int up, int strip, int band, \
      local Run *restrict ring, local Run *restrict line

// Out of line, since PoCL compiles several copies of a kernel's own body.
__attribute__((noinline)) void filter_band(PARAMETERS, int x, int top, int z) {
  const int length = in.width * in.channels, ring_pitch = strip / LANES;
  const int runs = (min(strip, length - x) + RUNS * LANES - 1) / (RUNS * LANES) * RUNS;
  const int needed = min(strip, length - x) + (taps_x - 1) * in.channels;
  const int line_runs = runs + ((taps_x - 1) * in.channels + LANES - 1) / LANES;
  const int first = x - left * in.channels;
  for (int i = needed / LANES; i < line_runs; ++i) line[i] = 0.0f;

  int newest = 0;
  for (int step = 0; step < min(band, in.height - top) + taps_y - 1; ++step) {
    const int y = top - up + step;
    const bool row_inside = y >= 0 && y < in.height;
    for (int i = 0; i * LANES < needed; ++i) {
      const int at = first + i * LANES;
      line[i] = row_inside && at >= 0 && at + LANES <= length
                    ? CONVERT(float, LOAD(from + row_start(in, y, z) + at))
                    : run_at(from, at, y, z, in, border);
    }

    for (int i = 0; i < runs; i += RUNS) {
      Run totals[RUNS], settled[RUNS];
      FOR_RUNS totals[r] = NEUTRAL, settled[r] = 0.0f;
      for (int start = 0; start < taps_x; start = batch_end(start, taps_x)) {
#pragma unroll 1
        for (int k = start; k < batch_end(start, taps_x); ++k) {
          local const float* samples = (local const float*)(line + i) + k * in.channels;
          FOR_RUNS totals[r] = COMBINE(totals[r], weights[k], LOAD(samples + r * LANES));
        }
        FOR_RUNS settle(&settled[r], &totals[r]);
      }
      FOR_RUNS ring[newest * ring_pitch + i + r] = whole_sum(settled[r], totals[r]);
    }
    newest = newest + 1 == taps_y ? 0 : newest + 1;
    if (step < taps_y - 1) continue;

    global OUT* row = to + row_start(out, top + step - (taps_y - 1), z);
    for (int i = 0; i < runs; i += RUNS) {
      Run totals[RUNS], settled[RUNS];
      FOR_RUNS totals[r] = NEUTRAL, settled[r] = 0.0f;
      int slot = newest;
      for (int start = 0; start < taps_y; start = batch_end(start, taps_y)) {
#pragma unroll 1
        for (int k = start; k < batch_end(start, taps_y); ++k) {
          local const Run* samples = ring + slot * ring_pitch + i;
          FOR_RUNS totals[r] = COMBINE(totals[r], weights[taps_x + k], samples[r]);
          slot = slot + 1 == taps_y ? 0 : slot + 1;
        }
        FOR_RUNS settle(&settled[r], &totals[r]);
      }
      FOR_RUNS store_run(whole_sum(settled[r], totals[r]), row, x + (i + r) * LANES, length);
    }
  }
}

kernel void filter_lines(PARAMETERS) {
  filter_band(from, in, to, out, border, weights, taps_x, taps_y, left, up, strip, band, ring, line,
              (int)get_global_id(0) * strip, (int)get_global_id(1) * band, (int)get_global_id(2));
}
