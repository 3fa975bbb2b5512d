// Sorts lines that fit in local memory, as many in a group as it has room for. Each work-item sorts ITEMS
// neighbouring keys in registers; sorted stretches are then merged in pairs until they span their line.

#include "algo/arrays/sort/digits.clh"

#define TILE (GROUP * ITEMS)

// Only neighbours are exchanged, which keeps equal keys in order.
FUNCTION void sort_own(Key* own, uint* from) {
  UNROLL for (uint round = 0; round < ITEMS; ++round) {
    UNROLL for (uint pair = 0; pair < ITEMS / 2; ++pair) {
      const uint k = 2 * pair + round % 2;
      const Key left = own[k], right = own[k + 1];
      const uint left_from = from[k], right_from = from[k + 1];
      const bool exchanges = right < left;
      own[k] = exchanges ? right : left;
      own[k + 1] = exchanges ? left : right;
      from[k] = exchanges ? right_from : left_from;
      from[k + 1] = exchanges ? left_from : right_from;
    }
  }
}

// Finds the ITEMS keys that land at `first` and after when two stretches that meet at `middle` are merged.
FUNCTION void merge_own(Key* own, uint* from, local const Key* ranks, local const ushort* origins, uint begin,
                        uint middle, uint end, uint first) {
  // A search for how many of the keys that land before `first` come from the left.
  const uint earlier = first - begin;
  uint low = earlier - min(earlier, end - middle), high = min(earlier, middle - begin);
  while (low < high) {
    const uint guess = (low + high) / 2;
    if (ranks[begin + guess] <= ranks[middle + earlier - 1 - guess]) {
      low = guess + 1;
    } else {
      high = guess;
    }
  }

  uint left = begin + low, right = middle + earlier - low;
  Key left_rank = ranks[min(left, end - 1)], right_rank = ranks[min(right, end - 1)];
  UNROLL for (uint k = 0; k < ITEMS; ++k) {
    const bool takes_right = right < end && (left >= middle || right_rank < left_rank);
    const uint taken = takes_right ? right : left;
    own[k] = takes_right ? right_rank : left_rank;
    from[k] = origins[min(taken, end - 1)];
    const Key next = ranks[min(taken + 1, end - 1)];
    left += !takes_right;
    right += takes_right;
    left_rank = takes_right ? left_rank : next;
    right_rank = takes_right ? next : right_rank;
  }
}

FUNCTION void store_own(const Key* own, const uint* from, uint count, local Key* ranks,
                        local ushort* origins) {
  UNROLL for (uint k = 0; k < ITEMS; ++k) {
    if (k < count) {
      ranks[k] = own[k];
      origins[k] = (ushort)from[k];
    }
  }
}

// `slots` work-items share a line. ITEMS is odd, for the banks of local memory.
GROUP_KERNEL sort_lines(global Key* keys, global Payload* values, ulong lines, uint length, uint slots,
                        Key flip) {
  local Key ranks[TILE];
  local ushort origins[TILE];
  const uint item = (uint)get_local_id(0);
  const ulong first_line = get_group_id(0) * (GROUP / slots);
  const ulong start = first_line * length;
  const uint count = (uint)min((ulong)(GROUP / slots), lines - first_line) * length;

  Key own[ITEMS];
  UNROLL for (uint k = 0; k < ITEMS; ++k) own[k] = keys[start + min(k * GROUP + item, count - 1)];
  UNROLL for (uint k = 0; k < ITEMS; ++k) ranks[k * GROUP + item] = ordered(own[k], flip);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint slot = item % slots;
  const uint line_start = item / slots * length, line_end = line_start + length;
  const uint first = line_start + slot * ITEMS;
  const uint own_count = line_start < count ? min(line_end - first, (uint)ITEMS) : 0;
  uint from[ITEMS];
  UNROLL for (uint k = 0; k < ITEMS; ++k) {
    // Padding stays behind every key, and is not stored.
    own[k] = k < own_count ? ranks[first + k] : (Key) ~(Key)0;
    from[k] = first + k;
  }
  sort_own(own, from);
  store_own(own, from, own_count, ranks + first, origins + first);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint merged = 1; merged < slots; merged *= 2) {
    const uint begin = line_start + (slot & ~(2 * merged - 1)) * ITEMS;
    const uint middle = min(begin + merged * ITEMS, line_end), end = min(middle + merged * ITEMS, line_end);
    if (own_count > 0) merge_own(own, from, ranks, origins, begin, middle, end, first);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_own(own, from, own_count, ranks + first, origins + first);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  // A rank has lost a zero's sign and a NaN's bits, so the keys are read again.
#if PAIRS
  Payload own_values[ITEMS];
#endif
  UNROLL for (uint k = 0; k < ITEMS; ++k) {
    const ulong origin = start + origins[min(k * GROUP + item, count - 1)];
    own[k] = keys[origin];
#if PAIRS
    own_values[k] = values[origin];
#endif
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  UNROLL for (uint k = 0; k < ITEMS; ++k) {
    if (k * GROUP + item < count) {
      keys[start + k * GROUP + item] = own[k];
#if PAIRS
      values[start + k * GROUP + item] = own_values[k];
#endif
    }
  }
}
