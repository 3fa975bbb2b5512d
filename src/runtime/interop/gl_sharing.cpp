#include "runtime/interop/gl_sharing.hpp"

#include "runtime/queue/tracked_stream.hpp"
#include "support/fork.hpp"

namespace kernwerk::detail {
namespace {

GlState& state_of(const GlShare& share) {
  return share.image() ? Access::state(*share.image()).gl : share.bytes().memory->gl;
}

}  // namespace

Context GlShare::open(const Device& device, const std::vector<std::intptr_t>& properties) {
  auto sharing = properties.empty() ? nullptr : Access::state(device).native->open_for_gl(properties);
  return sharing ? make_context(device, std::move(sharing)) : Context{device};
}

GlShare::GlShare(const Context& context, unsigned buffer, std::size_t bytes)
    : context_{context},
      resource_{bytes > 0 ? open_device_of(context)->native->share_gl_buffer(buffer) : nullptr} {
  if (resource_) {
    bytes_ = {std::make_shared<Memory>(open_device_of(context), resource_->memory), 0, bytes,
              element_type<std::byte>};
    bytes_.memory->owner = resource_;
  } else {
    bytes_ = allocate(context, MemoryKind::device, element_type<std::byte>, bytes, false);
  }
  state_of(*this).shared = true;
}

GlShare::GlShare(const Context& context, unsigned target, unsigned texture, ImageFormat format,
                 const Extent& extent)
    : context_{context} {
  const lang::ImageKind kind = extent.dimensions() == 3 ? lang::ImageKind::d3 : lang::ImageKind::d2;
  resource_ = open_device_of(context)->native->share_gl_texture(
      target, texture, {kind, format, {extent[0], extent[1], extent[2]}});
  if (resource_) {
    auto state = std::make_shared<ImageState>();
    state->open_device = open_device_of(context);
    state->owner = resource_;
    state->native = resource_->image;
    image_ = Access::make<Image>(std::move(state));
  } else {
    image_.emplace(context, format, extent);
  }
  state_of(*this).shared = true;
}

void GlShare::acquire(const Queue& queue) {
  if (queue.context() != context_)
    fail(ErrorKind::invalid_argument, "the GL object is registered with another context");
  TrackedStream& stream = stream_of(in_order(queue, {}));
  if (stream.recording()) fail(ErrorKind::unsupported, "a recording cannot acquire a GL object");
  if (state_of(*this).holder) fail(ErrorKind::invalid_argument, "the GL object is acquired already");
  if (resource_) {
    stream.submit({}, {},
                  [&](const TrackedStream::Command& command) { resource_->acquire(command.native()); });
    if (!Access::state(queue).stream) queue.barrier();
  }
  state_of(*this).holder = stream.faults().get();
}

void GlShare::release(const Queue& queue) {
  const std::vector<Event> after{queue.marker()};
  if (!Access::state(after[0]).has_passed()) after[0].wait();
  state_of(*this).holder = nullptr;
  if (resource_) {
    stream_of(in_order(queue, after)).submit(after, {}, [&](const TrackedStream::Command& command) {
      resource_->release(command.native());
    });
  }
  queue.finish();
}

void GlShare::defer(const Queue& queue, std::exception_ptr error) {
  if (!in_forked_child) stream_of(in_order(queue, {})).faults()->keep(std::move(error));
}

}  // namespace kernwerk::detail
