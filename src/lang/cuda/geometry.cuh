// Geometric functions.

template <class T>
KW_FN T dot(T x, T y) {
  return x * y;
}
template <class T, int N>
KW_FN T dot(Vec<T, N> x, Vec<T, N> y) {
  T sum = x.s[0] * y.s[0];
  KW_FOR_LANES(N - 1) sum += x.s[i + 1] * y.s[i + 1];
  return sum;
}

template <class T, int N>
KW_FN Vec<T, N> cross(Vec<T, N> x, Vec<T, N> y) {
  return {{x.s[1] * y.s[2] - x.s[2] * y.s[1], x.s[2] * y.s[0] - x.s[0] * y.s[2],
           x.s[0] * y.s[1] - x.s[1] * y.s[0], 0}};
}

template <class T, int N>
KW_FN Vec<T, N> scaled(Vec<T, N> v, T factor) {
  KW_RETURN_LANES(T, N, v.s[i] * factor);
}

template <class T>
KW_FN T displacement(T x, T y) {
  return x - y;
}
template <class T, int N>
KW_FN Vec<T, N> displacement(Vec<T, N> x, Vec<T, N> y) {
  KW_RETURN_LANES(T, N, x.s[i] - y.s[i]);
}

// Whether a sum of squares has neither overflowed nor lost bits.
template <class T>
KW_FN bool is_sound(T square) {
  return square >= T(sizeof(T) == 4 ? 0x1p-100 : 0x1p-960) && square < infinity<T>;
}

// The power of 2 that brings a vector with an unsound square into range.
template <class T>
KW_FN T rescue(T square) {
  return square < 1 ? T(sizeof(T) == 4 ? 0x1p100 : 0x1p600) : T(sizeof(T) == 4 ? 0x1p-80 : 0x1p-600);
}

template <class T>
KW_FN T length(T x) {
  return fabs(x);
}
template <class T, int N>
KW_FN T length(Vec<T, N> v) {
  const T square = dot(v, v);
  if (is_sound(square)) return sqrt(square);
  v = scaled(v, rescue(square));
  return sqrt(dot(v, v)) / rescue(square);
}

template <class T>
KW_FN T normalize(T x) {
  return x == 0 || x != x ? x : copysign(T(1), x);
}
template <class T, int N>
KW_FN Vec<T, N> normalize(Vec<T, N> v) {
  T square = dot(v, v);
  if (!is_sound(square)) {
    v = scaled(v, rescue(square));
    if (dot(v, v) == infinity<T>) {
      KW_FOR_LANES(N) v.s[i] = copysign(T(fabs(v.s[i]) == infinity<T>), v.s[i]);
    }
    square = dot(v, v);
    if (square == 0) return v;
  }
  return scaled(v, rsqrt(square));
}

template <class V>
KW_FN auto distance(V x, V y) {
  return length(displacement(x, y));
}

template <class V>
KW_FN float fast_length(V v) {
  return native_sqrt(dot(v, v));
}
template <class V>
KW_FN float fast_distance(V x, V y) {
  return fast_length(displacement(x, y));
}

KW_FN float fast_normalize(float x) { return normalize(x); }
template <int N>
KW_FN Vec<float, N> fast_normalize(Vec<float, N> v) {
  const float square = dot(v, v);
  return scaled(v, square < 0x1p-126f ? 1 : native_rsqrt(square));
}
