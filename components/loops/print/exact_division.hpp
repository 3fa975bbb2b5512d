#pragma once

#include "loops/plan/plan.hpp"
#include "loops/print/definitions.hpp"

namespace kernwerk::loops {

/// Whether a kernel with these expressions must divide floats, and take their square roots, as exactly as C
/// does. A sum's last digits depend on the order anyway, so its terms may be divided as fast as OpenCL C
/// allows, unless the last digit could tip a rounding.
bool needs_exact_division(const Plan& plan, const Task& task, const std::set<const Expr*>& expressions,
                          const Definitions& definitions);

}  // namespace kernwerk::loops
