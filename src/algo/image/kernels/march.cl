// Windows of TAPS_X by TAPS_Y pixels on a GPU. A work-item owns four samples of a row and marches down a band
// of rows. Each row that it reads is added to the TAPS_Y results that it belongs to, which wait in registers.
// The window is separable, DENSE, or Sobel's two at once (MAGNITUDE). It is no larger than the image.
#include "algo/image/kernels/pixels.clh"

// The samples that a work-item needs of a row, widened to whole aligned fours.
#define BEFORE (LEFT * CHANNELS)
#define SLACK ((4 - BEFORE % 4) % 4)
#define NEEDED (4 + (TAPS_X - 1) * CHANNELS)
#define FOURS ((SLACK + NEEDED + 3) / 4)

// Neighbours over this many samples take the same path, so that those that run in step do not diverge.
#define STRETCH 128

#ifdef MAGNITUDE
#define SUMS 2
#else
#define SUMS 1
#endif

typedef JOIN(IN, 4) In4;
typedef JOIN(OUT, 4) Out4;

typedef struct {
  float at[MAX_WEIGHTS];
} Weights;

// totals[k] has had the window's first k + 1 rows.
typedef struct {
  float totals[SUMS][TAPS_Y][4];
} Pending;

// Takes in a row, and gives the results that it completes.
Out4 advance(Pending* pending, const float* samples, const Weights* weights) {
  OUT results[4];
  UNROLLED(i, 4) {
    UNROLLED(s, SUMS) {
#ifndef DENSE
      // Sobel's second sum is the first one transposed.
      const float* along_x = weights->at + (s == 0 ? 0 : TAPS_X);
      const float* along_y = weights->at + (s == 0 ? TAPS_X : 0);
      float across = COMBINE(NEUTRAL, along_x[0], samples[i]);
      UNROLLED(j, TAPS_X - 1) across = COMBINE(across, along_x[j + 1], samples[i + (j + 1) * CHANNELS]);
#endif
#pragma unroll
      for (int k = TAPS_Y - 1; k >= 0; --k) {
        float total = k == 0 ? NEUTRAL : pending->totals[s][max(k - 1, 0)][i];
#ifdef DENSE
        UNROLLED(j, TAPS_X) total = COMBINE(total, weights->at[k * TAPS_X + j], samples[i + j * CHANNELS]);
#else
        total = COMBINE(total, along_y[k], across);
#endif
        pending->totals[s][k][i] = total;
      }
    }
    const float result = pending->totals[0][TAPS_Y - 1][i];
#ifdef MAGNITUDE
    const float gradient[] = {result, pending->totals[1][TAPS_Y - 1][i]};
    results[i] = rounded(length_of(gradient, 2));
#else
    results[i] = rounded(result);
#endif
  }
  return vload4(0, results);
}

// place() without branches or division, for a p less than n outside. Any other p gives some place inside.
int near_place(int p, int n, int mode) {
  const int slope = mode == WRAP ? 1 : mode == REFLECT || mode == MIRROR ? -1 : 0;
  const int before = mode == WRAP ? n : mode == REFLECT ? -1 : 0;
  const int after = mode == WRAP ? 0 : mode == MIRROR ? n - 2 : n - 1;
  return clamp(p < 0 ? before + slope * p : p >= n ? after + slope * (p - n) : p, 0, n - 1);
}

// Registers hold too few rows to hide the memory's latency, so later ones are brought into the cache.
void fetch_ahead(global const IN* column, Shape in, int first_row, int step, int steps) {
  const int y = first_row + step + AHEAD;
  if (step + AHEAD < steps && (uint)y < (uint)in.height) prefetch(column + y * in.pitch, 1);
}

// `aligned` says that every row of both images starts at a whole In4 or Out4.
kernel void march(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out, Border border,
                  Weights weights, int band, int aligned) {
  const int x = (int)get_global_id(0) * 4, top = (int)get_global_id(1) * band, z = (int)get_global_id(2);
  const int length = in.width * CHANNELS;
  if (x >= length || top >= in.height) return;
  const int steps = min(band, in.height - top) + TAPS_Y - 1;
  from += z * in.slice_pitch;
  // Where the result of step 0 would go.
  long target = row_start(out, top - (TAPS_Y - 1), z) + x;

  Pending pending;
  UNROLLED(s, SUMS) UNROLLED(k, TAPS_Y) UNROLLED(i, 4) pending.totals[s][k][i] = NEUTRAL;

  const int stretch = x / STRETCH * STRETCH - BEFORE - SLACK;
  const bool columns_inside = stretch >= 0 && stretch + STRETCH - 4 + 4 * FOURS <= length;
  const bool rows_stored = border.mode != CONSTANT || (top >= UP && top - UP + steps <= in.height);
  if (aligned && columns_inside && rows_stored) {
    // BATCH rows are asked for at once, which keeps the memory busy.
    for (int step = 0; step < steps; step += BATCH) {
      In4 fours[BATCH][FOURS];
      UNROLLED(b, BATCH) {
        const int y = near_place(top - UP + step + b, in.height, border.mode);
        global const In4* row = (global const In4*)(from + y * in.pitch + (x - BEFORE - SLACK));
        UNROLLED(f, FOURS) fours[b][f] = row[f];
        fetch_ahead(from + x, in, top - UP, step + b, steps);
      }
      UNROLLED(b, BATCH) {
        float samples[4 * FOURS];
        UNROLLED(f, FOURS) vstore4(convert_float4(fours[b][f]), f, samples);
        const Out4 results = advance(&pending, samples + SLACK, &weights);
        if (step + b >= TAPS_Y - 1 && step + b < steps) *(global Out4*)(to + target) = results;
        target += out.pitch;
      }
    }
    return;
  }

  int columns[NEEDED];  // -1 for the constant.
  UNROLLED(j, NEEDED) {
    const int pixel = (x + j) / CHANNELS - LEFT, stand_in = near_place(pixel, in.width, border.mode);
    columns[j] = border.mode == CONSTANT && stand_in != pixel ? -1 : stand_in * CHANNELS + (x + j) % CHANNELS;
  }
  for (int step = 0; step < steps; step += BATCH) {
    float samples[BATCH][NEEDED];
    UNROLLED(b, BATCH) {
      const int y = top - UP + step + b, stand_in = near_place(y, in.height, border.mode);
      const bool stored = border.mode != CONSTANT || stand_in == y;
      global const IN* row = from + stand_in * in.pitch;
      fetch_ahead(from + x, in, top - UP, step + b, steps);
      UNROLLED(j, NEEDED) samples[b][j] = stored && columns[j] >= 0 ? (float)row[columns[j]] : border.value;
    }
    UNROLLED(b, BATCH) {
      const Out4 results = advance(&pending, samples[b], &weights);
      if (step + b >= TAPS_Y - 1 && step + b < steps) {
        if (aligned && x + 4 <= length) {
          *(global Out4*)(to + target) = results;
        } else {
          to[target] = results.x;
          if (x + 1 < length) to[target + 1] = results.y;
          if (x + 2 < length) to[target + 2] = results.z;
          if (x + 3 < length) to[target + 3] = results.w;
        }
      }
      target += out.pitch;
    }
  }
}
