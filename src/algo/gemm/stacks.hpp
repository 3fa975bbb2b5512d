#pragma once

#include "algo/gemm/multiply.hpp"

namespace kernwerk {

/// The matrices of a product, on the last two axes. The axes before those, the stack's, have the same lengths
/// in all three.
struct Stacks {
  Array a, b, c;
  bool conjugate_a = false;
  bool conjugate_b = false;
};

/// For any strides. Nothing is checked, `c` is not empty, and the queue must be in order.
void multiply_stacks(const Queue& queue, Stacks stacks, const Multiply& options);

}  // namespace kernwerk
