#pragma once

/// @file
/// The element-wise operations, for choosing one at run time.

#include <cstdint>

namespace kernwerk {

/// One value for each operator and function of expressions.
enum class Operation : std::uint8_t {
  positive,
  negative,
  bit_not,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  logical_and,
  logical_or,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  min,
  max,
  pow,
  atan2,
  hypot,
  fmod,
  make_complex,
  abs,
  real,
  imag,
  conj,
  exp,
  expm1,
  log,
  log1p,
  log2,
  log10,
  sqrt,
  cbrt,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  erf,
  floor,
  ceil,
  round,
  trunc,
  isnan,
  isinf,
  isfinite,
  where,
};

}  // namespace kernwerk
