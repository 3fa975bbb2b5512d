#include "runtime/interop/native.hpp"

#include "backend/list.hpp"
#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk::detail {

void require_backend(const Device& device, Backend wanted) {
  if (device.backend() != wanted)
    fail(ErrorKind::unsupported, "{} has no {} handles", device.id(), backend::entry_of(wanted).title);
  Access::state(device).native->prepare_for_native_use();
}

backend::Stream& native_stream(const Queue& queue, Backend wanted) {
  require_backend(queue.context().device(), wanted);
  const auto& stream = Access::state(queue).stream;
  if (!stream || stream->recording()) {
    fail(ErrorKind::unsupported, "an out-of-order or recording queue has no single native handle");
  }
  stream->wait_for_deferred();
  return stream->native();
}

Queue queue_on(const Context& context, std::unique_ptr<backend::Stream> stream) {
  return make_queue(context, TrackedStream::create(open_device_of(context), std::move(stream),
                                                   TrackedStream::Mode::adopted));
}

const backend::Memory* native_block(const Region& region, Backend wanted) {
  if (region.bytes == 0) return nullptr;
  const Memory& memory = *region.memory;
  require_backend(memory.open_device->device, wanted);
  if (!memory.native->bindable || (memory.gl.shared && !memory.gl.holder)) {
    fail(ErrorKind::unsupported, "the device cannot reach this buffer directly, so it has no native handle");
  }
  return memory.native.get();
}

}  // namespace kernwerk::detail
