#include "algo/fft/roots.hpp"

#include <bit>
#include <numbers>

namespace kernwerk::fft_parts {
namespace {

/// Without the care for infinities that makes the operator slow.
Exact times(const Exact& a, const Exact& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

Exact root(std::uint64_t k, std::uint64_t n) {
  const std::uint64_t quarters = k % n * 4;
  const long double angle = std::numbers::pi_v<long double> / 2 * static_cast<long double>(quarters % n) /
                            static_cast<long double>(n);
  Exact value{std::cos(angle), -std::sin(angle)};
  for (std::uint64_t turn = 0; turn < quarters / n; ++turn) value = {value.imag(), -value.real()};
  return value;
}

Roots::Roots(std::uint64_t n) : n_{n}, shift_{static_cast<int>(std::bit_width(n) / 2)} {
  for (std::uint64_t k = 0; k >> shift_ == 0; ++k) low_.push_back(root(k, n));
  for (std::uint64_t k = 0; k < n; k += low_.size()) high_.push_back(root(k, n));
}

Exact Roots::operator()(std::uint64_t k) const {
  k %= n_;
  return times(high_[k >> shift_], low_[k & (low_.size() - 1)]);
}

std::vector<Exact> host_transform(std::vector<Exact> values) {
  const std::size_t n = values.size();
  const Roots roots{n};
  std::vector<Exact> next(n);
  std::size_t done = 1;
  for (const std::size_t radix : prime_factors(n)) {
    const std::size_t parts = n / radix;
    for (std::size_t k = 0; k < done * radix; ++k) {
      const Exact twiddle = roots(k * (parts / done));
      for (std::size_t from = k % done, to = k; from < parts; from += done, to += done * radix) {
        Exact sum = values[from + (radix - 1) * parts];
        for (std::size_t q = radix - 1; q-- > 0;) sum = times(sum, twiddle) + values[from + q * parts];
        next[to] = sum;
      }
    }
    values.swap(next);
    done *= radix;
  }
  return values;
}

std::vector<std::size_t> prime_factors(std::size_t n) {
  std::vector<std::size_t> factors;
  for (std::size_t factor = 2; factor * factor <= n; ++factor) {
    for (; n % factor == 0; n /= factor) factors.push_back(factor);
  }
  if (n > 1) factors.push_back(n);
  return factors;
}

}  // namespace kernwerk::fft_parts
