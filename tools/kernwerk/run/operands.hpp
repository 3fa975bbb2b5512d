#pragma once

// What running a kernel and running a C function have in common.

#include <chrono>
#include <functional>

#include "run/operand.hpp"

namespace kernwerk::command {

using Clock = std::chrono::steady_clock;

inline double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>{Clock::now() - start}.count();
}

/// Runs `step`, and puts the kernel's and the parameter's name before what it throws.
void for_parameter(const lang::KernelSignature& signature, std::size_t index,
                   const std::function<void()>& step);

std::vector<Operand> read_operands(const lang::KernelSignature& signature,
                                   const std::vector<std::string>& words);

std::vector<Argument> upload_operands(const Queue& queue, const lang::KernelSignature& signature,
                                      std::vector<Operand>& operands);

/// Prints a line for each.
void save_outputs(const std::vector<Operand>& operands);

}  // namespace kernwerk::command
