#pragma once

// CUDA C++ to OpenCL C 1.2. Clang compiles the device code to LLVM IR, from which each kernel is read,
// analysed and printed. No file or program of NVIDIA's takes part.

#include "lang/cuda_scan.hpp"
#include "lang/from_cuda/manifest.hpp"

namespace kernwerk::lang::from_cuda {

struct Translated {
  std::string text;  ///< Self-contained, and opens with the manifest.
  Manifest manifest;
  bool compiled = false;  ///< Clang had to run.
};

class Translator {
 public:
  /// The source's flags are NVRTC's.
  explicit Translator(Source source);

  /// The named kernels, which may be instances of templates; without names, all that the source defines. One
  /// that is out of OpenCL's reach has a refusal in the manifest, and does not hinder the others.
  Translated translate(const std::vector<std::string>& names = {}) const;

 private:
  Source source_;  ///< With Clang's flags.
  std::vector<std::string> opencl_flags_;
  bool contracts_ = true;
  Includes includes_;
};

}  // namespace kernwerk::lang::from_cuda
