#pragma once

#include <kernwerk_narrow.h>

namespace kw_detail {
KW_FUNCTION float from_half(unsigned bits) { KW_RETURN(float, "kw_from_half(%1)", "r"(bits)); }
KW_FUNCTION unsigned to_half(float x) { KW_RETURN(unsigned, "kw_float_to_half_rte(%1)", "r"(x)); }
}  // namespace kw_detail

KW_NARROW_REAL(__half, half, kw_detail::from_half, kw_detail::to_half)
typedef __half half;
typedef __half2 half2;

#define KW_TO_HALF(rounding, mode)                                           \
  KW_FUNCTION __half __float2half_##rounding(float x) {                      \
    __half narrow;                                                           \
    asm("opencl kw_float_to_half_" mode "(%1)" : "=r"(narrow.__x) : "r"(x)); \
    return narrow;                                                           \
  }
KW_TO_HALF(rz, "rtz")
KW_TO_HALF(ru, "rtp")
KW_TO_HALF(rd, "rtn")
