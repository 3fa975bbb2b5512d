#pragma once

#include "support/devices.hpp"

namespace kernwerk::test {

inline bool has_clang() {
  // It does not start with the LLVM that Oclgrind preloads.
  static const bool found = run_program({"clang", "--version"}, {"LD_PRELOAD="}).status == 0;
  return found;
}

inline bool runs_cuda(const Device& device) { return device.properties().cuda_kernels || has_clang(); }

}  // namespace kernwerk::test
