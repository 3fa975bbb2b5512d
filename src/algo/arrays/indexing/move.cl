// Gather and scatter, of elements that are WORDS of Word each. With ROWS, the arrays have axes before or
// after the indexed one, and an index moves a row of `row_words` in each block of the earlier axes.

#include "algo/arrays/expr/input.clh"

// `report`, unless it is null, gets a mark, and the position and value of one index that is not below
// `limit`.
kernel void move_by_index(global const Word* input, global Word* output, ulong limit, ulong count,
                          ulong row_words, global ulong* report INPUT_PARAMETERS) {
  const ulong words = ROWS ? row_words : WORDS;
  const ulong row = get_global_id(0) / words, word = get_global_id(0) % words;
  const ulong block = ROWS ? row / count : 0, position = row - block * count;
  const ulong chosen = input_at(position INPUT_ARGUMENTS);
  if (chosen < limit) {
    const ulong indexed = block * limit + chosen;
    output[(GATHERS ? row : indexed) * words + word] = input[(GATHERS ? indexed : row) * words + word];
  } else if (report && atomic_xchg((global uint*)report, 1) == 0) {
    report[1] = position;
    report[2] = chosen;
  }
}
