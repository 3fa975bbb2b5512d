#pragma once

#include "backend/cuda/context.hpp"

namespace kernwerk::backend::cuda {

/// A cubin on the device.
struct LoadedModule {
  LoadedModule(std::shared_ptr<CudaContext> owner, const std::string& cubin);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  std::shared_ptr<CudaContext> context;
  CUmodule handle = nullptr;
};

struct CudaFunction final : Function {
  /// A template instantiated after its program was built lives in a module of its own, with its own copy of
  /// the program's variables. They are brought up to date around each launch.
  struct Mirror {
    Address original = 0;
    Address copy = 0;
    std::size_t bytes = 0;
    bool writable = false;
  };

  /// The context is current.
  void launch(const Launch& launch, CUstream stream) const;

  CUfunction handle = nullptr;
  CUfunction wide_handle = nullptr;  ///< See lang::wide_entry.
  std::vector<std::shared_ptr<const LoadedModule>> modules;
  std::vector<Mirror> mirrors;
  Triple max_grid{};
};

}  // namespace kernwerk::backend::cuda
