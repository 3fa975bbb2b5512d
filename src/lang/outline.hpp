#pragma once

// Rewrites that let a function reach another's variables through parameters.

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// Gives the function a parameter for each variable of another function that its body names. Returns the
/// arguments that the other function must pass.
std::vector<Expr*> pass_outer_variables(Unit& unit, Function& function);

/// Only a kernel may declare __local and __constant variables. Where a kernel is called like a function, its
/// __constant variables move to the program, and its __local ones to the kernels that reach it.
void move_variables_of_called_kernels(Unit& unit);

}  // namespace kernwerk::lang
