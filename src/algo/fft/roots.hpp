#pragma once

// The host's share of the arithmetic, in more digits than any device has.

#include <complex>
#include <cstdint>
#include <vector>

namespace kernwerk::fft_parts {

using Exact = std::complex<long double>;

/// exp(-2 pi i k / n), exact on the axes.
Exact root(std::uint64_t k, std::uint64_t n);

/// The same, faster for many k: each is a product from two tables of about sqrt(n) entries.
class Roots {
 public:
  explicit Roots(std::uint64_t n);
  Exact operator()(std::uint64_t k) const;

 private:
  std::uint64_t n_;
  int shift_;
  std::vector<Exact> low_, high_;
};

/// The forward transform. Its time grows with the sum of the length's prime factors.
std::vector<Exact> host_transform(std::vector<Exact> values);

/// In ascending order.
std::vector<std::size_t> prime_factors(std::size_t n);

}  // namespace kernwerk::fft_parts
