#include <kernwerk/native.hpp>

#include "backend/cuda/context.hpp"
#include "backend/opencl/context.hpp"
#include "runtime/lane.hpp"

namespace kernwerk {
namespace {

namespace cuda = backend::cuda;
namespace opencl = backend::opencl;
using detail::Access;
using detail::Core;

void require(const Device& device, Backend backend) {
  if (device.backend() == backend) return;
  fail(ErrorKind::unsupported, "{} has no {} handles", device.id(),
       backend == Backend::cuda ? "CUDA" : "OpenCL");
}

cuda::CudaContext& cuda_side(const Core& core) {
  require(core.device, Backend::cuda);
  return static_cast<cuda::CudaContext&>(*core.native);
}

opencl::OpenClContext& opencl_side(const Core& core) {
  require(core.device, Backend::opencl);
  return static_cast<opencl::OpenClContext&>(*core.native);
}

backend::Stream& stream_of(const Queue& queue, Backend backend) {
  require(queue.context().device(), backend);
  const auto& lane = Access::state(queue).lane;
  if (!lane || lane->recording()) {
    fail(ErrorKind::unsupported, "an out-of-order or recording queue has no single native handle");
  }
  return lane->stream();
}

Queue queue_on(const Context& context, std::unique_ptr<backend::Stream> stream) {
  return detail::make_queue(
      context, detail::Lane::create(detail::core_of(context), std::move(stream), detail::Lane::Mode::plain));
}

const backend::Memory* block_of(const detail::Region& region, Backend backend) {
  if (region.bytes == 0) return nullptr;
  const detail::Memory& memory = *region.memory;
  require(memory.core->device, backend);
  if (!memory.native->bindable || (memory.gl.shared && !memory.gl.holder)) {
    fail(ErrorKind::unsupported, "the device cannot reach this buffer directly, so it has no native handle");
  }
  return memory.native.get();
}

}  // namespace

void* detail::cuda_pointer(const Region& region) {
  return reinterpret_cast<void*>(cuda::address_of(block_of(region, Backend::cuda), region.offset));
}

detail::Region detail::adopt_cuda(const Context& context, void* pointer, std::size_t count,
                                  const ElementType& element) {
  cuda::CudaContext& native = cuda_side(*core_of(context));
  const std::size_t bytes = bytes_of(count, element);
  auto block = bytes > 0 ? native.adopt_memory(reinterpret_cast<cuda::Address>(pointer), bytes) : nullptr;
  return {std::make_shared<Memory>(core_of(context), std::move(block)), 0, bytes, element};
}

_cl_mem* detail::opencl_memory(const Region& region) {
  if (region.offset % region.element.size != 0) {
    fail(ErrorKind::unsupported, "the view does not start at a whole element of its cl_mem");
  }
  return opencl::handle_of(block_of(region, Backend::opencl));
}

detail::Region detail::adopt_opencl(const Context& context, _cl_mem* memory, const ElementType& element) {
  auto block = opencl_side(*core_of(context)).adopt_memory(memory);
  const auto bytes = opencl::query<std::size_t>(opencl::api().clGetMemObjectInfo, memory, CL_MEM_SIZE);
  return Region{std::make_shared<Memory>(core_of(context), std::move(block)), 0, bytes, element}.as(element);
}

CUstream_st* native::cuda_stream(const Queue& queue) {
  return cuda::handle_of(stream_of(queue, Backend::cuda));
}

Queue native::adopt_cuda_stream(const Context& context, CUstream_st* stream) {
  return queue_on(context, cuda_side(*detail::core_of(context)).adopt_stream(stream));
}

_cl_device_id* native::opencl_device(const Device& device) {
  require(device, Backend::opencl);
  return static_cast<const opencl::OpenClDevice&>(*Access::state(device).native).handle;
}

_cl_context* native::opencl_context(const Context& context) {
  return opencl_side(*detail::core_of(context)).handle.get();
}

Context native::adopt_opencl_context(_cl_context* context, _cl_device_id* handle) {
  for (const Device& device : devices()) {
    if (device.backend() != Backend::opencl || opencl_device(device) != handle) continue;
    const auto native = std::static_pointer_cast<const opencl::OpenClDevice>(Access::state(device).native);
    opencl::check(opencl::api().clRetainContext(context), "retain the context");
    return detail::make_context(
        device, std::make_shared<opencl::OpenClContext>(native, opencl::OwnedContext{context}));
  }
  fail(ErrorKind::not_found, "the OpenCL device is none of those that kw::devices() lists");
}

_cl_command_queue* native::opencl_queue(const Queue& queue) {
  return opencl::handle_of(stream_of(queue, Backend::opencl));
}

Queue native::adopt_opencl_queue(const Context& context, _cl_command_queue* queue) {
  return queue_on(context, opencl_side(*detail::core_of(context)).adopt_stream(queue));
}

}  // namespace kernwerk
