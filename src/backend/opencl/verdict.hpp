#pragma once

// No driver is trusted unseen. The first process that meets a version of a driver runs the probes on it, and
// leaves the verdict in the cache folder for all others.

#include "backend/opencl/context.hpp"

namespace kernwerk::backend::opencl {

/// Why the device must not be used, as what its driver does: "gives wrong results for barriers". Empty if it
/// may be. It throws if the probes are due and cannot run; nothing is kept of that, since the cause may pass.
std::string driver_fault(const OpenClDevice& device, KernelOrigin origin);

}  // namespace kernwerk::backend::opencl
