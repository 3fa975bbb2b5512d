#include <fmt/core.h>

#include <numbers>

#include <kernwerk/fft.hpp>

#include "checks.hpp"

namespace kernwerk::selftest {
namespace {

using Signal = std::vector<std::complex<double>>;

/// The definition's sum, taken apart by the length's least factor.
Signal spectrum_of(const Signal& x) {
  const std::size_t n = x.size();
  if (n == 1) return x;
  std::size_t factor = 2;
  while (n % factor != 0) ++factor;
  Signal sums(n);
  for (std::size_t phase = 0; phase < factor; ++phase) {
    const Signal part =
        spectrum_of(tabulated(n / factor, [&](std::size_t i) { return x[i * factor + phase]; }));
    for (std::size_t k = 0; k < n; ++k) {
      const double turns = static_cast<double>(phase * k % n) / static_cast<double>(n);
      sums[k] += part[k % part.size()] * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
  }
  return sums;
}

/// Transforms each line of `length` elements that lie `stride` apart.
void transform_lines(Signal& values, std::size_t length, std::size_t stride) {
  for (std::size_t line = 0; line < values.size() / length; ++line) {
    const std::size_t first = line / stride * stride * length + line % stride;
    const Signal spectrum =
        spectrum_of(tabulated(length, [&](std::size_t i) { return values[first + i * stride]; }));
    for (std::size_t i = 0; i < length; ++i) values[first + i * stride] = spectrum[i];
  }
}

/// With one row, it is one-dimensional.
template <class Real, class Sample = std::complex<Real>>
void check_transform(const Trial& t, std::size_t rows, std::size_t columns) {
  constexpr bool is_real = std::same_as<Sample, Real>;
  const std::size_t batch = rows * columns > 10'000 ? 1 : 3, count = batch * rows * columns;
  const Reals parts = noise(is_real ? count : 2 * count, 1);
  Signal whole = tabulated(count, [&](std::size_t i) {
    return is_real ? std::complex{parts[i]} : std::complex{parts[2 * i], parts[2 * i + 1]};
  });
  transform_lines(whole, columns, 1);
  transform_lines(whole, rows, columns);
  const std::size_t kept = is_real ? columns / 2 + 1 : columns;
  const Reals expected = reals_of(
      tabulated(batch * rows * kept, [&](std::size_t i) { return whole[i / kept * columns + i % kept]; }));

  using Plan = std::conditional_t<is_real, RealFft<Real>, Fft<Real>>;
  const Plan plan{
      t.context, rows == 1 ? std::vector<Size>{columns} : std::vector<Size>{rows, columns}, {.batch = batch}};
  const std::string size = rows == 1 ? std::to_string(columns) : fmt::format("{} x {}", rows, columns);
  const Buffer<std::complex<Real>> spectrum{t.context, plan.spectrum_size()};
  plan.forward(t.queue, t.upload<Real>(parts).template as<Sample>(), spectrum);
  t.near("a transform of " + size, spectrum, expected, roundings<Real>(32));
  const Buffer<Sample> samples{t.context, count};
  plan.inverse(t.queue, t.upload<Real>(expected).template as<std::complex<Real>>(), samples);
  t.near("an inverse of " + size, samples, parts, roundings<Real>(32));
}

void complex_transforms(const Trial& t) {
  check_transform<float>(t, 1, 3 * 5 * 7 * 9);
  check_transform<float>(t, 1, 1 << 15);
}

void transforms_of_doubles(const Trial& t) {
  t.needs_float64();
  check_transform<double>(t, 1, 4 * 3 * 5 * 7);
}

void convolutions(const Trial& t) {
  constexpr std::size_t samples = 5003, cut = 1031;
  const Reals signal = noise(samples, 1), taps = noise(131, 2);
  Reals expected(samples + taps.size() - 1);
  for (std::size_t i = 0; i < samples; ++i) {
    for (std::size_t j = 0; j < taps.size(); ++j) expected[i + j] += signal[i] * taps[j];
  }
  const Buffer<float> in = t.upload<float>(signal), out{t.context, expected.size()};
  Convolution<float>{t.context, converted<float>(taps), samples}.apply(t.queue, in, out);
  t.near("a convolution", out, expected, roundings<float>(32));

  const OverlapSave<float> filter{t.context, converted<float>(taps)};
  for (const Buffer<float>& block : {in.view(0, cut), in.view(cut, samples - cut)})
    filter.process(t.queue, block, block);
  expected.resize(samples);
  t.near("a stream in two blocks", in, expected, roundings<float>(32));
}

}  // namespace

Checks fft_checks() {
  return {{"fft.complex", complex_transforms},
          {"fft.prime", [](const Trial& t) { check_transform<float>(t, 1, 257); }},
          {"fft.real", [](const Trial& t) { check_transform<float, float>(t, 1, 750); }},
          {"fft.2d", [](const Trial& t) { check_transform<float>(t, 35, 81); }},
          {"fft.double", transforms_of_doubles},
          {"fft.convolution", convolutions}};
}

}  // namespace kernwerk::selftest
