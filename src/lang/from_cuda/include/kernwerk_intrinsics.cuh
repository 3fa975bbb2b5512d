// Functions of integers and of bits.
#pragma once

#define KW_EXTREMES(T, A, B)                                   \
  KW_CONSTEXPR T min(A a, B b) { return (T)a < (T)b ? a : b; } \
  KW_CONSTEXPR T max(A a, B b) { return (T)a > (T)b ? a : b; }
#define KW_INTEGERS(T)                            \
  KW_EXTREMES(T, T, T)                            \
  KW_EXTREMES(unsigned T, unsigned T, unsigned T) \
  KW_EXTREMES(unsigned T, unsigned T, T)          \
  KW_EXTREMES(unsigned T, T, unsigned T)          \
  KW_CONSTEXPR T abs(T x) { return x < 0 ? -(unsigned T)x : x; }
KW_INTEGERS(int)
KW_INTEGERS(long)
KW_INTEGERS(long long)

namespace kw_detail {
using i64 = long long;
using u64 = unsigned long long;
}  // namespace kw_detail

#define KW_IS(Result, name, parameters, value) \
  KW_FUNCTION Result name parameters { return value; }
// clang-format off
KW_IS(long, labs, (long x), abs(x))
KW_IS(long long, llabs, (long long x), abs(x))
KW_IS(unsigned, umin, (unsigned a, unsigned b), min(a, b))
KW_IS(unsigned, umax, (unsigned a, unsigned b), max(a, b))
KW_IS(long long, llmin, (long long a, long long b), min(a, b))
KW_IS(long long, llmax, (long long a, long long b), max(a, b))
KW_IS(kw_detail::u64, ullmin, (kw_detail::u64 a, kw_detail::u64 b), min(a, b))
KW_IS(kw_detail::u64, ullmax, (kw_detail::u64 a, kw_detail::u64 b), max(a, b))

KW_IS(int, __popc, (unsigned x), __builtin_popcount(x))
KW_IS(int, __popcll, (kw_detail::u64 x), __builtin_popcountll(x))
KW_IS(int, __clz, (int x), x ? __builtin_clz(x) : 32)
KW_IS(int, __clzll, (long long x), x ? __builtin_clzll(x) : 64)
KW_IS(int, __ffs, (int x), __builtin_ffs(x))
KW_IS(int, __ffsll, (long long x), __builtin_ffsll(x))
KW_IS(unsigned, __brev, (unsigned x), __builtin_bitreverse32(x))
KW_IS(kw_detail::u64, __brevll, (kw_detail::u64 x), __builtin_bitreverse64(x))
KW_IS(int, __mul24, (int a, int b), unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8))
KW_IS(unsigned, __umul24, (unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
KW_IS(int, __mulhi, (int a, int b), long(a) * b >> 32)
KW_IS(unsigned, __umulhi, (unsigned a, unsigned b), size_t(a) * b >> 32)
KW_IS(int, __hadd, (int a, int b), (long(a) + b) >> 1)
KW_IS(int, __rhadd, (int a, int b), (long(a) + b + 1) >> 1)
KW_IS(unsigned, __uhadd, (unsigned a, unsigned b), (size_t(a) + b) >> 1)
KW_IS(unsigned, __urhadd, (unsigned a, unsigned b), (size_t(a) + b + 1) >> 1)
KW_IS(unsigned, __sad, (int a, int b, unsigned sum), sum + max(a, b) - min(a, b))
KW_IS(unsigned, __usad, (unsigned a, unsigned b, unsigned sum), sum + max(a, b) - min(a, b))
KW_IS(unsigned, __funnelshift_lc, (unsigned low, unsigned high, unsigned by), (size_t(high) << 32 | low) << min(by, 32u) >> 32)
KW_IS(unsigned, __funnelshift_rc, (unsigned low, unsigned high, unsigned by), (size_t(high) << 32 | low) >> min(by, 32u))
KW_IS(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned by), by % 32 ? high << by % 32 | low >> (32 - by % 32) : high)
KW_IS(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned by), by % 32 ? low >> by % 32 | high << (32 - by % 32) : low)

KW_IS(int, __float_as_int, (float x), kw_detail::as<int>(x))
KW_IS(unsigned, __float_as_uint, (float x), kw_detail::as<unsigned>(x))
KW_IS(float, __int_as_float, (int x), kw_detail::as<float>(x))
KW_IS(float, __uint_as_float, (unsigned x), kw_detail::as<float>(x))
KW_IS(long long, __double_as_longlong, (double x), kw_detail::as<long long>(x))
KW_IS(double, __longlong_as_double, (long long x), kw_detail::as<double>(x))
KW_IS(int, __double2hiint, (double x), __double_as_longlong(x) >> 32)
KW_IS(int, __double2loint, (double x), __double_as_longlong(x))
KW_IS(double, __hiloint2double, (int high, int low), __longlong_as_double(size_t(high) << 32 | unsigned(low)))
KW_IS(double, __int2double_rn, (int x), x)
KW_IS(double, __uint2double_rn, (unsigned x), x)
// clang-format on

KW_FUNCTION long long __mul64hi(long long a, long long b) {
  KW_RETURN(long long, "mul_hi((long)%1, (long)%2)", "r"(a), "r"(b));
}
KW_FUNCTION kw_detail::u64 __umul64hi(kw_detail::u64 a, kw_detail::u64 b) {
  KW_RETURN(kw_detail::u64, "mul_hi(%1, %2)", "r"(a), "r"(b));
}

KW_FUNCTION unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  unsigned result = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i)
    result |= ((size_t(high) << 32 | low) >> (choices >> 4 * i & 7) * 8 & 255) << 8 * i;
  return result;
}

// The place of the `offset`th bit that is set, counting up or down from `base`.
KW_FUNCTION unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  for (unsigned left = abs(offset); base<32; base += offset> 0 ? 1 : -1) {
    if (mask >> base & 1 && --left == 0) return base;
  }
  return ~0u;
}
