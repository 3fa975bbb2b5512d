#pragma once

// Products of small whole numbers, which every type and every order of summation computes exactly.

#include <optional>

#include "algo/gemm/problem.hpp"
#include "support/devices.hpp"

namespace kernwerk::gemm_parts {

struct Case {
  std::size_t m = 1, n = 1, k = 1;
  Type type = Type::f32;
  unsigned column_major = 0;  ///< Bits 0, 1 and 2 stand for a, b and c.
  unsigned conjugated = 0;    ///< Likewise.
  unsigned single = 0;        ///< Likewise: one matrix serves the whole batch.
  std::size_t count = 1;
  std::size_t margin = 0;  ///< Elements before the matrix, and after each of its lines.
  Multiply options{.alpha = 2, .beta = -3};

  std::optional<Variant> variant;
  std::size_t slices = 1;
  std::size_t workspace_bytes = Constraints{}.workspace_bytes;
};

inline std::string name_of(Variant variant) {
  return std::string{variant_names[static_cast<std::size_t>(variant)]};
}

/// Compares all of c's buffer with the reference. NaN surrounds the operands, and fills c if beta is 0.
testing::AssertionResult is_exact(const Queue& queue, const Case& product);

}  // namespace kernwerk::gemm_parts
