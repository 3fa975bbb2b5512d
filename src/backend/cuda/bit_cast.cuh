// __builtin_bit_cast for NVRTC before 12.3, which lacks it. Translated OpenCL C uses it in constants, so it
// is done by arithmetic. What that cannot give, such as a NaN with a payload, is not a constant, and is
// refused.

#pragma nv_diag_suppress 39  // division by zero

namespace kw_bits {

template <class T>
constexpr bool is_real = T(0.5) > T(0) && T(0.5) < T(1);

__device__ int needs_nvrtc_12_3();

template <class Real>
struct Format {
  using Bits = unsigned long long;
  static constexpr int digits = sizeof(Real) == 4 ? 23 : 52, top = sizeof(Real) == 4 ? 255 : 2047;
  static constexpr Bits one = Bits{1} << digits, sign = one * (top + 1), infinity = one * top;
  // The compiler gives 0 / 0 a sign.
  static constexpr Real infinite = Real(1) / Real(0), quiet = -(Real(0) / Real(0));

  __device__ static constexpr Real value_of(Bits bits) {
    const int exponent = bits >> digits & top;
    if (exponent == top && bits % one != 0)
      return (bits & (sign | (sign - 1))) == infinity + one / 2 ? quiet : needs_nvrtc_12_3();
    Real value = exponent == top ? infinite : bits % one + (exponent == 0 ? 0 : one);
    for (int shift = (exponent == 0 ? 1 : exponent) - top / 2 - digits; shift != 0 && exponent != top;) {
      const int step = shift < -32 ? -32 : shift > 32 ? 32 : shift;
      value = step < 0 ? value / (Bits{1} << -step) : value * (Bits{1} << step);
      shift -= step;
    }
    return bits & sign ? -value : value;
  }
};

template <class To, class From>
__device__ constexpr To cast(From from) {
  static_assert(is_real<To> || !is_real<From>, "the bits of a real number in a constant need NVRTC 12.3");
  if constexpr (is_real<To> && !is_real<From>) {
    return Format<To>::value_of(from);
  } else {
    return static_cast<To>(from);
  }
}

}  // namespace kw_bits

#define __builtin_bit_cast(To, value) kw_bits::cast<To>(value)
