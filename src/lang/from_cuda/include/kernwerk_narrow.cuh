// What cuda_fp16.h and cuda_bf16.h share. A float has enough bits that + - * / and sqrt, done in it and
// rounded again, are rounded correctly.
#pragma once

#include <kernwerk_atomics.h>
#include <kernwerk_rounding.h>

namespace kw_detail {

// A float that rounds to fewer bits as the exact number would.
KW_FUNCTION float round_to_odd(double x) { KW_RETURN(float, "kw_round_to_odd(%1)", "r"(x)); }
KW_FUNCTION float odd_of(float down, float up) { return __float_as_int(down) & 1 ? down : up; }
KW_FUNCTION float round_to_odd(int x) { return odd_of(__int2float_rd(x), __int2float_ru(x)); }
KW_FUNCTION float round_to_odd(unsigned x) { return odd_of(__uint2float_rd(x), __uint2float_ru(x)); }
KW_FUNCTION float round_to_odd(i64 x) { return odd_of(__ll2float_rd(x), __ll2float_ru(x)); }
KW_FUNCTION float round_to_odd(u64 x) { return odd_of(__ull2float_rd(x), __ull2float_ru(x)); }
KW_FUNCTION float sum_to_odd(float a, float b) { return odd_of(__fadd_rd(a, b), __fadd_ru(a, b)); }

}  // namespace kw_detail

#define KW_NARROW_OPERATOR(T, sign, assign, name)                                                \
  KW_IS(T, __h##name, (T a, T b), float(a) sign float(b))                                        \
  KW_IS(T, __h##name##_rn, (T a, T b), __h##name(a, b))                                          \
  KW_IS(T, operator sign, (const T& a, const T& b), __h##name(a, b))                             \
  KW_IS(T##2, operator sign, (const T##2 & a, const T##2 & b), T##2(a.x sign b.x, a.y sign b.y)) \
  KW_IS(T##2, __h##name##2, (T##2 a, T##2 b), a sign b)                                          \
  KW_IS(T&, operator assign, (T & a, const T& b), a = a sign b)                                  \
  KW_IS(T##2 &, operator assign, (T##2 & a, const T##2 & b), a = a sign b)
#define KW_NARROW_FUNCTION(T, name, pair_name, value) \
  KW_IS(T, name, (T x), value)                        \
  KW_IS(T##2, pair_name, (T##2 v), T##2(name(v.x), name(v.y)))
#define KW_NARROW_MATH(T, name) KW_NARROW_FUNCTION(T, h##name, h2##name, name##f(x))
#define KW_NARROW_TEST(T, sign, name)                        \
  KW_IS(bool, __h##name, (T a, T b), float(a) sign float(b)) \
  KW_IS(bool, operator sign, (const T& a, const T& b), __h##name(a, b))

// `word` is the type as CUDA's conversions spell it. `widen` and `narrow` convert between its bits and a
// float.
#define KW_NARROW_REAL(T, word, widen, narrow)                                                       \
  struct T {                                                                                         \
    unsigned short __x;                                                                              \
    T() = default;                                                                                   \
    KW_FUNCTION T(float x) : __x(narrow(x)) {}                                                       \
    KW_FUNCTION T(double x) : T(kw_detail::round_to_odd(x)) {}                                       \
    KW_FUNCTION T(int x) : T(kw_detail::round_to_odd(x)) {}                                          \
    KW_FUNCTION T(unsigned x) : T(kw_detail::round_to_odd(x)) {}                                     \
    KW_FUNCTION T(long long x) : T(kw_detail::round_to_odd(x)) {}                                    \
    KW_FUNCTION T(unsigned long long x) : T(kw_detail::round_to_odd(x)) {}                           \
    KW_FUNCTION T(long x) : T(kw_detail::i64(x)) {}                                                  \
    KW_FUNCTION T(unsigned long x) : T(kw_detail::u64(x)) {}                                         \
    KW_FUNCTION operator float() const { return widen(__x); }                                        \
  };                                                                                                 \
  struct alignas(4) T##2 {                                                                           \
    T x, y;                                                                                          \
    T##2() = default;                                                                                \
    KW_FUNCTION T##2(T x, T y) : x(x), y(y) {}                                                       \
  };                                                                                                 \
  KW_NARROW_OPERATOR(T, +, +=, add)                                                                  \
  KW_NARROW_OPERATOR(T, -, -=, sub)                                                                  \
  KW_NARROW_OPERATOR(T, *, *=, mul)                                                                  \
  KW_NARROW_OPERATOR(T, /, /=, div)                                                                  \
  KW_NARROW_TEST(T, ==, eq)                                                                          \
  KW_NARROW_TEST(T, <, lt)                                                                           \
  KW_NARROW_TEST(T, <=, le)                                                                          \
  KW_NARROW_TEST(T, >, gt)                                                                           \
  KW_NARROW_TEST(T, >=, ge)                                                                          \
  KW_IS(bool, operator!=, (const T& a, const T& b), !(a == b))                                       \
  KW_IS(bool, __hne, (T a, T b), a<b || a> b)                                                        \
  KW_IS(bool, __hisnan, (T x), x != x)                                                               \
  KW_IS(int, __hisinf, (T x), isinf(float(x)) ? (float(x) < 0 ? -1 : 1) : 0)                         \
  KW_NARROW_FUNCTION(T, __hneg, __hneg2, -float(x))                                                  \
  KW_IS(T##2, operator-, (const T##2 & v), __hneg2(v))                                               \
  KW_IS(T, operator-, (const T& x), __hneg(x))                                                       \
  KW_NARROW_FUNCTION(T, __habs, __habs2, fabsf(x))                                                   \
  KW_IS(T, __hmin, (T a, T b), fminf(a, b))                                                          \
  KW_IS(T, __hmax, (T a, T b), fmaxf(a, b))                                                          \
  KW_IS(T##2, __hmin2, (T##2 a, T##2 b), T##2(__hmin(a.x, b.x), __hmin(a.y, b.y)))                   \
  KW_IS(T##2, __hmax2, (T##2 a, T##2 b), T##2(__hmax(a.x, b.x), __hmax(a.y, b.y)))                   \
  KW_IS(T##2, __lowhigh2highlow, (T##2 v), T##2(v.y, v.x))                                           \
  KW_IS(T, __uint2##word##_rn, (unsigned x), x)                                                      \
  KW_IS(short, __##word##_as_short, (T x), x.__x)                                                    \
  KW_IS(T, __short_as_##word, (short x), kw_detail::as<T>(x))                                        \
  KW_IS(T, __hfma, (T a, T b, T c), kw_detail::sum_to_odd(float(a) * float(b), c))                   \
  KW_IS(T##2, __hfma2, (T##2 a, T##2 b, T##2 c), T##2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y))) \
  KW_NARROW_MATH(T, sqrt)                                                                            \
  KW_NARROW_MATH(T, rsqrt)                                                                           \
  KW_NARROW_MATH(T, exp2)                                                                            \
  KW_NARROW_MATH(T, exp10)                                                                           \
  KW_NARROW_MATH(T, log2)                                                                            \
  KW_NARROW_MATH(T, log10)                                                                           \
  KW_NARROW_MATH(T, floor)                                                                           \
  KW_NARROW_MATH(T, ceil)                                                                            \
  KW_NARROW_MATH(T, rint)                                                                            \
  KW_NARROW_MATH(T, trunc)                                                                           \
  KW_NARROW_FUNCTION(T, hrcp, h2rcp, 1 / float(x))                                                   \
  KW_NARROW_MATH(T, exp)                                                                             \
  KW_NARROW_MATH(T, log)                                                                             \
  KW_NARROW_MATH(T, sin)                                                                             \
  KW_NARROW_MATH(T, cos)                                                                             \
  KW_IS(T, __float2##word, (float x), x)                                                             \
  KW_IS(T, __float2##word##_rn, (float x), x)                                                        \
  KW_IS(T, __double2##word, (double x), x)                                                           \
  KW_IS(T, __int2##word##_rn, (int x), x)                                                            \
  KW_IS(float, __##word##2float, (T x), x)                                                           \
  KW_IS(int, __##word##2int_rn, (T x), __float2int_rn(x))                                            \
  KW_IS(int, __##word##2int_rz, (T x), __float2int_rz(x))                                            \
  KW_IS(unsigned short, __##word##_as_ushort, (T x), x.__x)                                          \
  KW_IS(T, __ushort_as_##word, (unsigned short x), kw_detail::as<T>(x))                              \
  KW_IS(T##2, make_##word##2, (T x, T y), T##2(x, y))                                                \
  KW_IS(T##2, __halves2##word##2, (T x, T y), T##2(x, y))                                            \
  KW_IS(T##2, __##word##2##word##2, (T x), T##2(x, x))                                               \
  KW_IS(T##2, __float2##word##2_rn, (float x), T##2(x, x))                                           \
  KW_IS(T##2, __floats2##word##2_rn, (float x, float y), T##2(x, y))                                 \
  KW_IS(T##2, __float22##word##2_rn, (float2 v), T##2(v.x, v.y))                                     \
  KW_IS(float2, __##word##22float2, (T##2 v), make_float2(v.x, v.y))                                 \
  KW_IS(T, __low2##word, (T##2 v), v.x)                                                              \
  KW_IS(T, __high2##word, (T##2 v), v.y)                                                             \
  KW_IS(float, __low2float, (T##2 v), v.x)                                                           \
  KW_IS(float, __high2float, (T##2 v), v.y)                                                          \
  KW_UPDATE(atomicAdd, T##2, unsigned, old + value)                                                  \
  KW_IS(T, atomicAdd, (T * address, T value),                                                        \
        kw_detail::update_half_word(address, [&](T old) { return old + value; }))
