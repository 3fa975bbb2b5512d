// One pass of a radix sort on a CPU: each work-item counts, and later moves, its part of `span` keys.

#include "algo/arrays/sort/digits.clh"
#include "algo/arrays/sort/parts.clh"

GROUP_KERNEL count_digits(global ulong* counts, global const Key* keys, ulong line_length, uint parts,
                          ulong span, Key flip, uint shift) {
  const Part part = own_part(line_length, parts, span);
  // Two sets, so that a run of equal digits is not one chain of dependent stores.
  uint found[2][DIGITS] = {{0}};
  for (ulong i = part.begin; i < part.end; ++i) ++found[i % 2][digit_of(keys[i], flip, shift)];
  for (uint digit = 0; digit < DIGITS; ++digit)
    counts[part.counter + (ulong)digit * parts] = found[0][digit] + found[1][digit];
}

// Keys wait in a buffer for each digit. Written one by one, places a power of two apart would evict each
// other.
#define WAITING 32

GROUP_KERNEL move_keys(global const ulong* starts, global const Key* keys, global Key* sorted_keys,
                       global const Payload* values, global Payload* sorted_values, ulong line_length,
                       uint parts, ulong span, Key flip, uint shift) {
  const Part part = own_part(line_length, parts, span);
  ulong next[DIGITS];
  uint filled[DIGITS];
  Key waiting_keys[DIGITS][WAITING];
#if PAIRS
  Payload waiting_values[DIGITS][WAITING];
#endif
  for (uint digit = 0; digit < DIGITS; ++digit) {
    next[digit] = starts[part.counter + (ulong)digit * parts];
    filled[digit] = 0;
  }

#if PAIRS
#define FLUSH_VALUES(digit, length) \
  for (uint k = 0; k < length; ++k) sorted_values[next[digit] + k] = waiting_values[digit][k];
#else
#define FLUSH_VALUES(digit, length)
#endif
#define FLUSH(digit, length)                                                               \
  for (uint k = 0; k < length; ++k) sorted_keys[next[digit] + k] = waiting_keys[digit][k]; \
  FLUSH_VALUES(digit, length)

  for (ulong i = part.begin; i < part.end; ++i) {
    const Key key = keys[i];
    const uint digit = digit_of(key, flip, shift);
    const uint slot = filled[digit];
    filled[digit] = (slot + 1) % WAITING;
    waiting_keys[digit][slot] = key;
#if PAIRS
    waiting_values[digit][slot] = values[i];
#endif
    if (slot == WAITING - 1) {
      FLUSH(digit, WAITING)
      next[digit] += WAITING;
    }
  }
  for (uint digit = 0; digit < DIGITS; ++digit) {
    FLUSH(digit, filled[digit])
  }
}
