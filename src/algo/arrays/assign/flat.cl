// For arrays that are all contiguous, in one order.

#include "algo/arrays/expr/input.clh"

kernel void assign(global Value* output, ulong count INPUT_PARAMETERS) {
  const ulong first = get_global_id(0) * RUN;
#if RUN == 1
  // Without a branch, a CPU's compiler vectorises across the work-items.
  output[first] = input_at(first INPUT_ARGUMENTS);
#else
  if (first + RUN <= count) {
    Value values[RUN];
    input_run(values, first INPUT_ARGUMENTS);
    store_run(output + first, values);
  } else {
    _Pragma("unroll 1") for (ulong i = first; i < count; ++i) output[i] = input_at(i INPUT_ARGUMENTS);
  }
#endif
}
