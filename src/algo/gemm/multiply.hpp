#pragma once

// Matrix products and copies for other algorithms. Nothing is checked, and the queue must be in order.

#include <complex>

#include <kernwerk/gemm.hpp>

namespace kernwerk {

using detail::MatrixView;

/// The elements of a result that are wanted, its diagonal included. The others stay as they are.
enum class Triangle { both, lower, upper };

struct Multiply {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Triangle triangle = Triangle::both;
  Arithmetic arithmetic = Arithmetic::fastest;
};

/// c = alpha * a * b + beta * c. They may be blocks of one buffer, if `c` shares no element with the others.
/// It is exported for the tests, which also try what gemm() cannot ask for.
KERNWERK_API void multiply(const Queue& queue, const MatrixView& a, const MatrixView& b, const MatrixView& c,
                           const Multiply& options = {});

/// Between matrices, or batches, of one shape and any layouts.
void copy_matrix(const Queue& queue, const MatrixView& from, const MatrixView& to);

}  // namespace kernwerk
