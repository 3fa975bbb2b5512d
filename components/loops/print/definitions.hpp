#pragma once

#include "loops/read/routine.hpp"

namespace kernwerk::loops {

/// What a kernel needs from the rest of the C file. Each comes after those that it uses.
struct Definitions {
  std::vector<const Object*> constants;
  std::vector<const lang::Function*> helpers;
  std::vector<const Expr*> expressions;  ///< All that occur in them.
};

/// The constants and helpers that the expressions use, directly or through each other.
Definitions definitions_for(const Routine& routine, const std::set<const Expr*>& expressions);

}  // namespace kernwerk::loops
