#pragma once

// In OpenCL C, an integer division by zero, or of the least value by -1, gives some value. On x86 it traps.
// A division of floats is rounded correctly only under an option that not every driver has.

#include <string>

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// Among a source's flags, it asks for OpenCL C whose divisions cannot trap. It stays among the translation's
/// flags, which bundles store, if every division could be guarded. It is not for the driver.
inline constexpr std::string_view guarded_division_flag = "-guard-division";

inline constexpr std::string_view correct_rounding_option = "-cl-fp32-correctly-rounded-divide-sqrt";

/// It takes that option's place for a driver that lacks it, and has exact_rounding.clh do the work. It is not
/// for the driver either.
inline constexpr std::string_view exact_rounding_flag = "-round-exactly";

/// Whether the expression is a /, /= or sqrt in float that the compiler does not work out itself.
bool needs_exact_rounding(const Expr& expr);

/// A function for a vector of floats, with `operands` parameters, that calls `scalar` for each lane. {0}
/// stands for the type, {1} for the name.
std::string lane_by_lane_definition(std::string_view scalar, std::size_t operands);

/// Whether the expression is a /, %, /= or %= that may trap.
bool may_trap(const Expr& expr);

/// Whether evaluating it twice is the same as once.
bool is_repeatable(const Expr& expr);

/// A function of x and y that gives y, or 1 where x / y would trap. {0} stands for the type, {1} for the
/// name.
std::string safe_divisor_definition(Type type);

}  // namespace kernwerk::lang
