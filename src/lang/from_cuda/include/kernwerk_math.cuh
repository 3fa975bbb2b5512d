// The math library. Each function has a name for floats, and a name for doubles that takes floats too.
#pragma once

// `define` is given the type, the function's name for that type, and the rest. As a template, the third form
// leaves integers and mixed arguments to the one for doubles.
// clang-format off
#define KW_BOTH(define, name, ...)                                             \
  KW_FUNCTION define(float, name##f, __VA_ARGS__)                              \
  KW_FUNCTION define(double, name, __VA_ARGS__)                                \
  template <class Float, class = typename kw_detail::Same<Float, float>::type> \
  KW_FUNCTION define(Float, name, __VA_ARGS__)
// clang-format on

// In a body, T is the type, and the arguments are x, y, z and w.
#define KW_BODY(Real, ...) \
  {                        \
    using T = Real;        \
    __VA_ARGS__;           \
  }
#define KW_OF_1(Real, name, ...) Real name(Real x) KW_BODY(Real, __VA_ARGS__)
#define KW_OF_2(Real, name, ...) Real name(Real x, Real y) KW_BODY(Real, __VA_ARGS__)
#define KW_OF_3(Real, name, ...) Real name(Real x, Real y, Real z) KW_BODY(Real, __VA_ARGS__)
#define KW_OF_4(Real, name, ...) Real name(Real x, Real y, Real z, Real w) KW_BODY(Real, __VA_ARGS__)
#define KW_GIVING(Real, name, Result, ...) Result name(Real x) KW_BODY(Real, __VA_ARGS__)
#define KW_WITH(Real, name, Second, ...) Real name(Real x, Second y) KW_BODY(Real, __VA_ARGS__)

#define KW_AS_OPENCL(name) KW_BOTH(KW_OF_1, name, KW_RETURN(T, #name "(%1)", "r"(x)))
#define KW_AS_OPENCL_2(name) KW_BOTH(KW_OF_2, name, KW_RETURN(T, #name "(%1, %2)", "r"(x), "r"(y)))
KW_AS_OPENCL(acos)
KW_AS_OPENCL(acosh)
KW_AS_OPENCL(asin)
KW_AS_OPENCL(asinh)
KW_AS_OPENCL(atan)
KW_AS_OPENCL(atanh)
KW_AS_OPENCL(cbrt)
KW_AS_OPENCL(ceil)
KW_AS_OPENCL(cos)
KW_AS_OPENCL(cosh)
KW_AS_OPENCL(cospi)
KW_AS_OPENCL(erf)
KW_AS_OPENCL(erfc)
KW_AS_OPENCL(exp)
KW_AS_OPENCL(exp10)
KW_AS_OPENCL(exp2)
KW_AS_OPENCL(expm1)
KW_AS_OPENCL(fabs)
KW_AS_OPENCL(floor)
KW_AS_OPENCL(lgamma)
KW_AS_OPENCL(log)
KW_AS_OPENCL(log10)
KW_AS_OPENCL(log1p)
KW_AS_OPENCL(log2)
KW_AS_OPENCL(logb)
KW_AS_OPENCL(rint)
KW_AS_OPENCL(round)
KW_AS_OPENCL(rsqrt)
KW_AS_OPENCL(sin)
KW_AS_OPENCL(sinh)
KW_AS_OPENCL(sinpi)
KW_AS_OPENCL(sqrt)
KW_AS_OPENCL(tan)
KW_AS_OPENCL(tanh)
KW_AS_OPENCL(tgamma)
KW_AS_OPENCL(trunc)
KW_AS_OPENCL_2(atan2)
KW_AS_OPENCL_2(copysign)
KW_AS_OPENCL_2(fdim)
KW_AS_OPENCL_2(fmax)
KW_AS_OPENCL_2(fmin)
KW_AS_OPENCL_2(fmod)
KW_AS_OPENCL_2(hypot)
KW_AS_OPENCL_2(nextafter)
KW_AS_OPENCL_2(pow)
KW_AS_OPENCL_2(remainder)
KW_BOTH(KW_OF_3, fma, KW_RETURN(T, "fma(%1, %2, %3)", "r"(x), "r"(y), "r"(z)))
KW_BOTH(KW_WITH, ldexp, int, KW_RETURN(T, "ldexp(%1, (int)%2)", "r"(x), "r"(y)))
KW_BOTH(KW_GIVING, ilogb, int, KW_RETURN(int, "%1 != %1 || %1 == 0 ? INT_MIN : ilogb(%1)", "r"(x)))

// Only for a real and an int: other pairs are converted to doubles.
template <class T, class Int, class = typename kw_detail::Same<Int, int>::type,
          class = typename kw_detail::Same<T, decltype(T{} + 0.f)>::type>
KW_FUNCTION T pow(T x, Int n) {
  KW_RETURN(T, "pown(%1, (int)%2)", "r"(x), "r"(n));
}

KW_BOTH(KW_OF_1, nearbyint, return rint(x))
KW_BOTH(KW_OF_1, rcbrt, return 1 / cbrt(x))
KW_BOTH(KW_OF_2, rhypot, return 1 / hypot(x, y))
KW_BOTH(KW_OF_2, fdivide, return x / y)
KW_BOTH(KW_OF_3, norm3d, return hypot(hypot(x, y), z))
KW_BOTH(KW_OF_4, norm4d, return hypot(hypot(x, y), hypot(z, w)))
KW_BOTH(KW_OF_3, rnorm3d, return 1 / norm3d(x, y, z))
KW_BOTH(KW_OF_4, rnorm4d, return 1 / norm4d(x, y, z, w))
KW_BOTH(KW_WITH, scalbn, int, return ldexp(x, y))
KW_BOTH(KW_WITH, scalbln, long, return ldexp(x, int(min(max(y, -100000L), 100000L))))
KW_BOTH(KW_GIVING, lrint, long, return rint(x))
KW_BOTH(KW_GIVING, llrint, long long, return rint(x))
KW_BOTH(KW_GIVING, lround, long, return round(x))
KW_BOTH(KW_GIVING, llround, long long, return round(x))

#define KW_FUNCTIONS_OF(T, f)                                                                   \
  KW_IS(T, abs, (T x), fabs(x))                                                                 \
  KW_IS(T, min, (T x, T y), fmin(x, y))                                                         \
  KW_IS(T, max, (T x, T y), fmax(x, y))                                                         \
  KW_IS(T, nan##f, (const char*), __builtin_nan##f(""))                                         \
  KW_IS(bool, isnan, (T x), x != x)                                                             \
  KW_IS(bool, isinf, (T x), __builtin_isinf(x))                                                 \
  KW_IS(bool, isfinite, (T x), __builtin_isfinite(x))                                           \
  KW_IS(bool, signbit, (T x), __builtin_signbit(x))                                             \
  KW_IS(int, __isnan##f, (T x), x != x)                                                         \
  KW_IS(int, __isinf##f, (T x), __builtin_isinf(x))                                             \
  KW_IS(int, __finite##f, (T x), __builtin_isfinite(x))                                         \
  KW_IS(int, __signbit##f, (T x), __builtin_signbit(x))                                         \
  KW_FUNCTION T frexp(T x, int* exponent) {                                                     \
    asm("opencl kw_exponent_" #T "(%1)" : "=r"(*exponent) : "r"(x));                            \
    return ldexp(x, -*exponent);                                                                \
  }                                                                                             \
  KW_FUNCTION T remquo(T x, T y, int* quotient) {                                               \
    asm("opencl kw_quotient_" #T "(%1, %2)" : "=r"(*quotient) : "r"(x), "r"(y));                \
    return remainder(x, y);                                                                     \
  }                                                                                             \
  KW_IS(T, modf, (T x, T * whole), (*whole = trunc(x), copysign(isinf(x) ? 0 : x - *whole, x))) \
  KW_FUNCTION void sincos(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }        \
  KW_FUNCTION void sincospi(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }  \
  KW_IS(T, norm##f, (int count, const T* parts), kw_detail::length(count, parts))               \
  KW_IS(T, rnorm##f, (int count, const T* parts), 1 / kw_detail::length(count, parts))

namespace kw_detail {
template <class T>
KW_FUNCTION T length(int count, const T* parts) {
  T total = 0;
  for (int i = 0; i < count; ++i) total = hypot(total, parts[i]);
  return total;
}
}  // namespace kw_detail

KW_FUNCTIONS_OF(float, f)
KW_FUNCTIONS_OF(double, )

// clang-format off
KW_IS(double, min, (float x, double y), fmin(x, y))
KW_IS(double, min, (double x, float y), fmin(x, y))
KW_IS(double, max, (float x, double y), fmax(x, y))
KW_IS(double, max, (double x, float y), fmax(x, y))
KW_IS(float, frexpf, (float x, int* exponent), frexp(x, exponent))
KW_IS(float, modff, (float x, float* whole), modf(x, whole))
KW_IS(float, remquof, (float x, float y, int* quotient), remquo(x, y, quotient))
KW_IS(void, sincosf, (float x, float* sine, float* cosine), sincos(x, sine, cosine))
KW_IS(void, sincospif, (float x, float* sine, float* cosine), sincospi(x, sine, cosine))

// The fast forms are as exact as the others here: OpenCL promises nothing of its native_ functions.
KW_IS(float, __sinf, (float x), sin(x))
KW_IS(float, __cosf, (float x), cos(x))
KW_IS(float, __tanf, (float x), tan(x))
KW_IS(float, __tanhf, (float x), tanh(x))
KW_IS(float, __expf, (float x), exp(x))
KW_IS(float, __exp10f, (float x), exp10(x))
KW_IS(float, __logf, (float x), log(x))
KW_IS(float, __log2f, (float x), log2(x))
KW_IS(float, __log10f, (float x), log10(x))
KW_IS(float, __powf, (float x, float y), pow(x, y))
KW_IS(float, __fdividef, (float x, float y), x / y)
KW_IS(float, __frsqrt_rn, (float x), 1 / sqrt(double(x)))
KW_IS(float, __saturatef, (float x), x > 0 ? fmin(x, 1.0f) : 0)
KW_IS(void, __sincosf, (float x, float* sine, float* cosine), sincos(x, sine, cosine))
// clang-format on
