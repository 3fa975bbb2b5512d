#pragma once

#include <map>
#include <optional>

#include "group/state.hpp"

namespace kernwerk::group {

/// One OpenCL C kernel, built for each device of a group. A chunk is a launch of its own, so a kernel that
/// asks about the whole range is built again for each range, with the answers as constants.
class KernelBuilds {
 public:
  struct Source {
    std::optional<std::string> text;  ///< Without it, the file is read.
    std::string file_name = backend::unnamed_source;
  };

  KernelBuilds(std::vector<Context> contexts, Source source, std::string name, ProgramOptions options);

  /// Makes the kernels fit to run chunks of this launch.
  void prepare_for(const backend::Launch& whole);

  const std::string& name() const { return name_; }
  /// In the order of the contexts.
  const std::vector<Kernel>& kernels() const { return kernels_; }

 private:
  using Defines = std::map<std::string, std::string>;

  static Defines defines_for(const backend::Launch& whole);
  std::vector<Kernel> build_all(const Defines& range_defines) const;
  /// After a failed build, looks in the bundles of release 0.1. It throws `error` if they do not help.
  void fall_back_to_placeholder(const Error& error);

  std::vector<Context> contexts_;
  Source source_;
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
