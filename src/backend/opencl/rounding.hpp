#pragma once

#include "backend/backend.hpp"

namespace kernwerk::backend {

/// Whether the device, of any back end, takes OpenCL C with -cl-fp32-correctly-rounded-divide-sqrt.
bool rounds_division_correctly(const Device& device);

}  // namespace kernwerk::backend
