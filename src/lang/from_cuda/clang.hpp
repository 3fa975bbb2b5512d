#pragma once

#include <string>
#include <vector>

#include "lang/cuda_scan.hpp"

namespace kernwerk::lang::from_cuda {

struct ClangOutput {
  std::string code;  ///< LLVM IR.
  bool compiled = false;
};

/// Lets the clang program compile device code against our own headers, through the disk cache. For each of
/// `wanted`, the variable @__kw_wanted0 and so on holds the kernel's address. The source's flags are Clang's
/// options, or directives to put before the text.
ClangOutput run_clang(const Source& source, const Includes& includes, const std::vector<std::string>& wanted);

}  // namespace kernwerk::lang::from_cuda
