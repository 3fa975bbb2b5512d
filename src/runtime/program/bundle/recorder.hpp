#pragma once

#include "runtime/program/bundle/entry.hpp"

namespace kernwerk::bundle {

/// Adds a program, and the kernels that are asked of it, to the file that KERNWERK_RECORD names.
class Recorder {
 public:
  /// Null if nothing is being recorded.
  static std::shared_ptr<const Recorder> start(const backend::BuildRequest& request,
                                               const backend::Device& device);

  void add_kernel(const std::string& name) const;

 private:
  void append(const Entry& entry) const;

  std::string path_;
  Entry program_;
};

}  // namespace kernwerk::bundle
