// A scan for any device. Each group totals its part of `span` elements; the host scans the totals; each group
// then scans its part from there.

#include "algo/scan/runs.clh"

#define ITEMS (RUNS * RUN)

// The last part's total is not needed, so every tile here is whole.
GROUP_KERNEL total_parts(global Value* totals, ulong span, Value none INPUT_PARAMETERS) {
  local State scratch[SCRATCH];
  const ulong begin = get_group_id(0) * span;
  Value running = none;
  for (ulong tile = begin; tile < begin + span; tile += GROUP * ITEMS) {
    Value values[ITEMS];
    UNROLL for (uint r = 0; r < RUNS; ++r) {
      input_run(values + r * RUN, tile + get_local_id(0) * ITEMS + r * RUN INPUT_ARGUMENTS);
    }
    UNROLL for (uint k = 1; k < ITEMS; ++k) values[0] = combine(values[0], values[k]);
    running = combine(running, group_reduce(values[0], none, scratch));
  }
  if (get_local_id(0) == 0) totals[get_group_id(0)] = running;
}

// `totals` has been scanned inclusively.
GROUP_KERNEL scan_parts(global const Value* totals, ulong span, ulong count, Value none,
                        OUTPUT_PARAMETERS INPUT_PARAMETERS) {
  local State scratch[SCRATCH];
  const ulong part = get_group_id(0);
  const ulong end = min((part + 1) * span, count);
  Value earlier_parts = none;
  if (part > 0) earlier_parts = totals[part - 1];

  // Kept apart from `earlier_parts`, which would swallow small floats.
  Value earlier_tiles = none;
  for (ulong tile = part * span; tile < end; tile += GROUP * ITEMS) {
    const ulong first = tile + get_local_id(0) * ITEMS;
    const int left = elements_from(first, count);
    const bool whole = left >= ITEMS;
    Value values[ITEMS], total;
    read_runs(values, first, RUN, whole, left, none INPUT_ARGUMENTS);
    Value own = values[RUN - 1];
    UNROLL for (uint r = 1; r < RUNS; ++r) own = combine(own, values[r * RUN + RUN - 1]);
    Value earlier = combine(earlier_tiles, group_scan(own, none, &total, scratch));
    UNROLL for (int r = 0; r < RUNS; ++r) {
      write_run(values + r * RUN, combine(earlier_parts, earlier), none, first + r * RUN, whole,
                left - r * RUN, OUTPUT_ARGUMENTS INPUT_ARGUMENTS);
      earlier = combine(earlier, values[r * RUN + RUN - 1]);
    }
    earlier_tiles = combine(earlier_tiles, total);
  }
}
