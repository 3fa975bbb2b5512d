#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define KW_OPERATION(name, value)                              \
  template <class T>                                           \
  struct name {                                                \
    KW_FUNCTION T operator()(T a, T b) const { return value; } \
  };
KW_OPERATION(plus, a + b)
KW_OPERATION(less, b < a ? b : a)
KW_OPERATION(greater, a < b ? b : a)
KW_OPERATION(bit_and, (a & b))
KW_OPERATION(bit_or, a | b)
KW_OPERATION(bit_xor, a ^ b)

template <unsigned Size, class Parent, class T, class Combine>
KW_FUNCTION T reduce(const thread_block_tile<Size, Parent>& tile, T value, Combine combine) {
  for (unsigned distance = Size / 2; distance > 0; distance /= 2)
    value = combine(value, tile.shfl_xor(value, distance));
  return value;
}

}  // namespace cooperative_groups
