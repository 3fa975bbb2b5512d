// One pass of a radix sort on any device: each group counts, and later moves, its part of `span` keys. A tile
// is sorted in local memory first, so that neighbouring work-items write neighbouring keys.

// clang-format off
#include "algo/arrays/sort/digits.clh"
#include "algo/arrays/sort/parts.clh"
typedef uint State;
#define ADDS_INTEGERS
FUNCTION State combine(State a, State b) { return a + b; }
#include "algo/common/group.clh"
// clang-format on

#define TILE (GROUP * ITEMS)

GROUP_KERNEL count_digits(global ulong* counts, global const Key* keys, ulong line_length, uint parts,
                          ulong span, Key flip, uint shift) {
  local uint found[DIGITS][GROUP + 1];
  const uint item = (uint)get_local_id(0);
  const Part part = own_part(line_length, parts, span);
  for (uint digit = 0; digit < DIGITS; ++digit) found[digit][item] = 0;
  ulong i = part.begin + item;
  for (; i + (ITEMS - 1) * GROUP < part.end; i += TILE) {
    Key own[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; ++k) own[k] = keys[i + k * GROUP];
    UNROLL for (uint k = 0; k < ITEMS; ++k) found[digit_of(own[k], flip, shift)][item] += 1;
  }
  for (; i < part.end; i += GROUP) ++found[digit_of(keys[i], flip, shift)][item];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint digit = item; digit < DIGITS; digit += GROUP) {
    uint total = 0;
    for (uint other = 0; other < GROUP; ++other) total += found[digit][other];
    counts[part.counter + (ulong)digit * parts] = total;
  }
}

// Every work-item has a counter for each digit. The gaps spread a work-item's DIGITS neighbouring ones over
// the banks.
#define COUNTER(n) counters[(n) + (n) / 32 * 2]

GROUP_KERNEL move_keys(global const ulong* starts, global const Key* keys, global Key* sorted_keys,
                       global const Payload* values, global Payload* sorted_values, ulong line_length,
                       uint parts, ulong span, Key flip, uint shift) {
  local Key staged[TILE];
  local ushort counters[DIGITS * GROUP + DIGITS * GROUP / 16];
  local ulong next[DIGITS], tile_to_output[DIGITS];
  local State scratch[SCRATCH];
#if PAIRS
  local ushort origins[TILE];
#endif
  const uint item = (uint)get_local_id(0);
  const Part part = own_part(line_length, parts, span);
  for (uint digit = item; digit < DIGITS; digit += GROUP)
    next[digit] = starts[part.counter + (ulong)digit * parts];

  for (ulong tile = part.begin; tile < part.end; tile += TILE) {
    // Padding sorts behind every key, and is not written.
    const uint length = (uint)min((ulong)TILE, part.end - tile);
    Key own[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; ++k) {
      own[k] = k * GROUP + item < length ? keys[tile + k * GROUP + item] : last_key(flip);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < ITEMS; ++k) staged[k * GROUP + item] = own[k];
    for (uint digit = 0; digit < DIGITS; ++digit) COUNTER(digit * GROUP + item) = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint ranks[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; ++k) {
      own[k] = staged[item * ITEMS + k];
      const uint counter = digit_of(own[k], flip, shift) * GROUP + item;
      ranks[k] = COUNTER(counter)++;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Scanned by digit and then by work-item, the counters become places in the tile.
    uint share = 0, total;
    for (uint n = item * DIGITS; n < (item + 1) * DIGITS; ++n) share += COUNTER(n);
    uint place = group_scan(share, 0, &total, scratch);
    for (uint n = item * DIGITS; n < (item + 1) * DIGITS; ++n) {
      const uint found = COUNTER(n);
      COUNTER(n) = (ushort)place;
      place += found;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (uint k = 0; k < ITEMS; ++k) {
      const uint counter = digit_of(own[k], flip, shift) * GROUP + item;
      const uint to = COUNTER(counter) + ranks[k];
      staged[to] = own[k];
#if PAIRS
      origins[to] = (ushort)(item * ITEMS + k);
#endif
    }
    for (uint digit = item; digit < DIGITS; digit += GROUP) {
      tile_to_output[digit] = next[digit] - COUNTER(digit * GROUP);
      next[digit] = tile_to_output[digit] + (digit + 1 < DIGITS ? COUNTER((digit + 1) * GROUP) : TILE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (uint k = 0; k < ITEMS; ++k) {
      const uint from = k * GROUP + item;
      if (from < length) {
        const Key key = staged[from];
        const ulong to = tile_to_output[digit_of(key, flip, shift)] + from;
        sorted_keys[to] = key;
#if PAIRS
        sorted_values[to] = values[tile + origins[from]];
#endif
      }
    }
  }
}
