#pragma once

#include <kernwerk_narrow.h>

namespace kw_detail {
KW_FUNCTION float from_bfloat16(unsigned bits) { return __uint_as_float(bits << 16); }
KW_FUNCTION unsigned to_bfloat16(float x) {
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
}  // namespace kw_detail

KW_NARROW_REAL(__nv_bfloat16, bfloat16, kw_detail::from_bfloat16, kw_detail::to_bfloat16)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
