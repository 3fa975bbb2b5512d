#include "runtime/queue/tracked_stream.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runtime/memory/pool.hpp"
#include "runtime/queue/notifier.hpp"
#include "support/fork.hpp"

namespace kernwerk::detail {
namespace {

/// Commands between two looks at what has finished, for a caller who never waits.
constexpr std::uint64_t poll_interval = 256;

constexpr const char* other_context = "belongs to another context";

struct StreamRegistry {
  std::mutex mutex;
  std::vector<std::pair<const OpenDevice*, std::weak_ptr<TrackedStream>>> streams;
};

StreamRegistry& stream_registry() {
  static auto* const instance = new StreamRegistry;  // Used at exit.
  return *instance;
}

}  // namespace

void Faults::keep(std::exception_ptr error) {
  const std::lock_guard lock{mutex_};
  if (!first_) first_ = std::move(error);
}

void Faults::report() {
  const std::lock_guard lock{mutex_};
  if (first_) std::rethrow_exception(std::exchange(first_, {}));
}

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

std::shared_ptr<TrackedStream> TrackedStream::create(const std::shared_ptr<OpenDevice>& open_device,
                                                     bool timed) {
  timed |= tracing();
  return create(open_device, open_device->native->create_stream(timed), timed ? Mode::timed : Mode::plain);
}

std::shared_ptr<TrackedStream> TrackedStream::create(std::shared_ptr<OpenDevice> open_device,
                                                     std::unique_ptr<backend::Stream> native, Mode mode) {
  refuse_forked_child();
  auto stream = make_parent_owned<TrackedStream>(std::move(open_device), std::move(native), mode);
  if (mode == Mode::recording) return stream;
  const std::lock_guard lock{stream_registry().mutex};
  std::erase_if(stream_registry().streams, [](const auto& entry) { return entry.second.expired(); });
  stream_registry().streams.emplace_back(stream->open_device_.get(), stream);
  return stream;
}

std::vector<std::shared_ptr<TrackedStream>> TrackedStream::all(const OpenDevice* open_device) {
  refuse_forked_child();
  std::vector<std::shared_ptr<TrackedStream>> streams;
  const std::lock_guard lock{stream_registry().mutex};
  for (const auto& [owner, entry] : stream_registry().streams) {
    if (open_device && owner != open_device) continue;
    if (auto stream = entry.lock()) streams.push_back(std::move(stream));
  }
  return streams;
}

TrackedStream::TrackedStream(std::shared_ptr<OpenDevice> open_device, std::unique_ptr<backend::Stream> native,
                             Mode mode)
    : open_device_{std::move(open_device)}, native_{std::move(native)}, mode_{mode} {
  static std::atomic<std::uint64_t> count;
  id_ = ++count;
  if (timed() && tracing()) track_.emplace(open_device_->device, id_, *native_);
}

TrackedStream::~TrackedStream() { drain(); }

TrackedStream::Recorded TrackedStream::recorded() const {
  const std::lock_guard lock{mutex_};
  Recorded recorded{recorded_regions_};
  std::set<std::string> names;
  for (const Held& held : held_) {
    if (held.kernel) names.insert(*held.kernel);
  }
  recorded.kernels = fmt::format("{}", fmt::join(names, "' or '"));
  return recorded;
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
    if (home && home->completed_ < memory->free_after) depend_on(home->marker());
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

/// Null if the event is known to be done.
std::shared_ptr<const backend::Fence> TrackedStream::fence_of(EventState& event) {
  if (completed_ >= event.sequence) return nullptr;
  const std::lock_guard lock{mutex_};
  if (!event.end) {
    event.end = native_->fence();
    unfenced_.reset();
  }
  return event.end;
}

bool TrackedStream::done(EventState& event) {
  refuse_forked_child();
  try {
    const auto fence = fence_of(event);
    if (fence && !fence->done()) return false;
  } catch (const Error& error) {
    throw explained(error);
  }
  retire(event.sequence);
  return true;
}

void TrackedStream::await(EventState& event) {
  refuse_forked_child();
  if (event.decision.valid()) event.decision.wait();
  try {
    if (const auto fence = fence_of(event)) fence->wait();
  } catch (const Error& error) {
    throw explained(error);
  }
  retire(event.sequence);
}

void TrackedStream::wait(EventState& event) {
  await(event);
  if (!event.failure) return faults_->report();
  const std::lock_guard lock{mutex_};
  if (event.sequence >= cancelled_from_) cancelled_by_ = nullptr;
  std::rethrow_exception(event.failure);
}

void TrackedStream::finish() {
  settle();
  faults_->report();
}

void TrackedStream::finish_through(const Event& last) {
  if (Access::state(last).decision.valid()) return last.wait();
  settle_issued();
  faults_->report();
}

void TrackedStream::settle() {
  wait_for_deferred();
  settle_issued();
  const std::lock_guard lock{mutex_};
  if (cancelled_by_) std::rethrow_exception(std::exchange(cancelled_by_, {}));
}

void TrackedStream::settle_issued() {
  std::unique_lock lock{mutex_};  // So that no command is half queued.
  const std::uint64_t sequence = last_issued();
  lock.unlock();
  try {
    native_->finish();
  } catch (const Error& error) {
    throw explained(error);
  }
  retire(sequence);
}

void TrackedStream::drain() noexcept {
  if (recording()) return;
  try {
    if (completed_ < submitted_) settle_issued();
  } catch (...) {
    faults_->keep(std::current_exception());
  }
}

void TrackedStream::hold_to_the_end(std::shared_ptr<const void> object) {
  const std::lock_guard lock{mutex_};
  if (!recording() && completed_ < submitted_)
    held_.push_back({submitted_, submitted_, std::move(object), nullptr});
}

void TrackedStream::poll() noexcept {
  if (recording() || completed_ == submitted_) return;
  std::uint64_t reached = 0;
  try {
    const std::lock_guard lock{mutex_};
    if (last_issued() > (checkpoints_.empty() ? completed_.load() : checkpoints_.back().first)) {
      checkpoints_.emplace_back(last_issued(), native_->fence());
    }
    for (const auto& [sequence, fence] : checkpoints_) {
      if (!fence->done()) break;
      reached = sequence;
    }
  } catch (const Error&) {
    // The driver repeats it to whoever waits.
  }
  const Housekeeping housekeeping;
  retire(reached);
}

bool TrackedStream::idle() {
  poll();
  return completed_ == submitted_;
}

void TrackedStream::retire(std::uint64_t sequence) {
  std::vector<Held> released;  // Destroyed after the lock is, since freeing memory can wait for the device.
  const std::lock_guard lock{mutex_};
  for (; !checks_.empty() && checks_.front().first <= sequence; checks_.pop_front()) {
    try {
      checks_.front().second();
    } catch (...) {
      faults_->keep(std::current_exception());
    }
  }
  // An object that was used again stays at the front, ahead of some that are due.
  for (auto held = held_.begin(); held != held_.end() && held->first_use <= sequence;) {
    if (held->sequence > sequence) {
      ++held;
    } else {
      released.push_back(std::move(*held));
      held = held_.erase(held);
    }
  }
  while (!checkpoints_.empty() && checkpoints_.front().first <= sequence) checkpoints_.pop_front();
  completed_ = std::max(completed_.load(), sequence);
}

/// A driver does not say which command failed, and on CUDA one fault fails every queue of the device.
Error TrackedStream::explained(const Error& error) const {
  constexpr std::string_view running = "; unfinished were: ";
  if (error.kind() != ErrorKind::fault ||
      std::string_view{error.what()}.find(running) != std::string_view::npos) {
    return error;
  }
  std::vector<std::string> names;
  for (const auto& stream : all(open_device_.get())) {
    const std::lock_guard lock{stream->mutex_};
    for (const Held& held : stream->held_) {
      if (held.kernel && std::ranges::count(names, *held.kernel) == 0) names.push_back(*held.kernel);
    }
  }
  if (names.empty()) return error;
  return {error.kind(),
          fmt::format("{}{}kernel '{}'", error.what(), running, fmt::join(names, "', kernel '"))};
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
