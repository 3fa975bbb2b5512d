// Conversions and arithmetic that are rounded as their names say, and never fused.
#pragma once

// clang-format off
#define KW_ROUNDINGS(define, ...)       \
  define(rn, "rte", rint, __VA_ARGS__)  \
  define(rz, "rtz", trunc, __VA_ARGS__) \
  define(ru, "rtp", ceil, __VA_ARGS__)  \
  define(rd, "rtn", floor, __VA_ARGS__)
// clang-format on
#define KW_TO_INTEGER(rounding, mode, whole, Real, name, Integer, type)     \
  KW_FUNCTION Integer __##Real##2##name##_##rounding(Real x) {              \
    KW_RETURN(Integer, "kw_" #Real "_to_" type "(" #whole "(%1))", "r"(x)); \
  }
#define KW_TO_REAL(rounding, mode, whole, Real, name, From, type)        \
  KW_FUNCTION Real __##name##2##Real##_##rounding(From x) {              \
    KW_RETURN(Real, "convert_" #Real "_" mode "((" type ")%1)", "r"(x)); \
  }
#define KW_CONVERSIONS(Real)                                          \
  KW_ROUNDINGS(KW_TO_INTEGER, Real, int, int, "int")                  \
  KW_ROUNDINGS(KW_TO_INTEGER, Real, uint, unsigned, "uint")           \
  KW_ROUNDINGS(KW_TO_INTEGER, Real, ll, long long, "long")            \
  KW_ROUNDINGS(KW_TO_INTEGER, Real, ull, unsigned long long, "ulong") \
  KW_ROUNDINGS(KW_TO_REAL, Real, ll, long long, "long")               \
  KW_ROUNDINGS(KW_TO_REAL, Real, ull, unsigned long long, "ulong")
KW_CONVERSIONS(float)
KW_CONVERSIONS(double)
KW_ROUNDINGS(KW_TO_REAL, float, int, int, "int")
KW_ROUNDINGS(KW_TO_REAL, float, uint, unsigned, "uint")
KW_ROUNDINGS(KW_TO_REAL, float, double, double, "double")

namespace kw_detail {

KW_FUNCTION float rounded(float x) { KW_RETURN(float, "kw_rounded_float(%1)", "r"(x)); }
KW_FUNCTION double rounded(double x) { KW_RETURN(double, "kw_rounded_double(%1)", "r"(x)); }

// `direction` is 1 for up, -1 for down and 0 for toward zero. `error` has the sign of what `nearest` lacks.
template <class T>
KW_FUNCTION T directed(T nearest, T error, int direction) {
  if (direction == 0) direction = signbit(nearest) ? 1 : -1;
  return error * direction > 0 ? nextafter(nearest, T(direction * __builtin_inff())) : nearest;
}

template <class T>
KW_FUNCTION T directed_sum(T a, T b, int direction) {
  a = rounded(a), b = rounded(b);
  const T sum = a + b;
  if (sum == 0) return direction < 0 && (signbit(a) || signbit(b)) ? T(-0.0) : sum;
  return directed(sum, fabs(a) > fabs(b) ? b - (sum - a) : a - (sum - b), direction);
}

// These find the error among numbers near 1, where it cannot underflow.

template <class T>
KW_FUNCTION T directed_product(T a, T b, int direction) {
  int of_a, of_b;
  const T product = rounded(a * b), x = frexp(a, &of_a), y = frexp(b, &of_b);
  return directed(product, fma(x, y, -ldexp(product, -of_a - of_b)), direction);
}

template <class T>
KW_FUNCTION T directed_quotient(T a, T b, int direction) {
  int of_a, of_b;
  const T quotient = a / b, x = frexp(a, &of_a), y = frexp(b, &of_b);
  return directed(quotient, fma(-ldexp(quotient, of_b - of_a), y, x) * y, direction);
}

template <class T>
KW_FUNCTION T directed_root(T a, int direction) {
  int exponent;
  const T root = sqrt(a), scaled = frexp(root, &exponent);
  return directed(root, fma(-scaled, scaled, ldexp(a, -2 * exponent)), direction);
}

}  // namespace kw_detail

// clang-format off
#define KW_DIRECTED(T, prefix, rounding, direction)                                              \
  KW_IS(T, prefix##add_##rounding, (T a, T b), kw_detail::directed_sum(a, b, direction))         \
  KW_IS(T, prefix##sub_##rounding, (T a, T b), kw_detail::directed_sum(a, -b, direction))        \
  KW_IS(T, prefix##mul_##rounding, (T a, T b), kw_detail::directed_product(a, b, direction))     \
  KW_IS(T, prefix##div_##rounding, (T a, T b), kw_detail::directed_quotient(a, b, direction))    \
  KW_IS(T, prefix##rcp_##rounding, (T x), kw_detail::directed_quotient(T(1), x, direction))      \
  KW_IS(T, prefix##sqrt_##rounding, (T x), kw_detail::directed_root(x, direction))
#define KW_ROUNDED(T, prefix)                                                                    \
  KW_IS(T, prefix##add_rn, (T a, T b), kw_detail::rounded(a) + kw_detail::rounded(b))            \
  KW_IS(T, prefix##sub_rn, (T a, T b), kw_detail::rounded(a) - kw_detail::rounded(b))            \
  KW_IS(T, prefix##mul_rn, (T a, T b), kw_detail::rounded(a * b))                                \
  KW_IS(T, prefix##div_rn, (T a, T b), a / b)                                                    \
  KW_IS(T, prefix##rcp_rn, (T x), 1 / x)                                                         \
  KW_IS(T, prefix##sqrt_rn, (T x), sqrt(x))                                                      \
  KW_DIRECTED(T, prefix, ru, 1)                                                                  \
  KW_DIRECTED(T, prefix, rd, -1)                                                                 \
  KW_DIRECTED(T, prefix, rz, 0)
KW_ROUNDED(float, __f)
KW_ROUNDED(double, __d)

KW_IS(float, __fmaf_rn, (float a, float b, float c), fma(a, b, c))
KW_IS(double, __fma_rn, (double a, double b, double c), fma(a, b, c))
// A double holds a product of floats exactly.
KW_IS(float, __fmaf_ru, (float a, float b, float c), __double2float_ru(__dadd_ru(double(a) * b, c)))
KW_IS(float, __fmaf_rd, (float a, float b, float c), __double2float_rd(__dadd_rd(double(a) * b, c)))
KW_IS(float, __fmaf_rz, (float a, float b, float c), __double2float_rz(__dadd_rz(double(a) * b, c)))
// clang-format on
