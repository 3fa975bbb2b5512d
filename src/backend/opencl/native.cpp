// The OpenCL half of <kernwerk/native.hpp>. It wraps handles in the runtime's objects, so unlike the rest of
// the back end it calls the runtime.

#include <kernwerk/native.hpp>

#include "backend/opencl/context.hpp"
#include "runtime/interop/native.hpp"
#include "runtime/memory/adoption.hpp"

namespace kernwerk {
namespace {

backend::opencl::OpenClContext& opencl_side(const detail::OpenDevice& open_device) {
  detail::require_backend(open_device.device, Backend::opencl);
  return static_cast<backend::opencl::OpenClContext&>(*open_device.native);
}

}  // namespace

_cl_mem* detail::opencl_memory(const Region& region) {
  if (region.offset % region.element.size != 0) {
    fail(ErrorKind::unsupported, "the view does not start at a whole element of its cl_mem");
  }
  return backend::opencl::handle_of(native_block(region, Backend::opencl));
}

detail::Region detail::adopt_opencl(const Context& context, _cl_mem* memory, const ElementType& element,
                                    std::shared_ptr<void> owner) {
  auto block = opencl_side(*open_device_of(context)).adopt_memory(memory);
  const auto bytes =
      backend::opencl::query<std::size_t>(backend::opencl::api().clGetMemObjectInfo, memory, CL_MEM_SIZE);
  return adopted_region(context, std::move(block), bytes, element, std::move(owner)).as(element);
}

_cl_device_id* native::opencl_device(const Device& device) {
  detail::require_backend(device, Backend::opencl);
  return static_cast<const backend::opencl::OpenClDevice&>(*detail::Access::state(device).native).handle;
}

_cl_context* native::opencl_context(const Context& context) {
  return opencl_side(*detail::open_device_of(context)).handle.get();
}

Context native::adopt_opencl_context(_cl_context* context, _cl_device_id* handle) {
  for (const Device& device : devices()) {
    if (device.backend() != Backend::opencl || opencl_device(device) != handle) continue;
    const auto native =
        std::static_pointer_cast<const backend::opencl::OpenClDevice>(detail::Access::state(device).native);
    backend::opencl::check(backend::opencl::api().clRetainContext(context), "retain the context");
    return detail::make_context(device, std::make_shared<backend::opencl::OpenClContext>(
                                            native, backend::opencl::OwnedContext{context}));
  }
  fail(ErrorKind::not_found, "the OpenCL device is none of those that kw::devices() lists");
}

_cl_command_queue* native::opencl_queue(const Queue& queue) {
  return backend::opencl::handle_of(detail::native_stream(queue, Backend::opencl));
}

Queue native::adopt_opencl_queue(const Context& context, _cl_command_queue* queue) {
  return detail::queue_on(context, opencl_side(*detail::open_device_of(context)).adopt_stream(queue));
}

}  // namespace kernwerk
