#pragma once

#include "lang/translate.hpp"
#include "lang/tree.hpp"

namespace kernwerk::loops {

/// The functions of a C file that none calls but main.
std::vector<std::string> outermost_functions(const lang::Source& source);

/// Parses a function and those that it calls; the file's others may hold any C. Without a name, it takes the
/// only outermost one.
const lang::Function& parse_function(lang::Unit& unit, const lang::Source& source, std::string name);

/// What OpenCL C calls a function of math.h; empty for any other function.
std::string_view math_name(const lang::Function& function);

}  // namespace kernwerk::loops
