// Resizing and warping. A work-item computes all the CHANNELS of a pixel, from TAPS_X by TAPS_Y others.
#include "algo/image/kernels/pixels.clh"

#define FOR_CHANNELS _Pragma("unroll") for (int c = 0; c < CHANNELS; ++c)

#ifndef TAPS

typedef struct {
  int place;
  float weight;
} Share;

// Tap k of column x is shares[k * out.width + x]. Those of the rows follow.
kernel void resize(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out,
                   global const Share* restrict shares, int taps_x, int taps_y) {
  const int y = (int)get_global_id(1), z = (int)get_global_id(2);
  if (y >= out.height) return;
  global const Share* row_shares = shares + (long)taps_x * out.width;
  FOR_EACH_X(x, out.width, 1) {
    float totals[CHANNELS] = {0};
    for (int j = 0; j < taps_y; ++j) {
      const Share down = row_shares[(long)j * out.height + y];
      global const IN* row = from + row_start(in, down.place, z);
      float sums[CHANNELS] = {0};
      for (int i = 0; i < taps_x; ++i) {
        const Share across = shares[(long)i * out.width + x];
        FOR_CHANNELS sums[c] += across.weight * row[across.place * CHANNELS + c];
      }
      FOR_CHANNELS totals[c] += down.weight * sums[c];
    }
    FOR_CHANNELS to[row_start(out, y, z) + x * CHANNELS + c] = rounded(totals[c]);
  }
}

#else

// Coordinates have 32 bits on each side of the point: a float would be off by 1/2000 pixel at 8192.
typedef struct {
  long m[6];
} Affine;

// Finds the TAPS places and weights around a coordinate.
__attribute__((always_inline)) void surround(long coordinate, int n, int mode, int* places, float* weights) {
  const int whole = (int)((coordinate + (TAPS == 1 ? 0x80000000L : 0L)) >> 32);
  const float t = (uint)coordinate * 0x1p-32f, u = 1 - t;
#if TAPS == 1
  weights[0] = 1;
#elif TAPS == 2
  weights[0] = u;
  weights[1] = t;
#else
  weights[0] = -0.75f * t * u * u;
  weights[1] = (1.25f * t - 2.25f) * t * t + 1;
  weights[2] = (1.25f * u - 2.25f) * u * u + 1;
  weights[3] = -0.75f * u * t * t;
#endif
#pragma unroll
  for (int i = 0; i < TAPS; ++i) places[i] = place(whole - (TAPS - 1) / 2 + i, n, mode);
}

kernel void warp(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out, Border border,
                 Affine map) {
  const int y = (int)get_global_id(1), z = (int)get_global_id(2);
  if (y >= out.height) return;
  FOR_EACH_X(x, out.width, 1) {
    int columns[TAPS], rows[TAPS];
    float across[TAPS], down[TAPS], totals[CHANNELS] = {0};
    surround(map.m[0] * x + (map.m[1] * y + map.m[2]), in.width, border.mode, columns, across);
    surround(map.m[3] * x + (map.m[4] * y + map.m[5]), in.height, border.mode, rows, down);
#pragma unroll
    for (int k = 0; k < TAPS * TAPS; ++k) {
      const int i = k % TAPS, j = k / TAPS;
      const long at = row_start(in, rows[j], z) + columns[i] * CHANNELS;
      // A border of NaN marks what is outside, and must not spread to pixels that only touch it.
      const float weight = across[i] * down[j], outside = weight == 0 ? 0.0f : border.value;
      FOR_CHANNELS totals[c] += weight * (columns[i] < 0 || rows[j] < 0 ? outside : (float)from[at + c]);
    }
    FOR_CHANNELS to[row_start(out, y, z) + x * CHANNELS + c] = rounded(totals[c]);
  }
}

#endif
