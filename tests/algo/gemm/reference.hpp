#pragma once

#include <cstddef>
#include <vector>

namespace kernwerk::gemm_parts {

/// Products of packed row-major floats, on the host.
struct Reference {
  Reference(const std::vector<float>& a, const std::vector<float>& b, std::size_t k);

  /// The norm of the error, relative to the product's.
  double norm_error(const std::vector<float>& c) const;
  /// The largest error, relative to its element of |a||b|.
  double largest_error(const std::vector<float>& c) const;

  std::vector<double> exact, absolute;
  std::vector<float> plain;  ///< One fused multiply-add after another, in float.
};

}  // namespace kernwerk::gemm_parts
