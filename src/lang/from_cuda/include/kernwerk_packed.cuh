// Bytes and half words side by side.
#pragma once

namespace kw_detail {

template <class Part, class Combine>
KW_FUNCTION unsigned side_by_side(unsigned a, unsigned b, Combine combine) {
  constexpr int bits = 8 * sizeof(Part), least = Part(-1) < 0 ? -(1 << (bits - 1)) : 0;
  unsigned result = 0;
#pragma unroll
  for (int at = 0; at < 32; at += bits) {
    const auto fit = [](int x) { return min(max(x, least), least + (1 << bits) - 1); };
    result |= (combine(int(Part(a >> at)), int(Part(b >> at)), fit) & ((1u << bits) - 1)) << at;
  }
  return result;
}

template <class A, class B>
KW_FUNCTION unsigned dot(unsigned a, unsigned b, unsigned sum) {
#pragma unroll
  for (unsigned i = 0; i < 4 / sizeof(A); ++i) sum += A(a >> 8 * sizeof(A) * i) * B(b >> 8 * i);
  return sum;
}

}  // namespace kw_detail

#define KW_PARTS(name, sign, value)                                                                 \
  KW_FUNCTION unsigned __v##name##2(unsigned x, unsigned y) {                                       \
    return kw_detail::side_by_side<sign short>(x, y, [](int a, int b, auto fit) { return value; }); \
  }                                                                                                 \
  KW_FUNCTION unsigned __v##name##4(unsigned x, unsigned y) {                                       \
    return kw_detail::side_by_side<sign char>(x, y, [](int a, int b, auto fit) { return value; });  \
  }
#define KW_SIGNED_PARTS(name, value) KW_PARTS(name##s, signed, value) KW_PARTS(name##u, unsigned, value)
KW_PARTS(add, unsigned, a + b)
KW_PARTS(sub, unsigned, a - b)
KW_PARTS(addss, signed, fit(a + b))
KW_PARTS(addus, unsigned, fit(a + b))
KW_PARTS(subss, signed, fit(a - b))
KW_PARTS(subus, unsigned, fit(a - b))
KW_PARTS(avgu, unsigned, (a + b + 1) >> 1)
KW_PARTS(haddu, unsigned, (a + b) >> 1)
KW_PARTS(cmpeq, unsigned, -(a == b))
KW_PARTS(cmpne, unsigned, -(a != b))
KW_PARTS(seteq, unsigned, a == b)
KW_PARTS(setne, unsigned, a != b)
KW_SIGNED_PARTS(min, min(a, b))
KW_SIGNED_PARTS(max, max(a, b))
KW_SIGNED_PARTS(absdiff, abs(a - b))
KW_SIGNED_PARTS(cmpgt, -(a > b))
KW_SIGNED_PARTS(cmplt, -(a < b))
KW_SIGNED_PARTS(cmpge, -(a >= b))
KW_SIGNED_PARTS(cmple, -(a <= b))
KW_SIGNED_PARTS(setgt, a > b)
KW_SIGNED_PARTS(setlt, a < b)
KW_SIGNED_PARTS(setge, a >= b)
KW_SIGNED_PARTS(setle, a <= b)

// clang-format off
KW_IS(int, __dp4a, (int a, int b, int sum), (kw_detail::dot<signed char, signed char>(a, b, sum)))
KW_IS(unsigned, __dp4a, (unsigned a, unsigned b, unsigned sum), (kw_detail::dot<unsigned char, unsigned char>(a, b, sum)))
KW_IS(int, __dp4a, (char4 a, char4 b, int sum), __dp4a(kw_detail::as<int>(a), kw_detail::as<int>(b), sum))
KW_IS(unsigned, __dp4a, (uchar4 a, uchar4 b, unsigned sum), __dp4a(kw_detail::as<unsigned>(a), kw_detail::as<unsigned>(b), sum))
KW_IS(int, __dp2a_lo, (int a, int b, int sum), (kw_detail::dot<short, signed char>(a, b, sum)))
KW_IS(unsigned, __dp2a_lo, (unsigned a, unsigned b, unsigned sum), (kw_detail::dot<unsigned short, unsigned char>(a, b, sum)))
KW_IS(int, __dp2a_hi, (int a, int b, int sum), __dp2a_lo(a, b >> 16, sum))
KW_IS(unsigned, __dp2a_hi, (unsigned a, unsigned b, unsigned sum), __dp2a_lo(a, b >> 16, sum))
KW_IS(unsigned, __vabs2, (unsigned a), __vabsdiffs2(a, 0))
KW_IS(unsigned, __vabs4, (unsigned a), __vabsdiffs4(a, 0))
KW_IS(unsigned, __vneg2, (unsigned a), __vsub2(0, a))
KW_IS(unsigned, __vneg4, (unsigned a), __vsub4(0, a))
KW_IS(unsigned, __vsads4, (unsigned a, unsigned b), __dp4a(__vabsdiffs4(a, b), 0x01010101u, 0u))
KW_IS(unsigned, __vsadu4, (unsigned a, unsigned b), __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u))
// clang-format on
