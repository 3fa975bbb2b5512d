#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

#include "check.cuh"

__global__ void integers(int* report) {
  const unsigned x = hide(0x80f0a5c8u), y = hide(0x7f10ff01u), zero = hide(0u);
  const unsigned long long both = hide(0x00f0000000000100ULL);
  CHECK(__popc(x) == 12 && __popcll(both) == 5 && __brev(x) == 0x13a50f01);
  CHECK(__brevll(both) == 0x0080000000000f00 && __clz(y) == 1 && __clz(zero) == 32 && __clzll(both) == 8);
  CHECK(__ffs(x) == 4 && __ffs(zero) == 0 && __ffsll(both) == 9 && __clzll(zero) == 64);
  CHECK(__mul24(hide(0x01ffffff), 5) == -5 && __umul24(hide(0x01000003u), 5) == 15);
  CHECK(__mulhi(hide(-2), INT_MAX) == -1 && __umulhi(x, 16) == 8);
  CHECK(__mul64hi(hide(-1LL), 2) == -1 && __umul64hi(both, 1 << 16) == 0xf0);
  CHECK(__hadd(hide(INT_MAX), INT_MAX - 1) == INT_MAX - 1 && __rhadd(hide(-3), 0) == -1);
  CHECK(__uhadd(~zero, 2) == 0x80000000 && __urhadd(~zero, 2) == 0x80000001);
  CHECK(__sad(hide(-3), 4, 10) == 17 && __usad(zero, 4, 10) == 14 && abs(hide(-3LL)) == 3);
  CHECK(min(hide(-1), 1u) == 1 && max(hide(-1L), -2L) == -1 && umin(x, y) == y && llmax(hide(-1), 0) == 0);
  CHECK(__byte_perm(x, y, hide(0x7140u)) == 0x7fa501c8 && __funnelshift_l(x, y, hide(36)) == 0xf10ff018);
  CHECK(__funnelshift_r(x, y, hide(4)) == 0x180f0a5c && __funnelshift_rc(x, y, hide(40)) == y);
  CHECK(__vadd4(x, y) == 0xff00a4c9 && __vaddus4(x, y) == 0xffffffc9 && __vsubss4(x, y) == 0x80e0a6c7);
  CHECK(__vmaxs2(x, y) == y && __vminu2(x, y) == 0x7f10a5c8 && __vcmpgtu4(x, y) == 0xffff00ff);
  CHECK(__vabsdiffu4(x, y) == 0x01e05ac7 && __vsadu4(x, y) == 514 && __vavgu4(x, y) == 0x8080d265);
  CHECK(__vabs4(x) == 0x80105b38 && __vneg2(y) == 0x80f000ff && __vcmpges4(x, y) == 0);
  CHECK(__vsetgtu4(x, y) == 0x01010001 && __vhaddu4(x, y) == 0x7f80d264 && __vsads4(x, y) == 434);
  CHECK(__dp4a(int(x), int(y), 1) == -16476 && __dp4a(x, y, 0u) == 62371);
  CHECK(__dp2a_lo(x, y, 0u) == 0xa5c8 + 0x80f0 * 255 && __dp2a_hi(hide(-1), int(y), 0) == -143);
  CHECK(__fns(x, 0, 2) == 6 && __fns(x, 31, -2) == 23 && __fns(x, 0, 0) == ~0u && __fns(x, 3, 0) == 3);
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  CHECK(lane == threadIdx.x % warpSize && __ldg(report) == 0);
}

__global__ void reals(int* report) {
  const float half_way = hide(-2.5f), nan = hide(NAN), huge = hide(1e30f), one = hide(1.f),
              tiny = hide(1e-10f);
  CHECK(__float2int_rn(half_way) == -2 && __float2int_rd(half_way) == -3 && __float2int_ru(half_way) == -2);
  CHECK(__float2int_rz(huge) == INT_MAX && __float2int_rz(-huge) == INT_MIN && __float2int_rz(nan) == 0);
  CHECK(__float2uint_rz(half_way) == 0 && __float2ull_rn(huge) == ULLONG_MAX);
  CHECK(__double2ll_rd(half_way) == -3);
  CHECK(int(huge) == INT_MAX && unsigned(half_way) == 0 && int(nan) == 0);
  CHECK(__int2float_rz(hide(INT_MAX)) == 0x1.fffffep30f && __uint2float_ru(hide(0x1000001u)) == 0x1000002);
  CHECK(__double2float_rd(hide(0.1)) == 0x1.999998p-4f && __ll2double_ru(hide(LLONG_MAX)) == 0x1p63);
  CHECK(__float_as_uint(half_way) == 0xc0200000 && __hiloint2double(hide(0x3ff00000), 1) == 1 + DBL_EPSILON);
  CHECK(__fadd_ru(one, tiny) == 1 + FLT_EPSILON && __fadd_rd(one, tiny) == 1 && __fsub_rz(one, tiny) < 1);
  CHECK(__fadd_rz(hide(FLT_MAX), FLT_MAX) == FLT_MAX && signbit(__fsub_rd(one, one)));
  CHECK(__fdiv_rd(one, 3) == 0x1.555554p-2f && __frcp_ru(3 * one) == 0x1.555556p-2f);
  CHECK(__fsqrt_rd(2 * one) == 0x1.6a09e6p0f && __fsqrt_ru(2 * one) == 0x1.6a09e8p0f);
  const float near = hide(1 + FLT_EPSILON), square = 1 + 2 * FLT_EPSILON;
  CHECK(__fmul_rn(near, near) - square == 0 && __fmaf_rn(near, near, -square) == 0x1p-46f);
  CHECK(__fmul_ru(near, near) > square && __fmaf_rd(near, near, -tiny) < square && __dadd_ru(one, 1e-30) > 1);
  CHECK(__dmul_ru(hide(1 + DBL_EPSILON), 1 + DBL_EPSILON) == 1 + 3 * DBL_EPSILON);
  CHECK(__dmul_rd(hide(0.5), 3) == 1.5);
  CHECK(__ddiv_rd(one, 3) == 1. / 3 && __ddiv_ru(one, 3) > 1. / 3 && __dsqrt_rz(2 * one) < M_SQRT2);
  CHECK(__saturatef(half_way) == 0 && __saturatef(huge) == 1 && __saturatef(nan) == 0);
  CHECK(fminf(nan, one) == 1 && max(one, nan) == 1 && copysignf(3, half_way) == -3 && fdimf(one, 3) == 0);
  CHECK(rintf(half_way) == -2 && roundf(half_way) == -3 && lrintf(half_way) == -2 && llround(half_way) == -3);
  CHECK(floorf(half_way) == -3 && ceil(half_way) == -2 && truncf(half_way) == -2);
  CHECK(fmodf(half_way, 2) == -0.5f);
  CHECK(isnan(nan) && isinf(huge * huge) && isfinite(huge) && !isfinite(hide(CUDART_INF)));
  CHECK(ilogbf(huge) == 99);
  int exponent, quotient;
  float whole, sine, cosine;
  CHECK(frexpf(half_way, &exponent) == -0.625f && exponent == 2 && ldexpf(one, hide(-3)) == 0.125f);
  CHECK(modff(half_way, &whole) == -0.5f && whole == -2 && nextafterf(one, 2) == near);
  CHECK(remquof(7 * one, 2, &quotient) == -1 && quotient == 4);
  sincospif(half_way, &sine, &cosine);
  CHECK(sine == -1 && cosine == 0 && fabsf(norm3df(one, 2, 2) - 3) < 1e-6f);
  CHECK(fabsf(powf(half_way, 3) + 15.625f) < 1e-5f);
  CHECK(fabs(pow(4.0 * one, 0.5) - 2) < 1e-14 && fabs(pow(hide(2.0), 3) - 8) < 1e-14 && __isnanf(nan));
  static_assert(sizeof(sqrt(1.f)) == 4 && sizeof(sqrt(1.)) == 8 && sizeof(pow(1.f, 2)) == 4);

  CHECK(__half_as_ushort(__float2half(hide(0.1f))) == 0x2e66);
  CHECK(__half2float(__ushort_as_half(hide(1))) == 0x1p-24f);
  CHECK(__half_as_ushort(__float2half_ru(hide(0.1f))) == 0x2e67 && __hisinf(__float2half(huge)) == 1);
  CHECK(float(half(2048 * one) + half(one)) == 2048);
  CHECK(float(__hfma(half(one), half(2049.f), half(3.f))) == 2052);
  const half2 pair = __floats2half2_rn(one, half_way);
  CHECK(__high2float(__hmul2(pair, pair)) == 6.25f && __low2float(pair + pair) == 2 && __hlt(pair.y, pair.x));
  CHECK(__bfloat16_as_ushort(__float2bfloat16(hide(0.1f))) == 0x3dcd && float(nv_bfloat16(257 * one)) == 256);
  CHECK(__low2float(h2floor(__lowhigh2highlow(-pair))) == 2 && float(half(hide(2049LL))) == 2048);
  const cuFloatComplex product = cuCmulf(make_cuFloatComplex(one, 2), make_cuFloatComplex(3, 4));
  CHECK(cuCrealf(product) == -5 && cuCimagf(cuConjf(product)) == -10);
  CHECK(fabs(cuCabs(cuCdiv(cuComplexFloatToDouble(product), make_cuDoubleComplex(1, 2))) - 5) < 1e-14);
}
