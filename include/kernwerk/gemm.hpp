#pragma once

/// @file
/// Matrix products and transposition.

#include <complex>
#include <concepts>
#include <type_traits>
#include <vector>

#include <kernwerk/matrix.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

/// Which of a device's units may compute a matrix product.
enum class Arithmetic {
  fastest,  ///< Tensor cores, where they are faster and as accurate.
  plain,    ///< Multiply-adds in the result's own type.
};

/// Options of `gemm` and `gemv`.
template <class T>
struct GemmOptions {
  std::vector<Event> after;
  T alpha = 1;  ///< The factor of the matrix product.
  T beta = 0;   ///< The factor of the result's old elements. With 0, they are not read.
  Arithmetic arithmetic = Arithmetic::fastest;
};

namespace detail {

template <class T>
concept RealOrComplex = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class In, class Out>
concept GemmTypes = (RealOrComplex<Out> && std::same_as<In, Out>) ||
                    (std::same_as<Out, float> && (std::same_as<In, Half> || std::same_as<In, BFloat16>));

KERNWERK_API Event gemm(const Queue& queue, const MatrixView& a, const MatrixView& b, const MatrixView& c,
                        const GemmOptions<std::complex<double>>& options);
KERNWERK_API Event transpose(const Queue& queue, const MatrixView& from, const MatrixView& to,
                             const CommandOptions& options);

}  // namespace detail

/// Computes `c = alpha * a * b + beta * c` in float, double or their complex types; or from Half or BFloat16
/// into float. If `c` is a batch, each of `a` and `b` is a batch as long, or one matrix for all.
template <class In, class Out>
requires detail::GemmTypes<In, Out> Event gemm(const Queue& queue, const Matrix<In>& a, const Matrix<In>& b,
                                               const Matrix<Out>& c, const GemmOptions<Out>& options = {}) {
  // Named, because nvcc garbles a braced argument of this type.
  const GemmOptions<std::complex<double>> wide{options.after, options.alpha, options.beta,
                                               options.arithmetic};
  return detail::gemm(queue, view_of(a), view_of(b), view_of(c), wide);
}

/// Computes `y = alpha * a * x + beta * y`, for vectors `x` and `y`.
template <class In, class Out>
requires detail::GemmTypes<In, Out> Event gemv(const Queue& queue, const Matrix<In>& a, const Buffer<In>& x,
                                               const Buffer<Out>& y, const GemmOptions<Out>& options = {}) {
  return gemm(queue, a, matrix(x, x.size(), 1), matrix(y, y.size(), 1), options);
}

/// Sets each to(j, i) to from(i, j). The two cannot share elements.
template <class T>
requires detail::GemmTypes<T, T> || detail::GemmTypes<T, float> Event transpose(
    const Queue& queue, const Matrix<T>& from, const Matrix<T>& to, const CommandOptions& options = {}) {
  return detail::transpose(queue, view_of(from), view_of(to), options);
}

}  // namespace kernwerk
