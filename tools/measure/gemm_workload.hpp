#pragma once

// Random products with a check of their result, for the tuner and the benchmarks.

#include <cstddef>
#include <vector>

#include "algo/gemm/problem.hpp"
#include "measure/tuner.hpp"

namespace kernwerk::gemm_parts {

struct Shape {
  std::size_t m = 0, n = 0, k = 0;
  Type type = Type::f32;
  Layout a_layout = Layout::row_major;
  Layout b_layout = Layout::row_major;

  double operations() const { return (is_complex(type) ? 8.0 : 2.0) * static_cast<double>(m * n * k); }
  std::size_t c_bytes() const { return m * n * static_cast<std::size_t>(result_bytes(type)); }
};

/// Packed operands on the host. The result is row-major.
struct Operands {
  Shape shape;
  std::vector<std::byte> a, b;
};

/// Normally distributed.
Operands random_operands(const Shape& shape);

/// Compares c * x with a * (b * x) in double, for a random x: every element counts, at the cost of reading
/// it.
class Checker {
 public:
  explicit Checker(const Operands& operands);

  /// Throws unless c is the product, to within rounding.
  void check(const std::vector<std::byte>& c, std::string_view who) const;

 private:
  Shape shape_;
  std::vector<std::complex<double>> x_, expected_;
};

/// The operands on a device, with room for the result.
struct Workload {
  Workload(const Context& context, const Operands& operands);

  /// Fills c with NaN, so that an element that is left out shows.
  void spoil(const Queue& queue) const;
  std::vector<std::byte> result(const Queue& queue) const;

  MatrixView a, b, c;
};

/// What `kernwerk tune gemm` searches on this device.
std::vector<Tunable> tunables(const Queue& queue);

}  // namespace kernwerk::gemm_parts
