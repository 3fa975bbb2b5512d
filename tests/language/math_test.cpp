// The error bounds of section 7.4 of the OpenCL 1.2 specification, against long double.

#include <bit>
#include <cmath>
#include <numbers>

#include "language/language.hpp"
#include "support/subnormals.hpp"

namespace language_test {
namespace {

using Real = long double;
constexpr Real pi = std::numbers::pi_v<Real>;
constexpr Real undefined = std::numeric_limits<Real>::quiet_NaN();

struct Arguments {
  Real x;
  Real y;
  int n;
};

struct Bound {
  std::string call;  ///< In terms of x, y and the int n. It may write `out` and `count`.
  double ulp;
  Real (*exact)(Arguments);
};

/// Reduces exactly, so that the result is accurate near its zeros.
Real sin_pi(Real x) {
  const Real turn = std::remainder(x, 2.0L);
  return std::sin(pi * (std::fabs(turn) > 0.5L ? std::copysign(1.0L, turn) - turn : turn));
}

Real cos_pi(Real x) { return sin_pi(0.5L - std::fabs(std::remainder(x, 2.0L))); }

Real root(Arguments a) {
  if (a.n == 0 || (a.x < 0 && a.n % 2 == 0)) return undefined;
  return std::copysign(std::pow(std::fabs(a.x), 1.0L / a.n), a.n % 2 == 0 ? 1 : a.x);
}

Real positive_power(Arguments a) {
  const bool is_undefined = !(a.x >= 0) || std::isnan(a.y) || (a.y == 0 && (a.x == 0 || std::isinf(a.x))) ||
                            (a.x == 1 && std::isinf(a.y));
  return is_undefined ? undefined : std::pow(std::fabs(a.x), a.y);
}

Real low_quotient(Arguments a) {
  if (!std::isfinite(a.x) || std::isnan(a.y) || a.y == 0 || std::isinf(a.y)) return 0;
  const Real x = std::fabs(a.x);
  const Real y = std::fabs(a.y);
  return std::fmod(std::rint((std::fmod(x, 128 * y) - std::remainder(x, y)) / y), 128.0L);
}

#define BOUND(call, ulp, ...)                                  \
  Bound {                                                      \
    call, ulp, [](Arguments a) -> Real { return __VA_ARGS__; } \
  }
#define OF_X(name, ulp) BOUND(#name "(x)", ulp, std::name(a.x))
#define OF_XY(name, ulp) BOUND(#name "(x, y)", ulp, std::name(a.x, a.y))

std::vector<Bound> bounds(bool is_double) {
  return {
      BOUND("x / y", is_double ? 0.5 : 2.5, a.x / a.y),
      OF_X(sqrt, is_double ? 0.5 : 3),
      OF_X(acos, 4),
      OF_X(acosh, 4),
      OF_X(asin, 4),
      OF_X(asinh, 4),
      OF_X(atan, 5),
      OF_X(atanh, 5),
      OF_XY(atan2, 6),
      OF_X(cbrt, 2),
      OF_X(ceil, 0),
      OF_X(cos, 4),
      OF_X(cosh, 4),
      OF_X(erf, 16),
      OF_X(erfc, 16),
      OF_X(exp, 3),
      OF_X(exp2, 3),
      OF_X(expm1, 3),
      OF_X(floor, 0),
      OF_XY(fdim, 0.5),
      OF_XY(fmax, 0),
      OF_XY(fmin, 0),
      OF_XY(fmod, 0),
      OF_XY(hypot, 4),
      OF_X(log, 3),
      OF_X(log2, 3),
      OF_X(log10, 3),
      OF_X(log1p, 2),
      OF_X(logb, 0),
      OF_XY(pow, 16),
      OF_XY(remainder, 0),
      OF_X(rint, 0),
      OF_X(round, 0),
      OF_X(sin, 4),
      OF_X(sinh, 4),
      OF_X(tan, 5),
      OF_X(tanh, 5),
      OF_X(tgamma, 16),
      OF_X(trunc, 0),
      BOUND("acospi(x)", 5, std::acos(a.x) / pi),
      BOUND("asinpi(x)", 5, std::asin(a.x) / pi),
      BOUND("atanpi(x)", 5, std::atan(a.x) / pi),
      BOUND("atan2pi(x, y)", 6, std::atan2(a.x, a.y) / pi),
      BOUND("sinpi(x)", 4, sin_pi(a.x)),
      BOUND("cospi(x)", 4, cos_pi(a.x)),
      BOUND("tanpi(x)", 6, sin_pi(a.x) / cos_pi(a.x)),
      BOUND("exp10(x)", 3, std::pow(10.0L, a.x)),
      BOUND("rsqrt(x)", 2, 1 / std::sqrt(a.x)),
      BOUND("ldexp(x, n)", 0.5, std::ldexp(a.x, a.n)),
      BOUND("pown(x, n)", 16, std::pow(a.x, Real(a.n))),
      BOUND("powr(x, y)", 16, positive_power(a)),
      BOUND("rootn(x, n)", 16, root(a)),
      BOUND("(sincos(x, &out), out)", 4, std::cos(a.x)),
      BOUND("fract(x, &out)", 1, std::isinf(a.x) ? 0 : a.x - std::floor(a.x)),
      BOUND("modf(x, &out)", 0, std::modf(a.x, &a.y)),
      BOUND("frexp(x, &count)", 0, std::frexp(a.x, &a.n)),
      BOUND("remquo(x, y, &count)", 0, std::remainder(a.x, a.y)),
      BOUND("(remquo(x, y, &count), abs(count) % 128)", 0, low_quotient(a)),
      BOUND("maxmag(x, y)", 0,
            std::fabs(a.x) > std::fabs(a.y)   ? a.x
            : std::fabs(a.y) > std::fabs(a.x) ? a.y
                                              : std::fmax(a.x, a.y)),
      BOUND("degrees(x)", 2, a.x * 180 / pi),
  };
}

template <class T>
Real error_in_ulp(T value, Real exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value) || std::isnan(exact)) return std::isnan(value) && std::isnan(exact) ? 0 : HUGE_VALL;
  if (value == static_cast<T>(exact)) return 0;
  // Infinity counts as the number after the largest one.
  const Real got = std::isinf(value) ? std::copysign(std::ldexp(1.0L, Limits::max_exponent), value) : value;
  if (std::isinf(exact)) return HUGE_VALL;
  return std::ldexp(std::fabs(got - exact),
                    Limits::digits - 1 - std::max(std::ilogb(exact), Limits::min_exponent - 1));
}

class Math : public kw::test::DeviceTest {
 protected:
  template <class T>
  void check() const {
    using Limits = std::numeric_limits<T>;
    const std::vector<T> special{0,
                                 -T{0},
                                 1,
                                 -1,
                                 0.5,
                                 -1.5,
                                 2,
                                 3,
                                 Limits::infinity(),
                                 -Limits::infinity(),
                                 Limits::quiet_NaN(),
                                 Limits::max(),
                                 Limits::min(),
                                 Limits::denorm_min()};
    std::vector<T> x;
    std::vector<T> y;
    for (const T first : special) {
      x.insert(x.end(), special.size(), first);
      y.insert(y.end(), special.begin(), special.end());
    }
    std::mt19937_64 random{1};
    const auto draw = [&](std::size_t kind) {
      if (kind == 0)
        return std::bit_cast<T>(
            static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(random()));
      return std::uniform_real_distribution<T>{-1, 1}(random) * (kind == 1   ? T{1}
                                                                 : kind == 2 ? T{8}
                                                                             : T{100});
    };
    while (x.size() < 4096) {
      x.push_back(draw(x.size() % 4));
      y.push_back(draw(y.size() / 4 % 4));
    }
    std::vector<int> n(x.size());
    for (std::size_t i = 0; i < n.size(); ++i)
      n[i] = i % 50 == 49 ? (1 << 25) + 1 : static_cast<int>(random() % 21) - 10;

    const auto all = bounds(sizeof(T) == 8);
    std::string source = R"(
        kernel void apply(global const T* xs, global const T* ys, global const int* ns, global T* results) {
          const size_t i = get_global_id(0);
          const T x = xs[i], y = ys[i];
          const int n = ns[i];
          T out;
          int count;
          switch (get_global_id(1)) {)";
    for (std::size_t f = 0; f < all.size(); ++f)
      source += fmt::format("case {}: out = {}; break;\n", f, all[f].call);
    source += "} results[get_global_id(1) * get_global_size(0) + i] = out; }";
    const kw::Buffer<T> results{context(), all.size() * x.size()};
    queue().launch(build(source, {.defines = {{"T", type_name<T>()}}}),
                   kw::Range{x.size(), all.size()}.group(1, 1), kw::Buffer<T>{context(), x},
                   kw::Buffer<T>{context(), y}, kw::Buffer<int>{context(), n}, results);
    const auto values = queue().read(results);
    const bool flushes = sizeof(T) == 4 && kw::test::leaves_out_subnormals(queue());
    const auto is_subnormal = [](Real v) { return v != 0 && std::fabs(v) < Limits::min(); };
    for (std::size_t f = 0; f < all.size(); ++f) {
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Real exact = all[f].exact({x[i], y[i], n[i]});
        const T value = values[f * x.size() + i];
        if (flushes && (is_subnormal(x[i]) || is_subnormal(y[i]) || is_subnormal(exact))) continue;
        // The allowance is for the reference's own rounding.
        if (error_in_ulp(value, exact) <= all[f].ulp * 1.01) continue;
        ADD_FAILURE() << fmt::format("{} with x = {}, y = {}, n = {} is {}, not {}: {:.1f} ulp", all[f].call,
                                     x[i], y[i], n[i], value, exact, error_in_ulp(value, exact));
        break;
      }
    }
  }
};
KERNWERK_ON_EVERY_DEVICE(Math);

TEST_P(Math, FloatIsWithinTheBounds) { check<float>(); }

TEST_P(Math, DoubleIsWithinTheBounds) {
  if (!device().properties().fp64) GTEST_SKIP() << "the device has no doubles";
  check<double>();
}

}  // namespace
}  // namespace language_test
