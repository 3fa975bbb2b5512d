#pragma once

// What the parts of the solver share.

#include <string_view>

#include <kernwerk/solve.hpp>

#include "algo/gemm/multiply.hpp"
#include "runtime/tuning.hpp"

namespace kernwerk::solve_parts {

enum class Variant {
  serial,   ///< One work-item in a group, with wide vectors: for CPUs, and wherever groups must be small.
  grouped,  ///< For GPUs.
  hopper,   ///< As grouped, with CUDA kernels for LU's panels and for a few right-hand sides.
};

bool offers(const Device& device, Variant variant);

const TuningSpace& space_of(const detail::ElementType& type);

/// Factors are padded to a multiple of this, which is also the width of LU's panels.
inline constexpr std::size_t panel_width = 32;

/// Of right-hand sides, by one group.
inline constexpr std::size_t gathered_columns = 256;

/// How equations of one type are solved on one queue, which is in order.
struct Plan {
  /// With the best variant.
  Plan(const Queue& ordered, const detail::ElementType& type);
  Plan(const Queue& ordered, const detail::ElementType& type, Variant forced);

  Queue queue;
  detail::ElementType element;
  Variant variant;
  std::size_t lanes;         ///< Reals in a work-item's vector.
  std::size_t across, down;  ///< The usual shape of a group.
  std::size_t triangle_order =
      0;                  ///< The most rows that one launch substitutes, or factors by Cholesky's method.
  std::size_t block = 0;  ///< The most columns that are eliminated by one matrix product.
  std::size_t register_bytes = 512;  ///< Of a panel, in each thread of a cluster.

  void adopt(const Parameters& parameters);
  bool serial() const { return variant == Variant::serial; }

  /// `file` is in the folder of kernels. The type and the vectors' lanes are added to the macros.
  Kernel kernel(std::string_view file, std::string_view name,
                std::initializer_list<std::pair<std::string_view, std::size_t>> macros) const;
  Kernel row_kernel(std::string_view name) const;

  detail::Region temporary(std::size_t count) const { return detail::temporary(queue, element, count); }
  std::vector<double> read(const detail::Region& reals) const;

  /// The length of the first of the two parts into which a recursion cuts `extent`, a multiple of `leaf`.
  std::size_t first_part(std::size_t extent, std::size_t leaf) const;
};

constexpr std::size_t steps_over(std::size_t extent, std::size_t step) { return (extent + step - 1) / step; }
constexpr std::size_t round_up(std::size_t extent, std::size_t step) {
  return steps_over(extent, step) * step;
}

/// c -= a * b
inline void subtract_product(const Plan& plan, const MatrixView& a, const MatrixView& b, const MatrixView& c,
                             Triangle wanted = Triangle::both) {
  multiply(plan.queue, a, b, c, {.alpha = -1, .beta = 1, .triangle = wanted});
}

}  // namespace kernwerk::solve_parts
