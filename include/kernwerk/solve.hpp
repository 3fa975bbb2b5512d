#pragma once

// Linear equations a x = b, for float and double. Each column of b is a right-hand side, and becomes its
// solution; a is left as it was. Whatever is given `a` blocks, and throws a numerical Error that names the
// pivot if there is no solution.

#include <concepts>
#include <cstdint>
#include <vector>

#include <kernwerk/matrix.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

struct TriangularOptions {
  std::vector<Event> after;
  bool unit_diagonal = false;  ///< Takes the diagonal for ones, and does not read it.
};

namespace detail {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

struct Factors {
  MatrixView matrix;  ///< Cholesky's factor is its lower triangle.
  Region rows;        ///< Empty for Cholesky.
};

KERNWERK_API void solve(const Queue& queue, const MatrixView& a, const MatrixView& b,
                        const CommandOptions& options);
KERNWERK_API void solve_triangular(const Queue& queue, const MatrixView& a, const MatrixView& b, bool upper,
                                   const TriangularOptions& options);
KERNWERK_API Factors lu(const Queue& queue, const MatrixView& a, const CommandOptions& options);
KERNWERK_API Factors cholesky(const Queue& queue, const MatrixView& a, const CommandOptions& options);
KERNWERK_API Event solve(const Queue& queue, const Factors& factors, const MatrixView& b,
                         const CommandOptions& options);

}  // namespace detail

/// By LU with partial pivoting. With batches, the systems that have a solution get it even if others throw.
template <detail::Real T>
void solve(const Queue& queue, const Matrix<T>& a, const Matrix<T>& b, const CommandOptions& options = {}) {
  detail::solve(queue, view_of(a), view_of(b), options);
}

/// Reads only the lower triangle of `a`.
template <detail::Real T>
void solve_lower(const Queue& queue, const Matrix<T>& a, const Matrix<T>& b,
                 const TriangularOptions& options = {}) {
  detail::solve_triangular(queue, view_of(a), view_of(b), false, options);
}

/// Reads only the upper triangle of `a`.
template <detail::Real T>
void solve_upper(const Queue& queue, const Matrix<T>& a, const Matrix<T>& b,
                 const TriangularOptions& options = {}) {
  detail::solve_triangular(queue, view_of(a), view_of(b), true, options);
}

/// A square matrix, its rows reordered by partial pivoting, as the product of a lower and an upper triangle.
template <detail::Real T>
class Lu {
 public:
  Lu(const Queue& queue, const Matrix<T>& a, const CommandOptions& options = {})
      : factors_{detail::lu(queue, view_of(a), options)} {}

  Event solve(const Queue& queue, const Matrix<T>& b, const CommandOptions& options = {}) const {
    return detail::solve(queue, factors_, view_of(b), options);
  }

  /// U on and above the diagonal; L, whose diagonal is ones, below it.
  Matrix<T> factors() const { return Matrix<T>{factors_.matrix}; }

  /// Row i of L U is row `rows()[i]` of the matrix.
  Buffer<std::uint32_t> rows() const { return Buffer<std::uint32_t>{factors_.rows}; }

 private:
  detail::Factors factors_;
};

/// A symmetric positive definite matrix as the product of a lower triangle and its transpose.
template <detail::Real T>
class Cholesky {
 public:
  /// Uses only the lower triangle of `a`.
  Cholesky(const Queue& queue, const Matrix<T>& a, const CommandOptions& options = {})
      : factors_{detail::cholesky(queue, view_of(a), options)} {}

  Event solve(const Queue& queue, const Matrix<T>& b, const CommandOptions& options = {}) const {
    return detail::solve(queue, factors_, view_of(b), options);
  }

  /// L, with zeros above the diagonal.
  Matrix<T> factor() const { return Matrix<T>{factors_.matrix}; }

 private:
  detail::Factors factors_;
};

}  // namespace kernwerk
