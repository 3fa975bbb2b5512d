#pragma once

// Compiling for a GPU that need not be in this machine.

#include <set>

#include "backend/backend.hpp"

namespace kernwerk::backend {

struct CrossCompiler {
  std::string code_target;  ///< Of the devices that run the code: "sm_87".
  std::string label;        ///< For messages: "sm_87, with CUDA 12.4".
  /// All that a module would ask of its compiler, for every kernel and variable of the source and for the
  /// kernels `names`.
  std::function<Prebuilt(const BuildRequest& request, const std::set<std::string>& names)> compile;
};

/// `architecture` is as a user types it. `newest_nvrtc` is the highest major version of CUDA to compile with.
CrossCompiler cross_compiler(const std::string& architecture, int newest_nvrtc);

/// Whether a code target is a cross compiler's. Any other names a platform, a device and a driver.
inline bool is_architecture(const std::string& code_target) {
  return code_target.starts_with("sm_") && code_target.find('|') == std::string::npos;
}

}  // namespace kernwerk::backend
