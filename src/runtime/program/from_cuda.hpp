#pragma once

// CUDA C++ that runs as OpenCL C. The translation is built and launched like any program, with the added
// arguments that lang/from_cuda/manifest.hpp describes.

#include <span>

#include "lang/from_cuda/manifest.hpp"
#include "runtime/state.hpp"

namespace kernwerk::detail {

/// CUDA C++ on a device that has no compiler for it, or a translation of it on any device.
bool runs_from_cuda(const Context& context, const backend::BuildRequest& request);

/// How a back end is asked to build the translation `text` of a program.
backend::BuildRequest request_for_translation(const backend::BuildRequest& program, std::string text,
                                              const lang::from_cuda::Manifest& manifest,
                                              bool rounds_division_correctly);

/// Has the signature of the CUDA kernel. No back end sees it.
struct FromCudaFunction final : backend::Function {
  explicit FromCudaFunction(Kernel translated) : entry{std::move(translated)} {}

  Event launch(const Queue& queue, const Range& range, const LaunchOptions& options,
               std::span<const Argument> arguments) const;

  Kernel entry;
  std::vector<Region> variables;
  bool has_dynamic_shared = false;
  std::size_t scratch_bytes = 0;
  std::size_t scratch_bytes_per_warp = 0;
  std::vector<std::string> faults;
};

struct FromCudaModule : backend::Module {
  /// Null if there is no such kernel.
  virtual std::shared_ptr<FromCudaFunction> kernel(const std::string& name) = 0;
  std::shared_ptr<backend::Function> function(const std::string& name) final { return kernel(name); }
};

std::shared_ptr<FromCudaModule> build_from_cuda(const Context& context, const backend::BuildRequest& request);

}  // namespace kernwerk::detail
