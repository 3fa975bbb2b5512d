#pragma once

#include "runtime/library.hpp"

namespace kernwerk::measure {

/// A kernel of ceilings.cl, built once for each context and set of defines.
Kernel ceiling_kernel(const Context& context, std::string_view name, const Defines& defines);

}  // namespace kernwerk::measure
