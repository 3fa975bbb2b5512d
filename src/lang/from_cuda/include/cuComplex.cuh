#pragma once

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

// Division scales its operands, so that their squares do not overflow.
// clang-format off
#define KW_COMPLEX(C, T, f)                                                                          \
  KW_CONSTEXPR C make_##C(T real, T imaginary) { return {real, imaginary}; }                         \
  KW_IS(T, cuCreal##f, (C a), a.x)                                                                   \
  KW_IS(T, cuCimag##f, (C a), a.y)                                                                   \
  KW_IS(T, cuCabs##f, (C a), hypot(a.x, a.y))                                                        \
  KW_IS(C, cuConj##f, (C a), make_##C(a.x, -a.y))                                                    \
  KW_IS(C, cuCadd##f, (C a, C b), make_##C(a.x + b.x, a.y + b.y))                                    \
  KW_IS(C, cuCsub##f, (C a, C b), make_##C(a.x - b.x, a.y - b.y))                                    \
  KW_IS(C, cuCmul##f, (C a, C b), make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x))            \
  KW_IS(C, cuCfma##f, (C a, C b, C c), cuCadd##f(cuCmul##f(a, b), c))                                \
  KW_FUNCTION C cuCdiv##f(C a, C b) {                                                                \
    const T size = fabs(b.x) + fabs(b.y), x = b.x / size, y = b.y / size, square = x * x + y * y;    \
    return cuCmul##f({a.x / size, a.y / size}, {x / square, -y / square});                           \
  }
KW_COMPLEX(cuFloatComplex, float, f)
KW_COMPLEX(cuDoubleComplex, double, )

KW_IS(cuComplex, make_cuComplex, (float real, float imaginary), make_float2(real, imaginary))
KW_IS(cuDoubleComplex, cuComplexFloatToDouble, (cuFloatComplex a), make_double2(a.x, a.y))
KW_IS(cuFloatComplex, cuComplexDoubleToFloat, (cuDoubleComplex a), make_float2(a.x, a.y))
// clang-format on
