#include "runtime/queue/lane.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runtime/memory/pool.hpp"
#include "support/fork.hpp"
#include "support/process_exit.hpp"

namespace kernwerk::detail {
namespace {

/// Commands between two looks at what has finished, for a caller who never waits.
constexpr std::uint64_t poll_interval = 256;

constexpr const char* other_context = "belongs to another context";

struct LaneRegistry {
  std::mutex mutex;
  std::vector<std::pair<const OpenDevice*, std::weak_ptr<Lane>>> lanes;
};

LaneRegistry& lane_registry() {
  static auto* const instance = new LaneRegistry;  // Used at exit.
  return *instance;
}

}  // namespace

void prepare_for_exit() {
  run_before_driver_exit([] {
    for (const auto& lane : Lane::all()) lane->drain();
    write_trace();
  });
}

void Faults::keep(std::exception_ptr error) {
  const std::lock_guard lock{mutex_};
  if (!first_) first_ = std::move(error);
}

void Faults::report() {
  const std::lock_guard lock{mutex_};
  if (first_) std::rethrow_exception(std::exchange(first_, {}));
}

bool Lane::Command::holds(const void* object) const {
  constexpr int recent = 8;
  auto held = lane_.held_.end();
  for (int seen = 0; seen < recent && held != lane_.held_.begin(); ++seen) {
    if ((--held)->object.get() != object) continue;
    held->sequence = lane_.submitted_;
    return true;
  }
  return false;
}

void Lane::Command::use(const Region& region) const {
  const Memory* memory = region.memory.get();
  // The lane's own temporaries go back to its pool early: whoever gets them next comes later in the lane.
  if (!memory || (memory->pool && memory->pool->serves(lane_))) return;
  hold(region.memory);
  if (!lane_.recording()) return;
  lane_.recorded_regions_.push_back(region);
}

void Lane::Command::use(const Image& image) const {
  const ImageState& state = Access::state(image);
  hold(Access::pointer(image));
  use(state.pixels);
}

void Lane::Command::call(std::function<void()> function) const {
  const auto held = std::make_shared<const std::function<void()>>(std::move(function));
  hold(held);
  stream().call(held.get());
}

void Lane::Command::afterwards(std::function<void()> check) const {
  lane_.checks_.emplace_back(lane_.submitted_, std::move(check));
}

std::shared_ptr<Lane> Lane::create(const std::shared_ptr<OpenDevice>& core, bool timed) {
  timed |= tracing();
  return create(core, core->native->create_stream(timed), timed ? Mode::timed : Mode::plain);
}

std::shared_ptr<Lane> Lane::create(std::shared_ptr<OpenDevice> core, std::unique_ptr<backend::Stream> stream,
                                   Mode mode) {
  refuse_forked_child();
  auto lane = make_parent_owned<Lane>(std::move(core), std::move(stream), mode);
  if (mode == Mode::recording) return lane;
  const std::lock_guard lock{lane_registry().mutex};
  std::erase_if(lane_registry().lanes, [](const auto& entry) { return entry.second.expired(); });
  lane_registry().lanes.emplace_back(lane->core_.get(), lane);
  return lane;
}

std::vector<std::shared_ptr<Lane>> Lane::all(const OpenDevice* core) {
  refuse_forked_child();
  std::vector<std::shared_ptr<Lane>> lanes;
  const std::lock_guard lock{lane_registry().mutex};
  for (const auto& [owner, entry] : lane_registry().lanes) {
    if (core && owner != core) continue;
    if (auto lane = entry.lock()) lanes.push_back(std::move(lane));
  }
  return lanes;
}

Lane::Lane(std::shared_ptr<OpenDevice> core, std::unique_ptr<backend::Stream> stream, Mode mode)
    : core_{std::move(core)}, stream_{std::move(stream)}, mode_{mode} {
  static std::atomic<std::uint64_t> count;
  id_ = ++count;
  if (timed() && tracing()) track_.emplace(core_->device, id_, *stream_);
}

Lane::~Lane() { drain(); }

Lane::Recorded Lane::recorded() const {
  const std::lock_guard lock{mutex_};
  Recorded recorded{recorded_regions_};
  std::set<std::string> names;
  for (const Held& held : held_) {
    if (held.kernel) names.insert(*held.kernel);
  }
  recorded.kernels = fmt::format("{}", fmt::join(names, "' or '"));
  return recorded;
}

const char* Lane::admit(const Region& region) {
  Memory* memory = region.memory.get();
  if (!memory) return nullptr;
  if (memory->core != core_) return other_context;
  if (const char* problem = admit(memory->gl)) return problem;
  if (memory->is_mapped) return "is mapped to the host";
  if (memory->pool && !memory->pool->serves(*this)) {
    // The block's last tenant may still be at work in the pool's own lane.
    const std::shared_ptr<Lane> home = memory->pool->lane();
    if (home && home->completed_ < memory->free_after) depend_on(home->marker());
  }
  return nullptr;
}

const char* Lane::admit(const ImageState& image) {
  if (image.core != core_) return other_context;
  if (const char* problem = admit(image.gl)) return problem;
  return admit(image.pixels);
}

const char* Lane::admit(const GlState& gl) const {
  return gl.shared && gl.holder != faults_.get() ? "is a GL object that this queue has not acquired"
                                                 : nullptr;
}

void Lane::depend_on(const Event& event) {
  const std::shared_ptr<EventState>& state = Access::pointer(event);
  if (!state || state->lane.get() == this) return;
  // A recording cannot point outside itself. What has happened now has happened before every replay.
  if (recording()) return event.wait();
  const std::shared_ptr<const backend::Fence> fence = state->lane->fence_of(*state);
  if (!fence) return;
  submit({}, {}, [&](const Command& command) {
    command.hold(fence);
    command.stream().wait(fence);
    if (state->lane->core_ != core_) command.afterwards([fence] { fence->wait(); });
  });
}

void Lane::fence_last_event() {
  if (recording()) return;
  if (const auto event = std::exchange(unfenced_, {}).lock()) event->end = stream_->fence();
}

std::shared_ptr<EventState> Lane::begin() {
  fence_last_event();
  auto event = std::make_shared<EventState>(EventState{shared_from_this(), ++submitted_});
  if (timed()) event->start = stream_->start();
  return event;
}

bool Lane::end(const std::shared_ptr<EventState>& event, const TraceLabel& label) {
  if (timed()) {
    event->end = stream_->fence();
  } else {
    unfenced_ = event;
  }
  if (track_ && label.kind != TraceKind::none) {
    checks_.emplace_back(event->sequence, track_->span(label, event->start, event->end));
  }
  return event->sequence % poll_interval == 0;
}

Event Lane::marker(const std::vector<Event>& after) {
  return submit(after, {}, [](const Command&) {});
}

Event Lane::group(const std::vector<Event>& after, const std::function<void()>& body) {
  for (const Event& event : after) depend_on(event);
  if (!timed()) {
    body();
    return marker();
  }
  std::unique_lock lock{mutex_};
  std::shared_ptr<const backend::Fence> start = stream_->start();
  lock.unlock();
  body();
  lock.lock();
  return Access::make<Event>(
      std::make_shared<EventState>(EventState{shared_from_this(), ++submitted_, start, stream_->fence()}));
}

/// Null if the event is known to be done.
std::shared_ptr<const backend::Fence> Lane::fence_of(EventState& event) {
  if (completed_ >= event.sequence) return nullptr;
  const std::lock_guard lock{mutex_};
  if (!event.end) {
    event.end = stream_->fence();
    unfenced_.reset();
  }
  return event.end;
}

bool Lane::done(EventState& event) {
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

void Lane::wait(EventState& event) {
  refuse_forked_child();
  try {
    if (const auto fence = fence_of(event)) fence->wait();
  } catch (const Error& error) {
    throw explained(error);
  }
  retire(event.sequence);
  faults_->report();
}

void Lane::finish() {
  settle();
  faults_->report();
}

void Lane::settle() {
  std::unique_lock lock{mutex_};  // So that no command is half queued.
  const std::uint64_t sequence = submitted_;
  lock.unlock();
  try {
    stream_->finish();
  } catch (const Error& error) {
    throw explained(error);
  }
  retire(sequence);
}

void Lane::drain() noexcept {
  if (recording()) return;
  try {
    if (completed_ < submitted_) settle();
  } catch (...) {
    faults_->keep(std::current_exception());
  }
}

void Lane::poll() noexcept {
  if (recording() || completed_ == submitted_) return;
  std::uint64_t reached = 0;
  try {
    const std::lock_guard lock{mutex_};
    if (checkpoints_.empty() || checkpoints_.back().first < submitted_) {
      checkpoints_.emplace_back(submitted_, stream_->fence());
    }
    for (const auto& [sequence, fence] : checkpoints_) {
      if (!fence->done()) break;
      reached = sequence;
    }
  } catch (const Error&) {
    // The driver repeats it to whoever waits.
  }
  retire(reached);
}

bool Lane::idle() {
  poll();
  return completed_ == submitted_;
}

void Lane::retire(std::uint64_t sequence) {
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
Error Lane::explained(const Error& error) const {
  constexpr std::string_view running = "; unfinished were: ";
  if (error.kind() != ErrorKind::fault ||
      std::string_view{error.what()}.find(running) != std::string_view::npos) {
    return error;
  }
  std::vector<std::string> names;
  for (const auto& lane : all(core_.get())) {
    const std::lock_guard lock{lane->mutex_};
    for (const Held& held : lane->held_) {
      if (held.kernel && std::ranges::count(names, *held.kernel) == 0) names.push_back(*held.kernel);
    }
  }
  if (names.empty()) return error;
  return {error.kind(),
          fmt::format("{}{}kernel '{}'", error.what(), running, fmt::join(names, "', kernel '"))};
}

std::byte* Lane::staging(std::size_t bytes, const Command& command) {
  if (staging_bytes_ < bytes) {
    auto larger = core_->native->allocate(MemoryKind::pinned, bytes, nullptr);
    if (!larger) fail(ErrorKind::out_of_memory, "cannot pin {} bytes of host memory for a transfer", bytes);
    staging_ = std::move(larger);
    staging_bytes_ = bytes;
  }
  command.hold(staging_);
  return staging_->host;
}

}  // namespace kernwerk::detail
