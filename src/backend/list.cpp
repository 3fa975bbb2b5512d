#include "backend/list.hpp"

#include "backend/cuda/context.hpp"
#include "backend/opencl/context.hpp"

namespace kernwerk::backend {

std::span<const ListEntry> list() {
  static constexpr ListEntry entries[] = {
      {Backend::cuda, "cuda", "CUDA", [](KernelOrigin) { return cuda::discover(); }},
      {Backend::opencl, "opencl", "OpenCL", opencl::discover},
  };
  return entries;
}

}  // namespace kernwerk::backend
