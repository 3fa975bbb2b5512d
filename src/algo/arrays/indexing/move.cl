// Gather and scatter, of elements that are WORDS of Word each.

#include "algo/arrays/expr/input.clh"

// `report`, unless it is null, gets a mark, and the position and value of one index that is not below
// `limit`.
kernel void move_by_index(global const Word* input, global Word* output, ulong limit,
                          global ulong* report INPUT_PARAMETERS) {
  const ulong position = get_global_id(0) / WORDS;
  const ulong word = get_global_id(0) % WORDS;
  const ulong chosen = input_at(position INPUT_ARGUMENTS);
  if (chosen < limit) {
    output[(GATHERS ? position : chosen) * WORDS + word] =
        input[(GATHERS ? chosen : position) * WORDS + word];
  } else if (report && atomic_xchg((global uint*)report, 1) == 0) {
    report[1] = position;
    report[2] = chosen;
  }
}
