// Maximum likelihood, minimum distance and spectral angle. A class's score is its offset plus a squared
// distance from its mean: after whitening if WHITEN, between unit vectors if ANGLE. The lowest score wins.
// Scores are floats; a pixel where rounding might have picked the winner is done again in doubles.

#define WEIGHTS (WHITEN ? BANDS * (BANDS + 1) / 2 : 0)

typedef struct __attribute__((aligned(16))) {
  float offset;
  float terms[BANDS + WEIGHTS];  // A shift for each band, then the rows of a lower triangle.
} Row;

#if BANDS <= 16
#define UP_TO_DIAGONAL(column, row) UNROLL for (int column = 0; column < BANDS; ++column) if (column <= row)
#else
#define UP_TO_DIAGONAL(column, row) for (int column = 0; column <= row; ++column)
#endif

FUNCTION floats score_of(global const Row* row, const floats x[BANDS]) {
  floats score = row->offset;
  EACH_BAND(i) {
    floats z = row->terms[i];
#if WHITEN
    UP_TO_DIAGONAL(j, i) z += row->terms[BANDS + i * (i + 1) / 2 + j] * x[j];
#else
    z += x[i];
#endif
    score += z * z;
  }
  return score;
}

#if FP64
// A row of `exact` has the offset, the mean and the triangle.
static uchar exact_class(PIXELS, ulong pixel, global const double* exact, int class_count, double reject) {
  double x[BANDS], length = 0;
  EACH_BAND(band) x[band] = *SAMPLE_AT(pixel, band);
#if CONVERT
  EACH_BAND(band) x[band] = as_model_measures((wides)x[band], conversions, band).s0;
#endif
  if (ANGLE) {
    EACH_BAND(band) length += x[band] * x[band];
    if (length == 0) return UNCLASSIFIED;
    length = sqrt(length);
    EACH_BAND(band) x[band] /= length;
  }
  double best = INFINITY;
  uchar winner = UNCLASSIFIED;
  for (int index = 0; index < class_count; ++index, exact += 1 + BANDS + WEIGHTS) {
    double distance = 0;
    EACH_BAND(i) {
#if WHITEN
      double z = 0;
      UP_TO_DIAGONAL(j, i) z += exact[1 + BANDS + i * (i + 1) / 2 + j] * (x[j] - exact[1 + j]);
#else
      const double z = x[i] - exact[1 + i];
#endif
      distance += z * z;
    }
    if (exact[0] + distance < best) {
      best = exact[0] + distance;
      winner = (uchar)(distance > reject ? UNCLASSIFIED : index);
    }
  }
  return winner;
}
typedef double Exact;
#else
typedef float Exact;
#endif

// A bound on twice the rounding error of any score up to this one.
FUNCTION floats slack_at(floats score, float4 rounding) {
  return rounding.x + rounding.y * native_sqrt(score) + rounding.z * score;
}

// The winner's posterior probability, or else how much nearer it is than the runner-up.
FUNCTION floats confidence_of(global const Row* rows, int class_count, const floats x[BANDS], floats best,
                              floats second) {
#if WHITEN
  floats odds = 0;
  ROLLED for (int index = 0; index < class_count; ++index) {
    odds += native_exp(0.5f * (best - score_of(rows + index, x)));
  }
  return 1 / odds;
#else
  return 1 - sqrt(best / second);
#endif
}

// The work-items that should share a GPU's multiprocessor, to hide their loads behind each other's
// arithmetic.
#define RESIDENT (BANDS <= 8 ? 768 : 512)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), kernwerk_min_groups(RESIDENT / GROUP))) void
classify(PIXELS, global uchar* restrict classes, global uchar* restrict confidence,
         global const void* restrict table, int class_count, global const void* restrict centre,
         float4 rounding, global const void* restrict exact, Exact reject) {
  global const Row* rows = table;
  for (int tile = 0; tile < TILES; ++tile) {
    const ulong first = first_pixel(tile);
    if (first >= count) return;
    wides values[BANDS];
    const ints missing = load_pixels(THE_PIXELS, first, values);
    floats x[BANDS];
#if ANGLE
    wides length = 0;
    EACH_BAND(band) length += values[band] * values[band];
    // Where that overflowed or underflowed, the scores become NaN.
    length = length > (WIDE)1e-30f && length < (WIDE)INFINITY ? 1 / sqrt(length) : (wides)NAN;
    EACH_BAND(band) x[band] = to_floats(values[band] * length);
#else
    EACH_BAND(band) x[band] = to_floats(values[band] - ((global const WIDE*)centre)[band]);
#endif

    floats best = INFINITY, second = INFINITY;
    ints winner = UNCLASSIFIED;
    for (int index = 0; index < class_count; ++index) {
      const floats score = score_of(rows + index, x);
      winner = score < best ? index : winner;
      second = min(second, max(best, score));
      best = min(best, score);
    }
    ints doubtful = !(second - best > slack_at(second, rounding));
    if (reject < INFINITY) {
      floats limit = INFINITY;
      ROLLED for (int index = 0; index < class_count; ++index) {
        limit = winner == index ? rows[index].offset + (float)reject : limit;
      }
      doubtful |= fabs(best - limit) <= slack_at(best, rounding);
      winner = best > limit ? UNCLASSIFIED : winner;
    }
    store_bytes(missing ? NO_DATA : winner, classes, first, count);
    if (confidence) {
      const floats share = confidence_of(rows, class_count, x, best, second);
      const ints percent = to_ints(share > 0 ? 100 * share + 0.5f : 0.f);
      store_bytes(missing ? NO_DATA : winner == UNCLASSIFIED ? 0 : percent, confidence, first, count);
    }

#if FP64
    doubtful &= ~missing;
    if (!any_lane(doubtful)) continue;
    int flags[LANES];
    store_lanes(doubtful, flags);
    uint lanes = 0;
    EACH_LANE(lane) lanes |= flags[lane] & 1 << lane;
    while (lanes != 0) {
      const uint lane = 31 - clz(lanes);
      lanes ^= 1u << lane;
      const ulong pixel = first + lane * SPACING;
      if (pixel < count) classes[pixel] = exact_class(THE_PIXELS, pixel, exact, class_count, reject);
    }
#endif
  }
}
