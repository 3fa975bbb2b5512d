#pragma once

#include <map>

#include "backend/backend.hpp"
#include "backend/cuda/nvrtc.hpp"
#include "lang/cuda_scan.hpp"
#include "lang/leniency.hpp"

namespace kernwerk::backend::cuda {

/// Compiles one program through the disk cache. It needs no GPU.
class Compiler {
 public:
  struct Output {
    std::string code;
    std::map<std::string, Entity> entities;
    bool compiled = false;
  };

  Compiler(const BuildRequest& request, const Nvrtc& nvrtc, int capability);

  /// The whole program, with the kernels that a look at the text finds.
  Output compile() const;

  /// The whole program again, with a kernel, template instance or variable.
  Output compile(const std::string& name) const;

  /// Null unless the source is OpenCL C.
  const std::shared_ptr<const lang::Translation>& translation() const { return translation_; }

  /// What the text declares under the name, whatever its namespace and template arguments; or null.
  const lang::KernelDeclaration* declaration(std::string_view name) const;

 private:
  Output compile(const std::vector<std::string>& names, bool guessed) const;
  std::vector<std::string> run_nvrtc(const std::vector<std::string>& names, lang::Leniency leniency) const;

  const Nvrtc& nvrtc_;
  lang::Source source_;
  Nvrtc::Job job_;
  lang::Includes includes_;
  std::shared_ptr<const lang::Translation> translation_;
  std::vector<lang::KernelDeclaration> declarations_;
  std::string wanted_kernel_;
};

}  // namespace kernwerk::backend::cuda
