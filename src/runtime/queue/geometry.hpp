#pragma once

#include "runtime/state.hpp"

namespace kernwerk::detail {

/// Sets a launch's size, group and offset: checks the caller's group, or chooses one.
void set_geometry(backend::Launch& launch, const RangeState& range, const OpenDevice& open_device);

}  // namespace kernwerk::detail
