#include "backend/opencl/context.hpp"

namespace kernwerk::backend::opencl {
namespace {

struct OpenClGlResource final : GlResource {
  cl_mem handle() const { return memory ? handle_of(memory.get()) : handle_of(image.get()); }

  void acquire(Stream& stream) override {
    cl_mem object = handle();
    check(api().clEnqueueAcquireGLObjects(handle_of(stream), 1, &object, 0, nullptr, nullptr),
          "acquire a GL object");
  }

  void release(Stream& stream) override {
    cl_mem object = handle();
    check(api().clEnqueueReleaseGLObjects(handle_of(stream), 1, &object, 0, nullptr, nullptr),
          "release a GL object");
  }
};

/// Some drivers abort, rather than refuse, when the context was made without GL.
bool shares_with_gl(const OpenClContext& context) {
  if (!context.device->has("cl_khr_gl_sharing") || !api().clCreateFromGLTexture) return false;
  const auto properties =
      query_list<cl_context_properties>(api().clGetContextInfo, context.handle.get(), CL_CONTEXT_PROPERTIES);
  for (std::size_t i = 0; i < properties.size(); i += 2) {
    if (properties[i] == CL_GL_CONTEXT_KHR) return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<GlResource> OpenClContext::share_gl_buffer(unsigned name) {
  if (!shares_with_gl(*this)) return nullptr;
  auto memory = std::make_shared<OpenClMemory>(shared());
  memory->handle.reset(api().clCreateFromGLBuffer(handle.get(), CL_MEM_READ_WRITE, name, nullptr));
  if (!memory->handle) return nullptr;
  auto resource = std::make_unique<OpenClGlResource>();
  resource->memory = memory;
  return resource;
}

std::unique_ptr<GlResource> OpenClContext::share_gl_texture(unsigned target, unsigned name,
                                                            const ImageShape& shape) {
  if (!shares_with_gl(*this)) return nullptr;
  auto image = std::make_shared<OpenClImage>(shared());
  image->shape = shape;
  image->handle.reset(api().clCreateFromGLTexture(handle.get(), CL_MEM_READ_WRITE, target, 0, name, nullptr));
  if (!image->handle) return nullptr;
  auto resource = std::make_unique<OpenClGlResource>();
  resource->image = image;
  return resource;
}

}  // namespace kernwerk::backend::opencl
