#pragma once

// PoCL compiles a kernel once more when it first runs in a certain shape. If that fails, PoCL 7.1 skips the
// kernel, runs the later commands and lets clFinish succeed. So the events of such launches are kept and
// read.

#include <mutex>
#include <tuple>

#include "backend/backend.hpp"
#include "backend/opencl/api.hpp"

namespace kernwerk::backend::opencl {

class LaunchWatch {
 public:
  /// What PoCL compiles for: the group, whether there is an offset, and whether the range is long.
  using Shape = std::tuple<Triple, bool, bool>;
  static Shape shape_of(const Launch& launch);

  void add(OwnedEvent launch, std::string kernel_name);

  /// Throws if a launch has failed, now and from then on.
  void check();

 private:
  std::mutex mutex_;
  std::vector<std::pair<OwnedEvent, std::string>> launches_;  ///< Those that have not succeeded yet.
};

}  // namespace kernwerk::backend::opencl
