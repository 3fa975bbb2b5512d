#pragma once

// On x86, PoCL keeps a kernel's integer division by zero from ending the process with a handler of SIGFPE,
// which hides the host's own faults too. kernwerk puts the host's handler back, and has its front end guard
// divisions instead (lang/print/division.hpp). Only other kernels still need a handler.

#include "backend/opencl/context.hpp"

namespace kernwerk::backend::opencl {

bool division_traps(const OpenClDevice& device);

/// Call it once PoCL has started, while its handler is still installed.
void remember_division_handler();

/// From now on, SIGFPE goes to PoCL's handler if a kernel raised it, and else to the host's as before.
void allow_unguarded_division();

}  // namespace kernwerk::backend::opencl
