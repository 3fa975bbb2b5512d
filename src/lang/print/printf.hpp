#pragma once

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// The body of a function that does what a call of printf does, given its values as a1, a2 and so on.
/// NVIDIA's printf knows no vectors and no %hh, and takes 32 values at most, under CUDA and under OpenCL.
std::string scalar_printf(const Expr& call, bool is_cuda);

}  // namespace kernwerk::lang
