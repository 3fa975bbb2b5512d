#pragma once

// In OpenCL C, an integer division by zero, or of the least value by -1, gives some value. On x86 it traps.

#include <string>

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// Among a source's flags, it asks for OpenCL C whose divisions cannot trap. It stays among the translation's
/// flags, which bundles store, if every division could be guarded. It is not for the driver.
inline constexpr std::string_view guarded_division_flag = "-guard-division";

/// Whether the expression is a /, %, /= or %= that may trap.
bool may_trap(const Expr& expr);

/// Whether evaluating it twice is the same as once.
bool is_repeatable(const Expr& expr);

/// A function of x and y that gives y, or 1 where x / y would trap. {0} stands for the type, {1} for the
/// name.
std::string safe_divisor_definition(Type type);

}  // namespace kernwerk::lang
