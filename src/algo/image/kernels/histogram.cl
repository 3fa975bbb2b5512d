// Counts one channel's samples in BINS bins. The groups take turns at the rows.
#include "algo/image/kernels/pixels.clh"

#define BATCH 8

// Runs a statement for each finite `sample` of this work-item. Reading in batches keeps the memory busy.
#define FOR_EACH_SAMPLE(statement)                                                                        \
  for (long r = get_group_id(0); r < (long)in.height * in.depth; r += get_num_groups(0)) {                \
    global const IN* row = from + row_start(in, (int)(r % in.height), (int)(r / in.height));              \
    const int items = get_local_size(0);                                                                  \
    for (int x = get_local_id(0); x < in.width; x += BATCH * items) {                                     \
      IN batch[BATCH];                                                                                    \
      _Pragma("unroll") for (int b = 0; b < BATCH; ++b) batch[b] = row[min(x + b * items, in.width - 1)]; \
      _Pragma("unroll") for (int b = 0; b < BATCH; ++b) {                                                 \
        const IN sample = batch[b];                                                                       \
        if (x + b * items < in.width && IS_FINITE(sample)) statement;                                     \
      }                                                                                                   \
    }                                                                                                     \
  }

#ifdef HIGHEST
#define IS_FINITE(sample) true
#else
#define IS_FINITE(sample) isfinite(sample)
#endif

#if LOCAL_BINS && ALONE
#define INCREMENT(p) ++*(p)
#else
#define INCREMENT(p) atomic_inc(p)
#endif

// Widens `range`, two ORDERED keys, to the finite samples.
kernel void find_range(global const IN* restrict from, Shape in, global int* range) {
  float low = INFINITY, high = -INFINITY;
  FOR_EACH_SAMPLE((low = fmin(low, (float)sample), high = fmax(high, (float)sample)));
  const int low_key = ORDERED(as_int(low)), high_key = ORDERED(as_int(high));
  atomic_min(range, low_key);
  atomic_max(range + 1, high_key);
}

// Each integer has a bin. A float's is guessed, and then settled by the BINS + 1 `edges`.
int bin_of(IN sample, float low, float scale, global const float* edges) {
#ifdef HIGHEST
  return sample - LOWEST;
#else
  int bin = (int)clamp((0.5f * sample - 0.5f * low) * scale, 0.0f, BINS - 1.0f);
  while (bin > 0 && sample <= edges[bin]) --bin;
  while (bin < BINS - 1 && sample > edges[bin + 1]) ++bin;
  return bin;
#endif
}

// With LOCAL_BINS a group counts by itself first; if it is one work-item (ALONE), without atomics.
kernel void count(global const IN* restrict from, Shape in, global uint* counts, float low, float scale,
                  global const float* restrict edges) {
#if LOCAL_BINS
  local uint own[BINS];
  for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) own[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  global uint* own = counts;
#endif
  FOR_EACH_SAMPLE(INCREMENT(own + bin_of(sample, low, scale, edges)));
#if LOCAL_BINS
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) {
    if (own[i] != 0) atomic_add(counts + i, own[i]);
  }
#endif
}
