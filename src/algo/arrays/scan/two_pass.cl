// A scan for any device. Each group totals its part of `span` elements; one group scans the totals; each
// group then scans its part from there.
//
// The carries are a work-item's in its segment, the segment's in its tile, the tile's in its part, the
// part's in its block of `width` parts, and the block's. A group of one work-item lacks the first two.

#if SUB_GROUPS && ROUNDS
// A sub-group's lanes form a tree, so their carries go straight into the values.
#define LANES_CARRY_AT_ONCE
#define DEPTH 4
#else
#define DEPTH (GROUP == 1 ? 3 : 5)
#endif
#include "algo/arrays/scan/runs.clh"

#define ITEMS (RUNS * RUN)

// Reads a work-item's elements, and replaces them by their inclusive scan.
FUNCTION void read_items(Value* values, ulong first, int left, Value none INPUT_PARAMETERS) {
  read_runs(values, first, RUN, left >= ITEMS, left, none INPUT_ARGUMENTS);
  UNROLL for (uint r = 1; r < RUNS; ++r) carry_into_run(values[r * RUN - 1], values + r * RUN);
}

// The last part's total is not needed, so every tile here is whole.
GROUP_KERNEL total_parts(global Value* totals, ulong span, Value none INPUT_PARAMETERS) {
  local State scratch[SCRATCH];
  const ulong begin = get_group_id(0) * span;
  Value running = none;
  for (ulong tile = begin; tile < begin + span; tile += GROUP * ITEMS) {
    Value values[ITEMS];
    read_items(values, tile + get_local_id(0) * ITEMS, ITEMS, none INPUT_ARGUMENTS);
    running = combine(running, group_reduce(values[ITEMS - 1], none, scratch));
  }
  if (get_local_id(0) == 0) totals[get_group_id(0)] = running;
}

// Inclusively and in place. Returns the last result.
FUNCTION Value scan_in_turn(global Value* values, uint count, Value none) {
  Value running = none;
  for (uint first = 0; first < count; first += 8) {
    // Loads that do not wait for the stores between them.
    Value batch[8];
    UNROLL for (uint k = 0; k < 8; ++k) batch[k] = values[min(first + k, count - 1)];
    UNROLL for (uint k = 0; k < 8; ++k) {
      if (first + k < count) values[first + k] = running = combine(running, batch[k]);
    }
  }
  return running;
}

// Scans each block of the `count` totals, and then the totals of the blocks.
GROUP_KERNEL scan_totals(global Value* totals, global Value* blocks, uint count, uint width, Value none) {
  for (uint block = (uint)get_local_id(0); block * width < count; block += GROUP)
    blocks[block] = scan_in_turn(totals + block * width, min(width, count - block * width), none);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) scan_in_turn(blocks, count / width, none);
}

GROUP_KERNEL scan_parts(global const Value* totals, global const Value* blocks, uint width, ulong span,
                        ulong count, Value none, OUTPUT_PARAMETERS INPUT_PARAMETERS) {
  local State scratch[SCRATCH];
  const uint part = (uint)get_group_id(0);
  const ulong end = min((part + 1) * span, count);
  Value earlier_tiles = none, earlier_parts = none, earlier_blocks = none;
  if (part % width > 0) earlier_parts = totals[part - 1];
  if (part >= width) earlier_blocks = blocks[part / width - 1];

  for (ulong tile = part * span; tile < end; tile += GROUP * ITEMS) {
    const ulong first = tile + get_local_id(0) * ITEMS;
    const int left = elements_from(first, count);
    Value values[ITEMS], carries[CARRIES];
    read_items(values, first, left, none INPUT_ARGUMENTS);
    Value total = values[ITEMS - 1], previous = none;
#ifdef LANES_CARRY_AT_ONCE
    set_carry(carries, 0, continue_scans(values, ITEMS, none, &previous, &total, scratch));
#elif GROUP > 1
    Value earlier_items;
    const Value segment_start = scan_segments(values[ITEMS - 1], none, &earlier_items, &total, scratch);
    set_carry(carries, 0, earlier_items);
    set_carry(carries, 1, segment_start);
#endif
    set_carry(carries, DEPTH - 3, earlier_tiles);
    set_carry(carries, DEPTH - 2, earlier_parts);
    set_carry(carries, DEPTH - 1, earlier_blocks);
    UNROLL for (int r = 0; r < RUNS; ++r) {
      write_run(values + r * RUN, carries, previous, first + r * RUN, left >= ITEMS, left - r * RUN,
                OUTPUT_ARGUMENTS INPUT_ARGUMENTS);
      previous = values[r * RUN + RUN - 1];
    }
    earlier_tiles = combine(earlier_tiles, total);
  }
}
