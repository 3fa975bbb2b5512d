// What nvcc and Clang accept and NVRTC does not. It comes before a program that does not build without it,
// together with the option that makes every function and variable the device's.

// NVRTC refuses these marks on a lambda, and __host__ alone anywhere.
#undef __host__
#undef __device__
#define __host__
#define __device__

#define register
#define __typeof__(...) typename kw_lenient::Plain<decltype(__VA_ARGS__)>::Type
#define __builtin_popcount __popc
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzll __clzll
#define __builtin_ffs __ffs
#define __builtin_ffsll __ffsll
#define __builtin_ctz(x) (__ffs(x) - 1)
#define __builtin_ctzll(x) (__ffsll(x) - 1)
#define __builtin_memcpy memcpy
#define __builtin_memset memset

namespace kw_lenient {
template <class KwT>
struct Plain {
  using Type = KwT;
};
template <class KwT>
struct Plain<KwT&> : Plain<KwT> {};

template <bool kw_holds>
struct DoubleIf {};
template <>
struct DoubleIf<true> {
  using Type = double;
};
template <class KwT, class KwU = KwT>
using Double = typename DoubleIf<!__is_class(KwT) && !__is_class(KwU)>::Type;
}  // namespace kw_lenient

// As in C++, integers and mixed arguments of the math functions count as doubles.
#define KERNWERK_OF_1(name)                \
  template <class KwT>                     \
  kw_lenient::Double<KwT> name(KwT kw_x) { \
    return name(double(kw_x));             \
  }
#define KERNWERK_OF_2(name)                               \
  template <class KwT, class KwU>                         \
  kw_lenient::Double<KwT, KwU> name(KwT kw_x, KwU kw_y) { \
    return name(double(kw_x), double(kw_y));              \
  }
// clang-format off
KERNWERK_OF_1(sqrt) KERNWERK_OF_1(rsqrt) KERNWERK_OF_1(cbrt) KERNWERK_OF_1(fabs) KERNWERK_OF_1(erf)
KERNWERK_OF_1(exp) KERNWERK_OF_1(exp2) KERNWERK_OF_1(exp10) KERNWERK_OF_1(expm1) KERNWERK_OF_1(erfc)
KERNWERK_OF_1(log) KERNWERK_OF_1(log2) KERNWERK_OF_1(log10) KERNWERK_OF_1(log1p) KERNWERK_OF_1(logb)
KERNWERK_OF_1(sin) KERNWERK_OF_1(cos) KERNWERK_OF_1(tan) KERNWERK_OF_1(sinpi) KERNWERK_OF_1(cospi)
KERNWERK_OF_1(asin) KERNWERK_OF_1(acos) KERNWERK_OF_1(atan) KERNWERK_OF_1(lgamma) KERNWERK_OF_1(tgamma)
KERNWERK_OF_1(sinh) KERNWERK_OF_1(cosh) KERNWERK_OF_1(tanh) KERNWERK_OF_1(asinh) KERNWERK_OF_1(acosh)
KERNWERK_OF_1(atanh) KERNWERK_OF_1(floor) KERNWERK_OF_1(ceil) KERNWERK_OF_1(round) KERNWERK_OF_1(trunc)
KERNWERK_OF_1(rint) KERNWERK_OF_1(nearbyint)
KERNWERK_OF_2(pow) KERNWERK_OF_2(atan2) KERNWERK_OF_2(hypot) KERNWERK_OF_2(fmod) KERNWERK_OF_2(remainder)
KERNWERK_OF_2(fmin) KERNWERK_OF_2(fmax) KERNWERK_OF_2(fdim) KERNWERK_OF_2(copysign) KERNWERK_OF_2(nextafter)
    // clang-format on
