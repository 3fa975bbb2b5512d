// Each group counts its part of `span` elements, in local memory if the bins are no more than LOCAL_BINS.

#include "algo/arrays/expr/input.clh"

// With 32-bit atomics, which every device has. The low word comes first.
FUNCTION void add_to_count(global ulong* count, uint more) {
  global uint* const words = (global uint*)count;
  if (atomic_add(words, more) > UINT_MAX - more) atomic_inc(words + 1);
}

// Bin b starts at edges[b], and edges[bins] is the last value that counts. `scale` gives a guess, which the
// edges correct, so that no device's rounding has a say.
FUNCTION void take(Edge value, global ulong* counts, local uint* found, global const Edge* edges, uint bins,
                   Edge low, Edge high, Scale scale) {
  if (!(value >= low && value <= high)) return;
  const Scale guess = (Scale)((Distance)value - (Distance)low) * scale;
  uint bin = guess < (Scale)(bins - 1) ? (uint)guess : bins - 1;
  while (value < edges[bin]) --bin;
  while (bin + 1 < bins && value >= edges[bin + 1]) ++bin;
  if (bins > LOCAL_BINS) {
    add_to_count(counts + bin, 1);
  } else if (GROUP == 1) {
    ++found[bin];
  } else {
    atomic_inc(found + bin);
  }
}

GROUP_KERNEL histogram(global ulong* counts, global const Edge* edges, uint bins, Scale scale, ulong count,
                       ulong span INPUT_PARAMETERS) {
  local uint found[LOCAL_BINS];
  const uint item = (uint)get_local_id(0);
  const uint local_bins = bins > LOCAL_BINS ? 0 : bins;
  for (uint bin = item; bin < local_bins; bin += GROUP) found[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const Edge low = edges[0], high = edges[bins];
  const ulong end = min((get_group_id(0) + 1) * span, count);
  ulong first = get_group_id(0) * span + item * RUN;
  for (; first + RUN <= end; first += GROUP * RUN) {
    Value values[RUN];
    input_run(values, first INPUT_ARGUMENTS);
    UNROLL for (uint k = 0; k < RUN; ++k) take(values[k], counts, found, edges, bins, low, high, scale);
  }
  for (; first < end; ++first)
    take(input_at(first INPUT_ARGUMENTS), counts, found, edges, bins, low, high, scale);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint bin = item; bin < local_bins; bin += GROUP) {
    if (found[bin] > 0) add_to_count(counts + bin, found[bin]);
  }
}
