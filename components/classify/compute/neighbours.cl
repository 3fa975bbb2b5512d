// The K nearest samples vote. Of equally distant samples the earlier counts; a tied vote goes to the lowest
// class.

typedef struct __attribute__((aligned(16))) {
  float values[BANDS];
  int label;
} Neighbour;

#if K <= 9
#define UNROLL_NEAREST UNROLL
#else
#define UNROLL_NEAREST
#endif

kernel void classify(PIXELS, global uchar* restrict classes, global uchar* restrict confidence,
                     global const void* restrict table, int neighbour_count) {
  global const Neighbour* neighbours = table;
  for (int tile = 0; tile < TILES; ++tile) {
    const ulong first = first_pixel(tile);
    if (first >= count) return;
    wides values[BANDS];
    const ints missing = load_pixels(THE_PIXELS, first, values);
    floats x[BANDS];
    EACH_BAND(band) x[band] = to_floats(values[band]);

    floats nearest[K];
    ints labels[K];
    UNROLL_NEAREST for (int i = 0; i < K; ++i) {
      nearest[i] = INFINITY;
      labels[i] = UNCLASSIFIED;
    }
    const int candidates = any_lane(~missing) ? neighbour_count : 0;
    for (int index = 0; index < candidates; ++index) {
      floats distance = 0;
      EACH_BAND(band) {
        const floats difference = x[band] - neighbours[index].values[band];
        distance += difference * difference;
      }
      if (!any_lane(distance < nearest[K - 1])) continue;
      const int label = neighbours[index].label;
      UNROLL_NEAREST for (int i = K - 1; i > 0; --i) {
        const ints displaced = distance < nearest[i - 1], entered = distance < nearest[i];
        nearest[i] = displaced ? nearest[i - 1] : entered ? distance : nearest[i];
        labels[i] = displaced ? labels[i - 1] : entered ? label : labels[i];
      }
      labels[0] = distance < nearest[0] ? label : labels[0];
      nearest[0] = distance < nearest[0] ? distance : nearest[0];
    }

    ints winner = UNCLASSIFIED, most = 0;
    UNROLL_NEAREST for (int i = 0; i < K; ++i) {
      ints votes = 0;
      UNROLL_NEAREST for (int j = 0; j < K; ++j) votes -= labels[j] == labels[i];
      winner = votes > most || (votes == most && labels[i] < winner) ? labels[i] : winner;
      most = max(most, votes);
    }
    store_bytes(missing ? NO_DATA : winner, classes, first, count);
    if (confidence) {
      store_bytes(missing                  ? NO_DATA
                  : winner == UNCLASSIFIED ? 0
                                           : PERCENT(most, K),
                  confidence, first, count);
    }
  }
}
