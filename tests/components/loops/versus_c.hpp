#pragma once

#include <kernwerk/loop.hpp>

#include "support/devices.hpp"

namespace kernwerk::loop_tests {

const std::map<std::string_view, std::string_view>& embedded_files();

/// Functions `long f(int n, int m, unsigned* a, unsigned* b, float* x)`, built by the host's C compiler.
class HostLibrary {
 public:
  using Function = long(int, int, unsigned*, unsigned*, float*);

  explicit HostLibrary(std::string_view source);
  Function* function(const std::string& name) const;

 private:
  std::shared_ptr<void> library_;
};

using Sizes = std::vector<std::pair<int, int>>;

/// Under Oclgrind and on a GPU it tries the kernels of other devices too.
void expect_as_host(const Queue& queue, const Loop& loop, HostLibrary::Function* host, const Sizes& sizes);
void expect_as_host(const DeviceGroup& group, const Loop& loop, HostLibrary::Function* host,
                    const Sizes& sizes);

bool is_oclgrind(const Device& device);
/// Its compiler takes a second for each kernel, so most cases are left to Oclgrind.
bool is_slow_to_build(const Device& device);

}  // namespace kernwerk::loop_tests
