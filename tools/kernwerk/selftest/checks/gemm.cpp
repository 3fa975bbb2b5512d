#include <fmt/core.h>

#include <bit>

#include <kernwerk/gemm.hpp>

#include "checks.hpp"

namespace kernwerk::selftest {
namespace {

using Complex = std::complex<double>;

/// A prime. The rows of A repeat with this period, so the host can afford every element of a large product.
constexpr std::size_t distinct_rows = 13;

template <class T>
constexpr bool is_complex_type = std::same_as<T, std::complex<float>> || std::same_as<T, Complex>;

/// 16-bit types take only values that they hold exactly, and none that is subnormal.
template <class T>
T element_from(Complex value) {
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value.real()));
  if constexpr (std::same_as<T, BFloat16>) {
    return {static_cast<std::uint16_t>(bits >> 16)};
  } else if constexpr (std::same_as<T, Half>) {
    const std::uint32_t magnitude = value == 0.0 ? 0 : ((bits & 0x7FFF'FFFF) >> 13) - ((127 - 15) << 10);
    return {static_cast<std::uint16_t>((bits >> 31 << 15) | magnitude)};
  } else if constexpr (is_complex_type<T>) {
    return T{value};
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
std::vector<Complex> factors(std::size_t count, unsigned seed) {
  const Reals parts = noise(2 * count, seed, sizeof(T) == 2 ? 7 : 23);
  // Doubles get digits that a float would lose.
  const double scale = std::same_as<T, double> || std::same_as<T, Complex> ? 1 + 0x1p-28 : 1;
  return tabulated(count, [&](std::size_t i) {
    return scale * Complex{parts[2 * i], is_complex_type<T> ? parts[2 * i + 1] : 0};
  });
}

/// A is row-major, and B lies as `layout` says. A batch shares its B.
struct Product {
  std::size_t m, n, k;
  Layout layout = Layout::row_major;
  std::size_t batch = 1;
};

template <class In, class Out>
void check_product(const Trial& t, const Product& product) {
  const std::size_t m = product.m, n = product.n, k = product.k, batch = product.batch;
  const Layout layout = product.layout;
  const std::vector<Complex> rows = factors<In>(distinct_rows * k, 1), right = factors<In>(k * n, 2);
  std::vector<Complex> sums(distinct_rows * n);
  for (std::size_t i = 0; i < right.size(); ++i) {
    const std::size_t depth = layout == Layout::row_major ? i / n : i % k;
    const std::size_t column = layout == Layout::row_major ? i % n : i / k;
    for (std::size_t row = 0; row < distinct_rows; ++row)
      sums[row * n + column] += rows[row * k + depth] * right[i];
  }

  const auto upload = [&](const std::vector<Complex>& values, std::size_t count) {
    return Buffer{t.context, tabulated(count, [&](std::size_t i) {
                    return element_from<In>(values[i % values.size()]);
                  })};
  };
  const Buffer<Out> c{t.context, std::vector<Out>(batch * m * n, 1)};
  gemm(t.queue, matrix(upload(rows, batch * m * k), m, k).batch(batch),
       matrix(upload(right, k * n), k, n, {layout}), matrix(c, m, n).batch(batch), {.alpha = 2, .beta = -3});

  Reals expected;
  for (std::size_t i = 0; i < c.size(); ++i) {
    const Complex value = 2.0 * sums[i % sums.size()] - 3.0;
    expected.push_back(value.real());
    if (is_complex_type<Out>) expected.push_back(value.imag());
  }
  t.near(fmt::format("{} of {} x {} by {} x {}", batch == 1 ? "a product" : "a batch", m, k, k, n), c,
         expected, roundings<decltype(std::real(Out{}))>(64));
}

template <class In, class Out = In>
void products(const Trial& t) {
  if (std::same_as<decltype(std::real(Out{})), double>) t.needs_float64();
  check_product<In, Out>(t, {131, 67, 259, Layout::column_major});
  // A GPU takes its tensor cores only for a product of this size.
  const bool is_cpu = t.context.device().kind() == DeviceKind::cpu;
  check_product<In, Out>(t, is_cpu ? Product{301, 521, 263} : Product{1283, 1155, 521});
}

void other_shapes(const Trial& t) {
  for (const Product& product : {Product{1031, 1, 521},
                                 {1, 1031, 521},
                                 {1031, 5, 521},
                                 {9, 11, 4099},
                                 {17, 19, 23, Layout::row_major, 37}})
    check_product<float, float>(t, product);

  constexpr std::size_t rows = 131, columns = 67;
  const Reals values = noise(rows * columns, 1);
  const Buffer<float> turned{t.context, values.size()};
  transpose(t.queue, matrix(t.upload<float>(values), rows, columns), matrix(turned, columns, rows));
  t.same("a transposition", turned,
         tabulated(values.size(), [&](std::size_t i) { return values[i % rows * columns + i / rows]; }));
}

}  // namespace

Checks gemm_checks() {
  return {{"gemm.float", products<float>},
          {"gemm.double", products<double>},
          {"gemm.complex-float", products<std::complex<float>>},
          {"gemm.complex-double", products<Complex>},
          {"gemm.half", products<Half, float>},
          {"gemm.bfloat16", products<BFloat16, float>},
          {"gemm.shapes", other_shapes}};
}

}  // namespace kernwerk::selftest
