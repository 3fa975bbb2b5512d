// Resizing and warping. A work-item computes all the CHANNELS of a pixel in each of ROWS rows, and writes
// them once it has read all that they need.
#include "algo/image/kernels/pixels.clh"
#include "algo/image/kernels/shares.clh"

INLINE void store_pixel(const float* totals, global OUT* to, Shape out, int x, int y, int z) {
  if (y >= out.height) return;
  UNROLLED(c, CHANNELS) to[row_start(out, y, z) + x * CHANNELS + c] = rounded(totals[c]);
}

#ifndef TAPS

// Adds `weight` times a row's part of a pixel to `totals`. The pixel's shares lie `step` apart.
INLINE void add_row(float* totals, float weight, global const IN* row, global const Share* shares, long step,
                    int taps) {
  float sums[CHANNELS] = {0}, settled[CHANNELS] = {0};
  for (int start = 0; start < taps; start = batch_end(start, taps)) {
    for (int i = start; i < batch_end(start, taps); ++i) {
      const Share across = shares[i * step];
      UNROLLED(c, CHANNELS) sums[c] += across.weight * row[across.place * CHANNELS + c];
    }
    UNROLLED(c, CHANNELS) settle(&settled[c], &sums[c]);
  }
  UNROLLED(c, CHANNELS) totals[c] += weight * whole_sum(settled[c], sums[c]);
}

// Tap k of column x is columns[k * out.width + x], and likewise for rows. FIXED_TAPS, unless 0, is both
// counts.
kernel void resize(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out,
                   global const Share* restrict columns, int taps_x, global const Share* restrict rows,
                   int taps_y) {
  const int y = (int)get_global_id(1) * ROWS, z = (int)get_global_id(2);
  if (y >= out.height) return;
  if (FIXED_TAPS) taps_x = taps_y = FIXED_TAPS;
  FOR_EACH_X(x, out.width, 1) {
    float totals[ROWS][CHANNELS] = {{0}}, settled[ROWS][CHANNELS] = {{0}};
    for (int start = 0; start < taps_y; start = batch_end(start, taps_y)) {
      for (int j = start; j < batch_end(start, taps_y); ++j) {
        UNROLLED(r, ROWS) {
          const Share down = rows[(long)j * out.height + min(y + r, out.height - 1)];
          add_row(totals[r], down.weight, from + row_start(in, down.place, z), columns + x, out.width,
                  taps_x);
        }
      }
      UNROLLED(r, ROWS) UNROLLED(c, CHANNELS) settle(&settled[r][c], &totals[r][c]);
    }
    UNROLLED(r, ROWS) UNROLLED(c, CHANNELS) totals[r][c] = whole_sum(settled[r][c], totals[r][c]);
    UNROLLED(r, ROWS) store_pixel(totals[r], to, out, x, y + r, z);
  }
}

#else

// Coordinates have 32 bits on each side of the point: a float would be off by 1/2000 pixel at 8192.
typedef struct {
  long m[6];
} Affine;

// The first of the TAPS places around a coordinate.
INLINE int first_place(long coordinate) {
  return (int)((coordinate + (TAPS == 1 ? 0x80000000L : 0L)) >> 32) - (TAPS - 1) / 2;
}

INLINE bool is_inside(long coordinate, int n) {
  return first_place(coordinate) >= 0 && first_place(coordinate) + TAPS <= n;
}

INLINE float weight_of(long coordinate, int tap) {
  const float after = (uint)coordinate * 0x1p-32f, t = tap < TAPS / 2 ? after : 1 - after;
  if (TAPS == 4) return tap == 0 || tap == 3 ? cubic_far(t) : cubic_near(t);
  return TAPS == 1 ? 1 : tap == 0 ? 1 - after : after;
}

// Adds the pixel at (u, v) to `totals`. All its taps are known to be in the image if it is `inside`.
INLINE void interpolate(float* totals, global const IN* slice, Shape in, Border border, long u, long v,
                        bool inside) {
  int columns[TAPS], rows[TAPS];
  UNROLLED(i, TAPS) {
    columns[i] = inside ? first_place(u) + i : place(first_place(u) + i, in.width, border.mode);
    rows[i] = inside ? first_place(v) + i : place(first_place(v) + i, in.height, border.mode);
  }
  UNROLLED(j, TAPS) UNROLLED(i, TAPS) {
    const bool stored = inside || (columns[i] >= 0 && rows[j] >= 0);
    const long at = rows[j] * in.pitch + columns[i] * CHANNELS;
    // A border of NaN marks what is outside, and must not spread to pixels that only touch it.
    const float weight = weight_of(u, i) * weight_of(v, j), outside = weight == 0 ? 0.0f : border.value;
    UNROLLED(c, CHANNELS) totals[c] += weight * (stored ? (float)slice[at + c] : outside);
  }
}

kernel void warp(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out, Border border,
                 Affine map) {
  const int y = (int)get_global_id(1) * ROWS, z = (int)get_global_id(2);
  if (y >= out.height) return;
  const int last = min(ROWS, out.height - y) - 1;
  from += z * in.slice_pitch;
  FOR_EACH_X(x, out.width, 1) {
    const long u = map.m[0] * x + (map.m[1] * y + map.m[2]), du = map.m[1];
    const long v = map.m[3] * x + (map.m[4] * y + map.m[5]), dv = map.m[4];
    if (last == ROWS - 1 && is_inside(u, in.width) && is_inside(u + (ROWS - 1) * du, in.width) &&
        is_inside(v, in.height) && is_inside(v + (ROWS - 1) * dv, in.height)) {
      float totals[ROWS][CHANNELS] = {{0}};
      UNROLLED(r, ROWS) interpolate(totals[r], from, in, border, u + r * du, v + r * dv, true);
      UNROLLED(r, ROWS) store_pixel(totals[r], to, out, x, y + r, z);
      continue;
    }
#pragma unroll 1
    for (int r = 0; r <= last; ++r) {
      float totals[CHANNELS] = {0};
      interpolate(totals, from, in, border, u + r * du, v + r * dv, false);
      store_pixel(totals, to, out, x, y + r, z);
    }
  }
}

#endif
