#include "backend/cuda/image.hpp"

namespace kernwerk::backend::cuda {
namespace {

struct CudaGlResource final : GlResource {
  CudaGlResource(std::shared_ptr<CudaContext> owner, CUgraphicsResource resource)
      : context{std::move(owner)}, handle{resource} {}

  ~CudaGlResource() override {
    const Current current{*context};
    if (image) static_cast<CudaImage&>(*image).unbind();
    driver().cuGraphicsUnregisterResource(handle);
  }

  // GL may move an object between two acquisitions.
  void acquire(Stream& stream) override {
    const Current current{*context};
    check(driver().cuGraphicsMapResources(1, &handle, handle_of(stream)), "acquire a GL object");
    if (memory) {
      std::size_t bytes = 0;
      Address& address = static_cast<CudaMemory&>(*memory).address;
      check(driver().cuGraphicsResourceGetMappedPointer(&address, &bytes, handle), "acquire a GL buffer");
      return;
    }
    CUarray array = nullptr;
    check(driver().cuGraphicsSubResourceGetMappedArray(&array, handle, 0, 0), "acquire a GL texture");
    auto& texture = static_cast<CudaImage&>(*image);
    if (array == texture.array) return;
    check(driver().cuStreamSynchronize(handle_of(stream)), "wait");
    texture.unbind();
    texture.bind(array);
  }

  void release(Stream& stream) override {
    const Current current{*context};
    check(driver().cuGraphicsUnmapResources(1, &handle, handle_of(stream)), "release a GL object");
  }

  std::shared_ptr<CudaContext> context;
  CUgraphicsResource handle;
};

}  // namespace

std::unique_ptr<GlResource> CudaContext::share_gl_buffer(unsigned name) {
  const Current current{*this};
  CUgraphicsResource registered = nullptr;
  const auto share = driver().cuGraphicsGLRegisterBuffer;
  if (!share || share(&registered, name, 0) != result::success) return nullptr;
  auto resource = std::make_unique<CudaGlResource>(shared(), registered);
  resource->memory = std::make_shared<CudaMemory>(shared());
  return resource;
}

std::unique_ptr<GlResource> CudaContext::share_gl_texture(unsigned target, unsigned name,
                                                          const ImageShape& shape) {
  constexpr unsigned surface_access = 4;
  const Current current{*this};
  CUgraphicsResource registered = nullptr;
  const auto share = driver().cuGraphicsGLRegisterImage;
  if (!share || share(&registered, name, target, surface_access) != result::success) return nullptr;
  auto resource = std::make_unique<CudaGlResource>(shared(), registered);
  resource->image = std::make_shared<CudaImage>(shared(), shape);
  return resource;
}

}  // namespace kernwerk::backend::cuda
