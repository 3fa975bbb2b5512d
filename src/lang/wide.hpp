#pragma once

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// Whether a kernel gets a wide entry on CUDA (see launch_abi.hpp): it is short and straight, runs over one
/// dimension, and reaches memory only in plain ways through its parameters.
bool suits_wide_entry(const Function& kernel);

}  // namespace kernwerk::lang
