#pragma once

#include "backend/cuda/context.hpp"

namespace kernwerk::backend::cuda {

/// An array with a texture object for every sampler, since OpenCL C pairs the two only inside the kernel.
struct CudaImage final : Image {
  CudaImage(std::shared_ptr<CudaContext> owner, const ImageShape& shape);
  ~CudaImage() override;

  /// Makes the textures and the surface. The context is current.
  void bind(CUarray array);
  void bind(Address pixels);
  void unbind();

  std::uint64_t texture(std::uint64_t sampler_bits) const;

  std::shared_ptr<CudaContext> context;
  CUarray array = nullptr;
  bool owns_array = false;
  lang::CudaImage argument{};
};

}  // namespace kernwerk::backend::cuda
