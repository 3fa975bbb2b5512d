// A scan that reads and writes each element once. It is for CUDA alone, where a group that has started keeps
// running.
//
// Tiles post their totals on a board, as the leaves of a tree with 32 children to a node; the last tile below
// a node posts the node's total. What lies before a tile is then the earlier siblings of its ancestors, at
// most 31 a level. The tree is fixed, so floats give the same bits in every run. Tiles are dealt by a counter
// and wait only for earlier ones, all of which have started: there can be no deadlock.

// The carries are the warp's in its tile, and one for each level of that tree.
#define DEPTH (1 + LEVELS)
#include "algo/arrays/scan/runs.clh"

#define TILE (GROUP * RUNS * RUN)
#define PARKED ((RUNS + 1) / 2 * RUN)

// Each word of a total is posted in one store together with its mark, so no fence is needed.
#define POSTED (1UL << 32)

FUNCTION void post(volatile global ulong* slot, State total) {
  const StateWords posted = {total};
  UNROLL for (uint w = 0; w < STATE_WORDS; ++w) slot[w] = POSTED | posted.words[w];
}

// Scans a row of one run from each lane, which follows `earlier`. Returns the last result.
FUNCTION Value scan_row(Value* run, Value earlier, Value none) {
#if ROUNDS
  // Sklansky's scan: the second half of each ever larger block takes in the total of the first.
  UNROLL for (uint width = 1; width < 32; width *= 2) {
    const Value first_half = from_lane(run[RUN - 1], (lane_id() & ~width) | (width - 1));
    if (lane_id() & width) carry_into_run(first_half, run);
  }
  const Value total = from_lane(run[RUN - 1], 31);
  carry_into_run(earlier, run);
#else
  Value total;
  carry_into_run(combine(earlier, warp_scan(run[RUN - 1], none, &total)), run);
#endif
  return combine(earlier, total);
}

// Of the first 31 lanes.
FUNCTION State sum_of_siblings(State own, State none) {
  State sum = none;
#if ROUNDS
  UNROLL for (uint lane = 0; lane < 31; ++lane) sum = combine(sum, from_lane(own, lane));
#else
  warp_scan(own, none, &sum);
#endif
  return sum;
}

// Called by one warp, which finds the tile's carries. The board has each level's nodes in turn.
FUNCTION void look_back(volatile global ulong* board, uint tile, uint tiles, State total, State none,
                        local State* carries) {
  if (lane_id() == 0) post(board + tile * STATE_WORDS, total);

  // A first look at every level, so that their latencies overlap.
  ulong seen[LEVELS][STATE_WORDS];
  uint level_start[LEVELS + 1] = {0};
  UNROLL for (uint level = 0; level < LEVELS; ++level) {
    const uint node = tile >> 5 * level;
    level_start[level + 1] = level_start[level] + (tiles >> 5 * level);
    UNROLL for (uint w = 0; w < STATE_WORDS; ++w) {
      seen[level][w] = 0;
      if (lane_id() < node % 32)
        seen[level][w] = board[(level_start[level] + node / 32 * 32 + lane_id()) * STATE_WORDS + w];
    }
  }

  bool is_last_child = true;
  UNROLL for (uint level = 0; level < LEVELS; ++level) {
    const uint node = tile >> 5 * level;
    if (node == 0) break;
    StateWords sibling = {none};
    if (lane_id() < node % 32) {
      UNROLL for (uint w = 0; w < STATE_WORDS; ++w) {
        ulong word = seen[level][w];
        while (word < POSTED)
          word = board[(level_start[level] + node / 32 * 32 + lane_id()) * STATE_WORDS + w];
        sibling.words[w] = (uint)word;
      }
    }
    const State carry = sum_of_siblings(sibling.state, none);
    total = combine(carry, total);
    is_last_child = is_last_child && node % 32 == 31;
    if (lane_id() == 0) {
      if (is_last_child) post(board + (level_start[level + 1] + node / 32) * STATE_WORDS, total);
      carries[level] = carry;
    }
  }
}

#if RESIDENT
#define SCAN_KERNEL __attribute__((kernwerk_min_groups(RESIDENT))) GROUP_KERNEL
#else
#define SCAN_KERNEL GROUP_KERNEL
#endif

// `board` starts as zeros, with the counter in front. A lone tile has none.
SCAN_KERNEL scan_tiles(volatile global ulong* board, uint tiles, ulong count, Value none,
                       OUTPUT_PARAMETERS INPUT_PARAMETERS) {
  local State scratch[SCRATCH];
  local State tile_carries[LEVELS];
  local uint dealt;
  local Value parked[PARKED][GROUP];
  const uint item = (uint)get_local_id(0);
  if (item < LEVELS) tile_carries[item] = none;
  if (item == 0) dealt = tiles > 1 ? atomic_inc((volatile global uint*)board) : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint tile = dealt;
  const bool whole = (tile + 1UL) * TILE <= count;

  // A warp takes RUNS rows of 32 runs.
  const ulong first = (ulong)tile * TILE + (item / 32 * RUNS * 32 + lane_id()) * RUN;
  const int left = elements_from(first, count);
  Value values[RUNS * RUN];
  read_runs(values, first, 32 * RUN, whole, left, none INPUT_ARGUMENTS);
  Value warp_total = none;
  UNROLL for (uint r = 0; r < RUNS; ++r) warp_total = scan_row(values + r * RUN, warp_total, none);
  Value total;
  const Value warp_start = earlier_warps(warp_total, none, &total, scratch);

  // The more tiles fit on the device while they wait, the faster it goes. This frees the registers that
  // looking back takes.
  UNROLL for (uint k = 0; k < PARKED; ++k) parked[k][item] = values[k];
  if (item < 32 && tiles > 1) look_back(board + BOARD_HEADER, tile, tiles, total, none, tile_carries);
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (uint k = 0; k < PARKED; ++k) values[k] = parked[k][item];
  Value carries[CARRIES];
  set_carry(carries, 0, warp_start);
  UNROLL for (uint level = 0; level < LEVELS; ++level) set_carry(carries, 1 + level, tile_carries[level]);
  Value row_start = none;
  UNROLL for (int r = 0; r < RUNS; ++r) {
    const Value below = from_lane_below(values[r * RUN + RUN - 1], 1);
    write_run(values + r * RUN, carries, lane_id() == 0 ? row_start : below, first + r * 32 * RUN, whole,
              left - r * 32 * RUN, OUTPUT_ARGUMENTS INPUT_ARGUMENTS);
    row_start = from_lane(values[r * RUN + RUN - 1], 31);
  }
}
