// The part of TrackedStream that admits commands, orders them behind their dependences, and queues them.

#include "runtime/memory/pool.hpp"
#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk::detail {
namespace {

constexpr const char* other_context = "belongs to another context";

}  // namespace

bool TrackedStream::Command::holds(const void* object) const {
  constexpr int recent = 8;
  auto held = stream_.held_.end();
  for (int seen = 0; seen < recent && held != stream_.held_.begin(); ++seen) {
    if ((--held)->object.get() != object) continue;
    held->sequence = stream_.submitted_;
    return true;
  }
  return false;
}

backend::Stream& TrackedStream::Command::native() const {
  if (&target_ != stream_.native_.get())
    fail(ErrorKind::unsupported, "this command cannot wait for a user event");
  return target_;
}

void TrackedStream::Command::use(const Region& region) const {
  const Memory* memory = region.memory.get();
  // The stream's own temporaries go back to its pool early: whoever gets them next comes later in the stream.
  if (!memory || (memory->pool && memory->pool->serves(stream_))) return;
  hold(region.memory);
  if (!stream_.recording()) return;
  stream_.recorded_regions_.push_back(region);
}

void TrackedStream::Command::use(const Image& image) const {
  const ImageState& state = Access::state(image);
  hold(Access::pointer(image));
  use(state.pixels);
}

void TrackedStream::Command::call(std::function<void()> function) const {
  const auto held = std::make_shared<const std::function<void()>>(std::move(function));
  hold(held);
  stream().call(held.get());
}

void TrackedStream::Command::afterwards(std::function<void()> check) const {
  stream_.checks_.emplace_back(stream_.submitted_, std::move(check));
}

const char* TrackedStream::admit(const Region& region, bool even_if_mapped) {
  Memory* memory = region.memory.get();
  if (!memory) return nullptr;
  if (memory->open_device != open_device_) return other_context;
  if (const char* problem = admit(memory->gl)) return problem;
  if (memory->mappings > 0 && !even_if_mapped) return "is mapped to the host";
  if (memory->pool && !memory->pool->serves(*this)) {
    // The block's last tenant may still be at work in the pool's own stream.
    const std::shared_ptr<TrackedStream> home = memory->pool->stream();
    if (home && home->completed_ < memory->free_after) depend_on(home->marker_behind(memory->free_after));
  }
  return nullptr;
}

const char* TrackedStream::admit(const ImageState& image) {
  if (image.open_device != open_device_) return other_context;
  if (const char* problem = admit(image.gl)) return problem;
  return admit(image.pixels);
}

const char* TrackedStream::admit(const GlState& gl) const {
  return gl.shared && gl.holder != faults_.get() ? "is a GL object that this queue has not acquired"
                                                 : nullptr;
}

void TrackedStream::depend_on(const Event& event) {
  const std::shared_ptr<EventState>& state = Access::pointer(event);
  if (!state) return;
  if (!state->has_passed()) return defer_until(state);
  if (!state->stream || state->stream.get() == this) return;
  // A recording cannot point outside itself. What has happened now has happened before every replay.
  if (recording()) return event.wait();
  const std::shared_ptr<const backend::Fence> fence = state->stream->fence_of(*state);
  if (!fence) return;
  submit({}, {}, [&](const Command& command) {
    command.hold(fence);
    command.stream().wait(fence);
    if (state->stream->open_device_ != open_device_) command.afterwards([fence] { fence->wait(); });
  });
}

void TrackedStream::fence_last_event() {
  if (recording()) return;
  if (const auto event = std::exchange(unfenced_, {}).lock()) event->end = native_->fence();
}

std::shared_ptr<EventState> TrackedStream::begin() {
  fence_last_event();
  auto event = std::make_shared<EventState>(EventState{shared_from_this(), ++submitted_});
  if (timed()) event->start = native_->start();
  return event;
}

bool TrackedStream::end(const std::shared_ptr<EventState>& event, const TraceLabel& label) {
  if (timed()) {
    event->end = native_->fence();
  } else {
    unfenced_ = event;
  }
  if (track_ && label.kind != TraceKind::none) {
    checks_.emplace_back(event->sequence, track_->span(label, event->start, event->end));
  }
  return event->sequence % poll_interval == 0;
}

Event TrackedStream::marker(const std::vector<Event>& after) {
  return submit(after, {}, [](const Command&) {});
}

Event TrackedStream::group(const std::vector<Event>& after, const std::function<void()>& body) {
  const Indivisible whole{this};
  for (const Event& event : after) depend_on(event);
  if (!timed()) {
    body();
    return marker();
  }
  std::unique_lock lock{mutex_};
  std::shared_ptr<EventState> opening;
  if (is_deferring()) {
    opening = Access::pointer(defer(lock, {}));
  } else {
    opening = std::make_shared<EventState>(EventState{.start = native_->start()});
    lock.unlock();
  }
  body();
  lock.lock();
  if (is_deferring()) return defer(lock, {.opening = opening});
  return Access::make<Event>(std::make_shared<EventState>(
      EventState{shared_from_this(), ++submitted_, opening->start, native_->fence()}));
}

std::byte* TrackedStream::staging(std::size_t bytes, const Command& command) {
  if (staging_bytes_ < bytes) {
    auto larger = open_device_->native->allocate(MemoryKind::pinned, bytes, nullptr);
    if (!larger) fail(ErrorKind::out_of_memory, "cannot pin {} bytes of host memory for a transfer", bytes);
    staging_ = std::move(larger);
    staging_bytes_ = bytes;
  }
  command.hold(staging_);
  return staging_->host;
}

}  // namespace kernwerk::detail
