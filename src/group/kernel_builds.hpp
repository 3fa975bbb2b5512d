#pragma once

#include <functional>
#include <map>

#include "group/state.hpp"

namespace kernwerk::group {

/// One OpenCL C kernel, built for each device of a group. A chunk is a launch of its own, so a kernel that
/// asks about the whole range is built again for each range, with the answers as constants.
class KernelBuilds {
 public:
  using Builder = std::function<Program(const Context&, const ProgramOptions&)>;

  KernelBuilds(std::vector<Context> contexts, Builder builder, std::string name, ProgramOptions options);

  /// Makes the kernels fit to run chunks of this launch.
  void prepare_for(const backend::Launch& whole);

  const std::string& name() const { return name_; }
  /// In the order of the contexts.
  const std::vector<Kernel>& kernels() const { return kernels_; }

 private:
  using Defines = std::map<std::string, std::string>;

  static Defines defines_for(const backend::Launch& whole);
  std::vector<Kernel> build_all(const Defines& range_defines) const;
  void build(Defines range_defines);

  std::vector<Context> contexts_;
  Builder builder_;
  std::string name_;
  ProgramOptions options_;
  std::vector<Kernel> kernels_;
  Defines range_defines_;  ///< Those that the kernels were built with.
  bool reads_whole_range_ = false;
};

inline const backend::Function& function_of(const Kernel& kernel) {
  return *detail::Access::state(kernel).function;
}

[[noreturn]] void refuse_language(std::string_view kernel);

}  // namespace kernwerk::group
