#pragma once

// Matrices on the host, and the measures by which LAPACK's tests judge a solver.

#include <optional>

#include "algo/gemm/multiply.hpp"
#include "support/devices.hpp"

namespace kernwerk::solve_parts {

using detail::Method;

/// LAPACK's tests pass below this.
inline constexpr double threshold = 30;

inline constexpr detail::ElementType f32 = detail::element_type<float>, f64 = detail::element_type<double>;

struct Dense {
  Dense(std::size_t height, std::size_t width) : rows{height}, columns{width}, values(height * width) {}
  Dense(std::initializer_list<std::initializer_list<double>> lines);

  double& operator()(std::size_t i, std::size_t j) { return values[i * columns + j]; }
  double operator()(std::size_t i, std::size_t j) const { return values[i * columns + j]; }

  std::size_t rows, columns;
  std::vector<double> values;
};

/// Uniform in [-1, 1).
Dense random_dense(std::size_t rows, std::size_t columns, std::size_t seed);

/// Its singular values fall geometrically from `norm` to `norm / condition`. If symmetric, it is positive
/// definite.
Dense conditioned(std::size_t order, double condition, bool symmetric, double norm = 1);

Dense transposed(const Dense& a);
Dense product(const Dense& a, const Dense& b);

/// |a| |inverse of a| in the 1-norm, by Gauss and Jordan's method in more than double precision.
double exact_condition(const Dense& a);

/// With `outside` in the other triangle.
Dense triangle_of(const Dense& a, Triangle triangle, double outside = 0);
Dense with_diagonal(Dense a, double value);

/// The largest |b - a x| / (|a| |x| eps) of any column, in the 1-norm. Infinite if x holds NaN.
double solution_residual(const Dense& a, const Dense& x, const Dense& b, const detail::ElementType& element);

/// |l u - a| / (n |a| eps), in the 1-norm.
double factor_residual(const Dense& l, const Dense& u, const Dense& a, const detail::ElementType& element);

/// What a matrix or batch on a device holds.
std::vector<Dense> download(const Queue& queue, const MatrixView& view);

/// Matrices on a device: unaligned, with gaps between their lines, and a mark in every gap.
class Placed {
 public:
  Placed(const Queue& queue, const detail::ElementType& element, const std::vector<Dense>& batch,
         Layout layout = Layout::row_major);
  Placed(const Queue& queue, const detail::ElementType& element, const Dense& one,
         Layout layout = Layout::row_major)
      : Placed{queue, element, std::vector{one}, layout} {}

  /// What they hold now. The test fails if a mark has changed.
  std::vector<Dense> read() const;

  template <class T>
  Matrix<T> as() const {
    return Matrix<T>{view};
  }

  MatrixView view;

 private:
  Queue queue_;
  detail::Region all_;
};

}  // namespace kernwerk::solve_parts
