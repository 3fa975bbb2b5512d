#pragma once

// How `kernwerk run` keeps a kernel inside its arrays.
//
// Most kernels are built with bounds checks. One that cannot have them is first rehearsed on copies of its
// arguments, and runs as it is only if the rehearsal finds no overrun.

#include "commands.hpp"
#include "run/operand.hpp"

namespace kernwerk::command {

struct BuiltKernel {
  Kernel kernel;
  bool has_checks = false;
  std::optional<Error> why_unchecked;  ///< Set if the kernel should have checks and cannot: rehearse it.
};

BuiltKernel build_kernel(const Context& context, const RunFlags& flags);

/// A launch whose operands are complete, and not yet uploaded.
struct PlannedLaunch {
  const Queue& queue;
  const Kernel& kernel;
  const Range& range;
  const LaunchOptions& options;
  const std::vector<Operand>& operands;
  std::size_t work_items = 0;
};

/// Throws if the launch would leave an array. It changes no operand.
void rehearse(const PlannedLaunch& launch, const RunFlags& flags, const Error& why_unchecked);

/// The rehearsal that works for any kernel (margins.cpp).
void rehearse_with_margins(const PlannedLaunch& launch);

}  // namespace kernwerk::command
