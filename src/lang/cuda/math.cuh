// Math, common and relational functions. Each is written for scalars only, unless vectors give other values.

// CUDA's functions of these names are within OpenCL C's error bounds.
#define KW_AS_CUDA(name)            \
  template <class T, class... Rest> \
  KW_FN T name(T x, Rest... rest) { \
    if constexpr (sizeof(T) == 4)   \
      return ::name##f(x, rest...); \
    else                            \
      return ::name(x, rest...);    \
  }
KW_AS_CUDA(acos)
KW_AS_CUDA(acosh)
KW_AS_CUDA(asin)
KW_AS_CUDA(asinh)
KW_AS_CUDA(atan)
KW_AS_CUDA(atan2)
KW_AS_CUDA(atanh)
KW_AS_CUDA(cbrt)
KW_AS_CUDA(ceil)
KW_AS_CUDA(copysign)
KW_AS_CUDA(cos)
KW_AS_CUDA(cosh)
KW_AS_CUDA(cospi)
KW_AS_CUDA(erf)
KW_AS_CUDA(erfc)
KW_AS_CUDA(exp)
KW_AS_CUDA(exp10)
KW_AS_CUDA(exp2)
KW_AS_CUDA(expm1)
KW_AS_CUDA(fabs)
KW_AS_CUDA(fdim)
KW_AS_CUDA(floor)
KW_AS_CUDA(fma)
KW_AS_CUDA(fmax)
KW_AS_CUDA(fmin)
KW_AS_CUDA(fmod)
KW_AS_CUDA(frexp)
KW_AS_CUDA(hypot)
KW_AS_CUDA(ldexp)
KW_AS_CUDA(lgamma)
KW_AS_CUDA(log)
KW_AS_CUDA(log10)
KW_AS_CUDA(log1p)
KW_AS_CUDA(log2)
KW_AS_CUDA(logb)
KW_AS_CUDA(modf)
KW_AS_CUDA(nextafter)
KW_AS_CUDA(pow)
KW_AS_CUDA(remainder)
KW_AS_CUDA(rint)
KW_AS_CUDA(round)
KW_AS_CUDA(rsqrt)
KW_AS_CUDA(sin)
KW_AS_CUDA(sinh)
KW_AS_CUDA(sinpi)
KW_AS_CUDA(sqrt)
KW_AS_CUDA(tan)
KW_AS_CUDA(tanh)
KW_AS_CUDA(tgamma)
KW_AS_CUDA(trunc)

template <class T>
KW_FN T mad(T x, T y, T z) {
  return fma(x, y, z);
}

template <class T>
constexpr T infinity = __builtin_bit_cast(float, 0x7f800000);
template <class T>
constexpr T not_a_number = __builtin_bit_cast(float, 0x7fc00000);

KW_FN float nan(uint code) { return as<float>(code | 0x7fc00000); }
KW_FN double nan(ulong code) { return as<double>(code | 0x7ff8000000000000); }

// The second term holds what a float cannot of 1 / pi.
KW_FN float over_pi(float x) { return fma(x, 0.318309873f, x * 1.28412765e-8f); }
KW_FN double over_pi(double x) { return x / 3.14159265358979323846; }
template <class T>
KW_FN T acospi(T x) {
  return over_pi(acos(x));
}
template <class T>
KW_FN T asinpi(T x) {
  return over_pi(asin(x));
}
template <class T>
KW_FN T atanpi(T x) {
  return over_pi(atan(x));
}
template <class T>
KW_FN T atan2pi(T y, T x) {
  return over_pi(atan2(y, x));
}
template <class T>
KW_FN T tanpi(T x) {
  return sinpi(x) / (cospi(x) + T(0));
}

KW_FN float sincos(float x, float* cosine) {
  float sine;
  ::sincosf(x, &sine, cosine);
  return sine;
}
KW_FN double sincos(double x, double* cosine) {
  double sine;
  ::sincos(x, &sine, cosine);
  return sine;
}

template <class T>
KW_FN T fract(T x, T* whole) {
  const T below = floor(x);
  *whole = below;
  if (x != x) return x;
  if (x == 0 || fabs(x) == infinity<T>) return copysign(T(0), x);
  return fmin(x - below, T(sizeof(T) == 4 ? 0x1.fffffep-1 : 0x1.fffffffffffffp-1));
}

template <class T>
KW_FN int ilogb(T x) {
  return x != x ? highest<int> : sizeof(T) == 4 ? ::ilogbf(x) : ::ilogb(double(x));
}

template <class T>
KW_FN T lgamma_r(T x, int* sign_of_gamma) {
  const T below = floor(x);
  *sign_of_gamma = x > 0 ? 1 : x == below || x != x ? 0 : floor(below / 2) * 2 == below ? 1 : -1;
  return lgamma(x);
}

template <class T>
KW_FN T maxmag(T x, T y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}
template <class T>
KW_FN T minmag(T x, T y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

template <class T>
KW_FN T pown(T x, int n) {
  if (n >= 0 && n <= 4)
    return n == 0 ? 1 : n == 1 ? x : n == 2 ? x * x : n == 3 ? x * x * x : (x * x) * (x * x);
  constexpr int exact = 1 << 24;  // Past this, a float no longer holds n.
  return n >= -exact && n <= exact ? pow(x, T(n)) : T(pow(double(x), double(n)));
}

template <class T>
KW_FN T powr(T x, T y) {
  const bool is_undefined =
      !(x >= 0) || y != y || (y == 0 && (x == 0 || x == infinity<T>)) || (x == 1 && fabs(y) == infinity<T>);
  return is_undefined ? not_a_number<T> : pow(fabs(x), y);
}

template <class T>
KW_FN T rootn(T x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return not_a_number<T>;
  const double size = fabs(x), power = 1.0 / n;
  double root = pow(size, power);
  // Makes up for the rounding of 1 / n, which the logarithm magnifies.
  if (sizeof(T) == 8 && root > 0 && root < infinity<double>)
    root = fma(root, fma(-power, double(n), 1.0) / n * log(size), root);
  return n % 2 == 0 ? T(root) : copysign(T(root), x);
}

// OpenCL C asks for seven bits of the quotient; CUDA gives three.
template <class T>
KW_FN T remquo(T x, T y, int* quotient) {
  const T rest = remainder(fabs(x), fabs(y));
  const T count = rint(fmod(fabs(x), 128 * fabs(y)) / fabs(y) - rest / fabs(y));
  const int low_bits = count == count ? int(count) & 127 : 0;
  *quotient = (x < 0) != (y < 0) ? -low_bits : low_bits;
  return copysign(T(1), x) * rest;
}

#define KW_APPROXIMATE(name, instruction)                 \
  KW_FN float name(float x) {                             \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x)); \
    return x;                                             \
  }
KW_APPROXIMATE(native_cos, "cos")
KW_APPROXIMATE(native_exp2, "ex2")
KW_APPROXIMATE(native_log2, "lg2")
KW_APPROXIMATE(native_recip, "rcp")
KW_APPROXIMATE(native_rsqrt, "rsqrt")
KW_APPROXIMATE(native_sin, "sin")
KW_APPROXIMATE(native_sqrt, "sqrt")
KW_FN float native_divide(float x, float y) { return x * native_recip(y); }
KW_FN float native_exp(float x) { return native_exp2(x * 1.44269502f); }
KW_FN float native_exp10(float x) { return native_exp2(x * 3.32192802f); }
KW_FN float native_log(float x) { return native_log2(x) * 0.693147182f; }
KW_FN float native_log10(float x) { return native_log2(x) * 0.30103001f; }
KW_FN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
KW_FN float native_tan(float x) { return native_divide(native_sin(x), native_cos(x)); }

// The hardware's sine and logarithm are not within 8192 ulp near their zeros.
KW_FN float half_cos(float x) { return cos(x); }
KW_FN float half_divide(float x, float y) { return x / y; }
KW_FN float half_exp(float x) { return native_exp(x); }
KW_FN float half_exp2(float x) { return native_exp2(x); }
KW_FN float half_exp10(float x) { return native_exp10(x); }
KW_FN float half_log(float x) { return log(x); }
KW_FN float half_log2(float x) { return log2(x); }
KW_FN float half_log10(float x) { return log10(x); }
KW_FN float half_powr(float x, float y) { return powr(x, y); }
KW_FN float half_recip(float x) { return native_recip(x); }
KW_FN float half_rsqrt(float x) { return native_rsqrt(x); }
KW_FN float half_sin(float x) { return sin(x); }
KW_FN float half_sqrt(float x) { return native_sqrt(x); }
KW_FN float half_tan(float x) { return tan(x); }

template <class T>
KW_FN T degrees(T x) {
  return x * T(57.2957795130823208768);
}
template <class T>
KW_FN T radians(T x) {
  return x * T(0.0174532925199432957692);
}
template <class T>
KW_FN T mix(T x, T y, T share) {
  return fma(y - x, share, x);
}
template <class T>
KW_FN T step(T edge, T x) {
  return x < edge ? 0 : 1;
}
template <class T>
KW_FN T sign(T x) {
  return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0;
}

template <class T>
KW_FN T smoothstep(T low, T high, T x) {
  const T t = clamp((x - low) / (high - low), T(0), T(1));
  return t * t * (3 - 2 * t);
}

// True is 1 for scalars and -1 for vectors. A test of one value ignores y.
#define KW_RELATION(name, test)                                 \
  template <class T>                                            \
  KW_FN int name(T x, T y = {}) {                               \
    return test;                                                \
  }                                                             \
  template <class T, int N>                                     \
  KW_FN Vec<Signed<T>, N> name(Vec<T, N> x, Vec<T, N> y = {}) { \
    KW_RETURN_LANES(Signed<T>, N, -name(x.s[i], y.s[i]));       \
  }
KW_RELATION(isequal, x == y)
KW_RELATION(isnotequal, x != y)
KW_RELATION(isgreater, x > y)
KW_RELATION(isgreaterequal, x >= y)
KW_RELATION(isless, x < y)
KW_RELATION(islessequal, x <= y)
KW_RELATION(islessgreater, x<y || x> y)
KW_RELATION(isordered, x == x && y == y)
KW_RELATION(isunordered, x != x || y != y)
KW_RELATION(isfinite, fabs(x) < infinity<T>)
KW_RELATION(isinf, fabs(x) == infinity<T>)
KW_RELATION(isnan, x != x)
KW_RELATION(isnormal, fabs(x) < infinity<T> && fabs(x) >= T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022))
KW_RELATION(signbit, as<Signed<T>>(x) < 0)
