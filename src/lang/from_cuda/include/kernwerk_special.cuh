// The special functions that OpenCL C lacks. They favour being short and right over speed.
#pragma once

#include <kernwerk_rounding.h>

namespace kw_detail {

constexpr double pi = 3.14159265358979323846, root_pi = 1.77245385090551602730,
                 root_2 = 1.41421356237309504880;

// exp(x^2) erfc(x)
template <class T>
KW_FUNCTION T scaled_erfc(T x) {
  if (x > 4) {
    T fraction = x;
    for (int k = 40; k > 0; --k) fraction = x + T(k) / 2 / fraction;
    return T(1 / root_pi) / fraction;
  }
  const T square = rounded(x * x), power = exp(square);
  return isinf(power) ? power : power * (1 + fma(x, x, -square)) * erfc(x);
}

// The x >= 0 with erf(x) = near, which is 1 - far. Newton's method works on the smaller of the two.
template <class T>
KW_FUNCTION T inverse_erf(T near, T far) {
  if (!(far > 0)) return far == 0 ? T(__builtin_inff()) : T(__builtin_nanf(""));
  const bool is_far = far < T(0.5);
  T x = is_far ? sqrt(-log(far)) : near * T(root_pi / 2);
  for (int step = 0; step < 6; ++step) {
    const T scaled = scaled_erfc(x);
    x += T(root_pi / 2) *
         (is_far ? (log(scaled) - fma(x, x, log(far))) * scaled : (near - erf(x)) * exp(x * x));
  }
  return x;
}

template <class T>
KW_FUNCTION T normal_share(T x) {
  // The rounding of the argument would be magnified by its square.
  const T high = T(-root_2 / 2), low = T(-root_2 / 2 - high + 4.8336466567264565e-17);
  const T t = rounded(x * high), share = erfc(t) / 2;
  return t > 0 && share > 0 ? share * (1 - 2 * t * (fma(x, high, -t) + x * low)) : share;
}

struct Bessel {
  double j, y;
};

// J and Y of order 0 or 1, for x > 0: Hankel's expansion, or else Miller's recurrence and Neumann's series.
KW_FUNCTION Bessel bessel(int order, double x) {
  if (x > 25) {
    if (isinf(x)) return {0, 0};
    double sums[2] = {}, term = 1;
    for (int k = 0; k < 24; ++k) {
      sums[k % 2] += k % 4 < 2 ? term : -term;
      term *= (4 * order - (2 * k + 1) * (2 * k + 1)) / (8 * x * (k + 1));
    }
    const double plus = sin(x) + cos(x), minus = sin(x) - cos(x), scale = rsqrt(x) / root_pi;
    const double cosine = order == 0 ? plus : minus, sine = order == 0 ? minus : -plus;
    return {scale * (sums[0] * cosine - sums[1] * sine), scale * (sums[0] * sine + sums[1] * cosine)};
  }
  const double logarithm = log(x / 2) + 0.57721566490153286061;
  if (x < 1e-9) return order == 0 ? Bessel{1, 2 / pi * logarithm} : Bessel{x / 2, -2 / pi / x};
  double even = 1e-200, odd = 0, total = 0, series[2] = {};
  for (int k = x < 1 ? 10 : 36; k > 0; --k) {  // Here `even` is J(2k), and `odd` is J(2k + 1).
    const double below = 4 * k / x * even - odd, weight = (k % 2 ? -1.0 : 1.0) / k;
    total += 2 * even;
    series[0] -= 2 * weight * even;
    series[1] += weight * (below - odd);
    even = (4 * k - 2) / x * below - even;
    odd = below;
  }
  total += even;
  const double j = (order == 0 ? even : odd) / total;
  return {j, 2 / pi * (logarithm * j + series[order] / total - (order == 0 ? 0 : even / total / x))};
}

// Upward from orders 0 and 1, which for J is stable only below x.
KW_FUNCTION Bessel bessel_upward(int order, double x) {
  Bessel low = bessel(0, x), high = bessel(1, x);
  for (int k = 1; k <= order; ++k) {
    const Bessel next{2 * k / x * high.j - low.j, isinf(high.y) ? high.y : 2 * k / x * high.y - low.y};
    low = high, high = next;
  }
  return low;
}

KW_FUNCTION double bessel_j(int order, double signed_x) {
  const double x = fabs(signed_x), sign = order % 2 ? copysign(1.0, signed_x) : 1;
  if (order < 0) return __builtin_nan("");
  if (order < 2 || order < x) return sign * bessel_upward(order, x).j;
  // The ratios of neighbouring orders, downward, as far as the last order that is below x.
  const int known = x;
  double ratio = 0, product = 1;
  for (int k = order + 20 + 12 * cbrt(x); k > known; --k) {
    ratio = x / (2 * k - x * ratio);
    if (k <= order) product *= ratio;
  }
  return sign * product * bessel_upward(known, x).j;
}

KW_FUNCTION double bessel_y(int order, double x) {
  return order < 0 || x < 0 ? __builtin_nan("") : bessel_upward(order, x).y;
}

// The terms of its series are all positive.
KW_FUNCTION double bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; fabs(term) > 1e-18 * fabs(sum); ++k) sum += term *= x * x / (4.0 * k * (k + order));
  return sum;
}

}  // namespace kw_detail

KW_BOTH(KW_OF_1, erfcx, return kw_detail::scaled_erfc(x))
KW_BOTH(KW_OF_1, erfinv, return copysign(kw_detail::inverse_erf(fabs(x), 1 - fabs(x)), x))
KW_BOTH(KW_OF_1, erfcinv, return copysign(kw_detail::inverse_erf(fabs(1 - x), x > 1 ? 2 - x : x), 1 - x))
KW_BOTH(KW_OF_1, normcdf, return kw_detail::normal_share(x))
KW_BOTH(KW_OF_1, normcdfinv, return 0 - T(kw_detail::root_2) * erfcinv(2 * x))
KW_BOTH(KW_OF_1, j0, return kw_detail::bessel_j(0, x))
KW_BOTH(KW_OF_1, j1, return kw_detail::bessel_j(1, x))
KW_BOTH(KW_OF_1, y0, return kw_detail::bessel_y(0, x))
KW_BOTH(KW_OF_1, y1, return kw_detail::bessel_y(1, x))
KW_BOTH(KW_OF_1, cyl_bessel_i0, return kw_detail::bessel_i(0, x))
KW_BOTH(KW_OF_1, cyl_bessel_i1, return kw_detail::bessel_i(1, x))
KW_IS(float, jnf, (int order, float x), kw_detail::bessel_j(order, x))
KW_IS(double, jn, (int order, double x), kw_detail::bessel_j(order, x))
KW_IS(float, ynf, (int order, float x), kw_detail::bessel_y(order, x))
KW_IS(double, yn, (int order, double x), kw_detail::bessel_y(order, x))
