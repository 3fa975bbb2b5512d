#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure/gemm_workload.hpp"
#include "measure/timing.hpp"

namespace kernwerk::gemm_parts {

/// A library with its own copy of the operands.
struct Contender {
  std::string name;
  Timed timed;
  std::function<std::vector<std::byte>()> result;
};

Contender ours(const Queue& queue, const Operands& operands, Arithmetic arithmetic);
Contender cublas(const Operands& operands);
Contender clblast(const Device& device, const Operands& operands);
Contender openblas(const Operands& operands);

/// Those of this build that can compute the product on the device.
std::vector<Contender> peers(const Device& device, const Operands& operands);

/// Prints the errors of float products against float64, beside the first peer's.
void compare_accuracy(const Queue& queue);

/// Prints the speed of several rows of tuning data for each kernel in which warps use tensor cores.
void compare_candidates(const Queue& queue);

inline std::size_t a_stride(const Shape& shape) {
  return shape.a_layout == Layout::row_major ? shape.k : shape.m;
}
inline std::size_t b_stride(const Shape& shape) {
  return shape.b_layout == Layout::row_major ? shape.n : shape.k;
}

}  // namespace kernwerk::gemm_parts
