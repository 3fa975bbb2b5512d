// Calls OpenCL C's built-in functions, so that .ci/nvrtc compiles them. It is never run.

// clang-format off
constant float specials[] = {INFINITY, -INFINITY, NAN, HUGE_VALF, as_float(0x7f800000), as_float(1u)};
constant double double_specials[] = {HUGE_VAL, NAN, as_double(0x3ff0000000000001L)};

#define REALS(T)                                                                                            \
  kernel void reals_##T(global T* out, global int* whole, T x, T y, int n) {                                \
    out[0] = acos(x) + acosh(x) + acospi(x) + asin(x) + asinh(x) + asinpi(x) + atan(x) + atanh(x) +         \
             atanpi(x) + atan2(x, y) + atan2pi(x, y) + cbrt(x) + ceil(x) + copysign(x, y) + cos(x) +        \
             cosh(x) + cospi(x) + erf(x) + erfc(x) + exp(x) + exp2(x) + exp10(x) + expm1(x) + fabs(x) +     \
             fdim(x, y) + floor(x) + fma(x, y, x) + fmax(x, y) + fmin(x, y) + fmod(x, y) + hypot(x, y) +    \
             fract(x, out + 1) + frexp(x, whole) + ldexp(x, n) + lgamma(x) + lgamma_r(x, whole + 1) +       \
             log(x) + log2(x) + log10(x) + log1p(x) + logb(x) + mad(x, y, x) + maxmag(x, y) +               \
             minmag(x, y) + modf(x, out + 2) + nextafter(x, y) + pow(x, y) + pown(x, n) + powr(x, y) +      \
             remainder(x, y) + remquo(x, y, whole + 2) + rint(x) + rootn(x, n) + round(x) + rsqrt(x) +      \
             sin(x) + sincos(x, out + 3) + sinh(x) + sinpi(x) + sqrt(x) + tan(x) + tanh(x) + tanpi(x) +     \
             tgamma(x) + trunc(x) + clamp(x, y, y) + degrees(x) + radians(x) + mix(x, y, x) + sign(x) +     \
             step(x, y) + smoothstep(x, y, x) + bitselect(x, y, x);                                         \
    whole[3] = ilogb(x) + isfinite(x) + isinf(x) + isnan(x) + isnormal(x) + isordered(x, y) + signbit(x) +  \
               islessgreater(x, y) + convert_int_sat_rtp(x) + convert_uchar_sat_rte(x);                     \
  }                                                                                                         \
  kernel void vectors_##T(global T##4* out, global half* halves, T##4 x, T##4 y, uint4 order) {             \
    out[0] = cross(x, y) + normalize(x) + dot(x, y) + distance(x, y) + length(x) +                       \
             select(x, y, isless(x, y)) + vload4(1, (global T*)out) + convert_##T##4_rtz(order);            \
    vstore_half4_rtn(x, 0, halves);                                                                         \
  }
REALS(float)
REALS(double)

#define INTEGERS(T)                                                                                         \
  kernel void integers_##T(global T* out, T x, T y) {                                                       \
    out[0] = abs(x) + abs_diff(x, y) + add_sat(x, y) + sub_sat(x, y) + hadd(x, y) + rhadd(x, y) + clz(x) +  \
             clamp(x, y, y) + mad_hi(x, y, x) + mad_sat(x, y, x) + mul_hi(x, y) + rotate(x, y) + popcount(x); \
  }
INTEGERS(char)
INTEGERS(ushort)
INTEGERS(int)
INTEGERS(ulong)
// clang-format on

kernel void fast(global float* out, global const half* halves, float x, float4 v, int n) {
  out[0] = native_cos(x) + native_divide(x, v.x) + native_exp(x) + native_log2(x) + native_powr(x, x) +
           native_recip(x) + native_rsqrt(x) + half_tan(x) + half_sqrt(x) + fast_length(v) +
           fast_normalize(v).x + shuffle2(v, v, (uint2)(n)).x + vload_half(0, halves) + nan((uint)n) +
           mad24(n, n, n) + upsample(n, 1u) + specials[n] + double_specials[n];
}

kernel void together(global int* counts, global long* wide, local int* scratch) {
  const int id = get_global_id(0) + get_local_id(1) + get_group_id(2) + get_num_groups(0);
  event_t copy = async_work_group_copy(scratch, counts, 8, 0);
  wait_group_events(1, &copy);
  atomic_add(counts, atomic_inc(scratch) + atomic_cmpxchg(counts, 0, id) + atomic_max(scratch, id));
  atom_min(wide, atom_add(wide, id));
  barrier(CLK_LOCAL_MEM_FENCE);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  printf("%d %v2f\n", id, (float2)(1, 2));
}

kernel void sub_groups(global float* out, float x, int n) {
  out[get_sub_group_local_id()] = sub_group_reduce_max(x) + sub_group_reduce_add(n) +
                                  sub_group_broadcast(x, 0) + sub_group_scan_exclusive_min(x) +
                                  sub_group_any(n) + sub_group_all(n);
}

kernel void images(read_only image2d_t flat, read_only image3d_t deep, write_only image2d_t out,
                   sampler_t sampler) {
  const float4 sum =
      read_imagef(flat, sampler, (float2)(0.5f)) + convert_float4(read_imageui(deep, (int4)(1)));
  write_imagef(out, get_image_dim(flat) - 1, sum);
}
