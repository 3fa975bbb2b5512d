// One pass of a radix sort that reads and writes each key once, after Adinets and Merrill's Onesweep.
//
// A tile posts its count of each digit on a board, and adds up those of the tiles before it until it meets
// one that has posted a running total. Tiles are dealt by a counter and wait only for earlier ones, all of
// which have started: there can be no deadlock.

// clang-format off
#include "algo/arrays/sort/digits.clh"
typedef uint State;
FUNCTION State combine(State a, State b) { return a + b; }
#include "algo/common/group.clh"
// clang-format on

constexpr uint tile_size = GROUP * ITEMS;
constexpr uint warps = GROUP / 32;
static_assert(GROUP >= DIGITS);

// Values that go straight to shared memory take no registers, which leaves room for longer tiles.
constexpr bool copies_values = PAIRS && __CUDA_ARCH__ >= 800 && sizeof(Payload) >= 4;

// An entry of the board is one of these marks, or neither if it is not posted yet, and a count.
constexpr uint own_count = 1u << 30, running_total = 1u << 31, count_bits = own_count - 1;

struct Shared {
#if PAIRS
  Payload values[tile_size];
#endif
  Key keys[tile_size];
  ulong tile_to_output[DIGITS];
  uint places[warps][DIGITS];
};

// The lanes whose digit agrees in this bit. The votes are inverted by a multiply-add, since logic is the
// busiest unit.
FUNCTION uint lanes_agreeing(uint digit, uint bit, uint all_ones) {
  uint votes;
  asm volatile(
      "{ .reg .pred set; .reg .b32 masked, votes;"
      "  and.b32 masked, %1, %3;"
      "  setp.ne.u32 set, masked, 0;"
      "  vote.sync.ballot.b32 votes, set, -1;"
      "  @!set mad.lo.u32 votes, votes, %2, %2;"
      "  mov.b32 %0, votes; }"
      : "=r"(votes)
      : "r"(digit), "r"(all_ones), "r"(1u << bit));
  return votes;
}

// The match instruction would take longer the more digits differ.
FUNCTION uint lanes_with(uint digit, uint all_ones) {
  uint lanes = ~0u;
  UNROLL for (uint bit = 0; bit < DIGIT_BITS; bit += 2) {
    // The AND of three, which the compiler does not form by itself.
    asm("lop3.b32 %0, %0, %1, %2, 0x80;"
        : "+r"(lanes)
        : "r"(lanes_agreeing(digit, bit, all_ones)), "r"(lanes_agreeing(digit, bit + 1, all_ones)));
  }
  return lanes;
}

// Reads LOOK tiles at a time: one by one, the latency would let the unfinished tiles pile up.
FUNCTION uint count_before(const volatile uint* column, int tile) {
  uint total = 0;
  for (int nearest = tile - 1;; nearest -= LOOK) {
    uint entries[LOOK];
    UNROLL for (int k = 0; k < LOOK; ++k) entries[k] =
        nearest >= k ? column[(nearest - k) * DIGITS] : running_total;
    UNROLL for (int k = 0; k < LOOK; ++k) {
      while (entries[k] == 0) entries[k] = column[(nearest - k) * DIGITS];
      total += entries[k] & count_bits;
      if (entries[k] & running_total) return total;
    }
  }
}

// A warp takes ITEMS rows of 32.
FUNCTION uint first_in_tile() { return threadIdx.x / 32 * 32 * ITEMS + lane_id(); }

template <class T>
FUNCTION void read_rows(T (&own)[ITEMS], const T* tile, uint length, T padding) {
  const uint first = first_in_tile();
  if (length == tile_size) {
    UNROLL for (uint k = 0; k < ITEMS; ++k) own[k] = (tile + first)[32 * k];
  } else {
    UNROLL for (uint k = 0; k < ITEMS; ++k) own[k] = first + 32 * k < length ? tile[first + 32 * k] : padding;
  }
}

template <class T>
FUNCTION void start_copy(T* to, const T* from) {
  const uint address = static_cast<uint>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(sizeof(T)));
}

// Moves `count` keys, fewer than 2^30. `starts` says where each digit's first goes, and `ends` gets the same
// for the keys that follow these. `board` starts as zeros: a row for the counter, and one for each tile.
extern "C" __global__ void __launch_bounds__(GROUP, RESIDENT)
    move_keys(uint* board, const ulong* starts, ulong* ends, const Key* keys, Key* sorted_keys,
              const Payload* values, Payload* sorted_values, uint count, Key flip, uint shift) {
  extern __shared__ uint4 memory[];
  Shared& shared = *reinterpret_cast<Shared*>(memory);
  __shared__ State scratch[SCRATCH];
  __shared__ uint dealt;
  const uint thread = threadIdx.x;
  uint* const places = shared.places[thread / 32];

  if (thread == 0) dealt = atomicAdd(board, 1);
  UNROLL for (uint row = 0; row < DIGITS; row += 32) places[row + lane_id()] = 0;
  __syncthreads();
  const uint tile = dealt;
  const uint length = min(count - tile * tile_size, tile_size);

  // Padding sorts behind every key, and is not written.
  Key own[ITEMS];
  read_rows(own, keys + tile * tile_size, length, last_key(flip));
  UNROLL for (uint k = 0; k < ITEMS; ++k) atomicAdd(&places[digit_of(own[k], flip, shift)], 1);
#if PAIRS
  Payload own_values[ITEMS];
  values += tile * tile_size;
  if constexpr (!copies_values) read_rows(own_values, values, length, Payload{});
#endif
  __syncthreads();

  // Thread d looks after digit d. It posts the count early, and turns the warps' counts into places in the
  // tile.
  volatile uint* const column = board + DIGITS + thread;
  uint found = 0, all;
  if (thread < DIGITS) {
    UNROLL for (uint warp = 0; warp < warps; ++warp) found += shared.places[warp][thread];
    column[tile * DIGITS] = own_count | found;
  }
  const uint digit_start = group_scan(found, 0, &all, scratch);
  if (thread < DIGITS) {
    uint place = digit_start;
    UNROLL for (uint warp = 0; warp < warps; ++warp) {
      const uint in_warp = shared.places[warp][thread];
      shared.places[warp][thread] = place;
      place += in_warp;
    }
  }
  __syncthreads();

  const uint all_ones =
      __ballot_sync(~0u, count > 0);  // As a constant, the compiler would turn it back into logic.
  const uint lower_lanes = (1u << lane_id()) - 1;
  UNROLL for (uint k = 0; k < ITEMS; ++k) {
    const uint digit = digit_of(own[k], flip, shift);
    const uint lanes = lanes_with(digit, all_ones);
    const uint place = places[digit] + __popc(lanes & lower_lanes);
    __syncwarp();
    if ((lanes & ~lower_lanes << 1) == 0) places[digit] = place + 1;
    __syncwarp();
    shared.keys[place] = own[k];
#if PAIRS
    if constexpr (!copies_values) {
      shared.values[place] = own_values[k];
    } else if (first_in_tile() + 32 * k < length) {
      start_copy(&shared.values[place], values + first_in_tile() + 32 * k);
    }
#endif
  }

  if (thread < DIGITS) {
    const ulong start = starts[thread];
    const uint before = count_before(column, tile);
    column[tile * DIGITS] = running_total | (before + found);
    shared.tile_to_output[thread] = start + before - digit_start;
    if (tile == gridDim.x - 1) ends[thread] = start + before + found;
  }
  if constexpr (copies_values) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();

  const auto write = [&](uint row) {
    const Key key = shared.keys[row + thread];
    const ulong to = shared.tile_to_output[digit_of(key, flip, shift)];
    (sorted_keys + thread + to)[row] = key;
#if PAIRS
    (sorted_values + thread + to)[row] = shared.values[row + thread];
#endif
  };
  if (length == tile_size) {
    UNROLL for (uint row = 0; row < tile_size; row += GROUP) write(row);
  } else {
    for (uint row = 0; row + thread < length; row += GROUP) write(row);
  }
}
