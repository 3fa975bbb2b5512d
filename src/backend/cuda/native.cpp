// The CUDA half of <kernwerk/native.hpp>. It wraps handles in the runtime's objects, so unlike the rest of
// the back end it calls the runtime.

#include <kernwerk/native.hpp>

#include "backend/cuda/context.hpp"
#include "runtime/interop/native.hpp"
#include "runtime/memory/adoption.hpp"
#include "runtime/memory/allocation.hpp"

namespace kernwerk {
namespace {

backend::cuda::CudaContext& cuda_side(const detail::OpenDevice& open_device) {
  detail::require_backend(open_device.device, Backend::cuda);
  return static_cast<backend::cuda::CudaContext&>(*open_device.native);
}

}  // namespace

void* detail::cuda_pointer(const Region& region) {
  return reinterpret_cast<void*>(
      backend::cuda::address_of(native_block(region, Backend::cuda), region.offset));
}

detail::Region detail::adopt_cuda(const Context& context, void* pointer, std::size_t count,
                                  const ElementType& element, std::shared_ptr<void> owner) {
  backend::cuda::CudaContext& native = cuda_side(*open_device_of(context));
  const std::size_t bytes = bytes_of(count, element);
  auto block =
      bytes > 0 ? native.adopt_memory(reinterpret_cast<backend::cuda::Address>(pointer), bytes) : nullptr;
  return adopted_region(context, std::move(block), bytes, element, std::move(owner));
}

Array native::adopt_cuda_array(const Context& context, void* first, DType dtype, const Shape& shape,
                               const Strides& strides, const std::shared_ptr<void>& owner) {
  const detail::Footprint span = detail::footprint_of(first, dtype, shape, strides);
  return {adopt_cuda_pointer(context, span.start, span.bytes, owner), dtype, shape, strides, span.first};
}

CUstream_st* native::cuda_stream(const Queue& queue) {
  return backend::cuda::handle_of(detail::native_stream(queue, Backend::cuda));
}

Queue native::adopt_cuda_stream(const Context& context, CUstream_st* stream) {
  return detail::queue_on(context, cuda_side(*detail::open_device_of(context)).adopt_stream(stream));
}

}  // namespace kernwerk
