// Integer functions, and those that integers share with reals. Each is written for scalars only.

template <class T>
KW_FN T min(T x, T y) {
  return ::min(x, y);
}
template <class T>
KW_FN T max(T x, T y) {
  return ::max(x, y);
}
template <class T>
KW_FN T clamp(T x, T low, T high) {
  return ::min(::max(x, low), high);
}

template <class T>
KW_FN T bitselect(T no, T yes, T mask) {
  using U = Unsigned<T>;
  return as<T>(U((as<U>(no) & ~as<U>(mask)) | (as<U>(yes) & as<U>(mask))));
}

template <class T>
KW_FN Unsigned<T> abs_diff(T x, T y) {
  return x > y ? Unsigned<T>(x) - Unsigned<T>(y) : Unsigned<T>(y) - Unsigned<T>(x);
}
template <class T>
KW_FN Unsigned<T> abs(T x) {
  // ptxas takes the result of an abs instruction to be positive as an int, which that of INT_MIN is not.
  if constexpr (is_signed<T> && sizeof(T) <= 4) {
    return __sad(x, 0, 0);
  } else {
    return x < 0 ? -Unsigned<T>(x) : Unsigned<T>(x);
  }
}

template <class T>
KW_FN T add_sat(T x, T y) {
  const T sum = Unsigned<T>(x) + Unsigned<T>(y);
  if (y < 0) return sum > x ? lowest<T> : sum;
  return sum < x ? highest<T> : sum;
}

template <class T>
KW_FN T sub_sat(T x, T y) {
  const T difference = Unsigned<T>(x) - Unsigned<T>(y);
  if (y < 0) return difference < x ? highest<T> : difference;
  return difference > x ? lowest<T> : difference;
}

template <class T>
KW_FN T hadd(T x, T y) {
  return (x & y) + ((x ^ y) >> 1);
}
template <class T>
KW_FN T rhadd(T x, T y) {
  return (x | y) - ((x ^ y) >> 1);
}

template <class T>
KW_FN T clz(T x) {
  return sizeof(T) == 8 ? __clzll(x) : __clz(Unsigned<T>(x)) - (32 - bits<T>);
}
template <class T>
KW_FN T popcount(T x) {
  return sizeof(T) == 8 ? __popcll(x) : __popc(Unsigned<T>(x));
}

template <class T>
KW_FN T rotate(T x, T by) {
  if (sizeof(T) == 4) return __funnelshift_l(x, x, by);
  const Unsigned<T> value = x;
  const int count = by & (bits<T> - 1);
  return value << count | value >> (-count & (bits<T> - 1));
}

template <class T>
KW_FN T mul_hi(T x, T y) {
  if (sizeof(T) == 8) return is_signed<T> ? __mul64hi(x, y) : __umul64hi(x, y);
  if (sizeof(T) == 4) return is_signed<T> ? __mulhi(x, y) : __umulhi(x, y);
  return uint(x) * uint(y) >> bits<T> % 32;
}
template <class T>
KW_FN T mad_hi(T x, T y, T z) {
  return Unsigned<T>(mul_hi(x, y)) + Unsigned<T>(z);
}

template <class T>
KW_FN T mad_sat(T x, T y, T z) {
  if constexpr (sizeof(T) < 8) {
    using Wide = typename Either<is_signed<T>, long, ulong>::type;
    return saturate<T>(Wide(x) * y + z);
  } else {
    const ulong low = ulong(x) * ulong(y) + ulong(z);
    const T high = mul_hi(x, y) + (low < ulong(z)) - (z < 0);
    if (high == (T(low) < 0 ? T(-1) : T(0))) return low;
    return high < 0 ? lowest<T> : highest<T>;
  }
}

// A full multiplication is no slower, and the two agree wherever the result is defined.
template <class T>
KW_FN T mul24(T x, T y) {
  return uint(x) * uint(y);
}
template <class T>
KW_FN T mad24(T x, T y, T z) {
  return uint(x) * uint(y) + uint(z);
}

template <class T, class U>
KW_FN auto upsample(T high, U low) {
  using Wide = BySize<2 * sizeof(T), void, ushort, uint, ulong>;
  return typename Either<is_signed<T>, Signed<Wide>, Wide>::type(Wide(high) << bits<T> | low);
}
