#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk {

using detail::Access;
using detail::TrackedStream;

struct detail::RecordingState {
  explicit RecordingState(const Queue& recorder) : queue{recorder} {}

  Queue queue;  ///< Its stream never finishes, so it keeps every argument and temporary.
  TrackedStream::Recorded needs;
  std::unique_ptr<backend::Graph> graph;
  std::mutex mutex;
  std::deque<Event> replays;  ///< The last one that reached the driver, and those that are deferred.

  /// A cancelled replay has waited for nothing, and must not cancel every later one.
  Event last_replay() {
    std::erase_if(replays, [](const Event& replay) { return Access::state(replay).has_failed(); });
    while (replays.size() > 1 && Access::state(replays[1]).has_passed()) replays.pop_front();
    return replays.empty() ? Event{} : replays.back();
  }
};

namespace {

struct RecordingStream final : detail::StepList {
  void replay(const backend::Graph&) override {
    fail(ErrorKind::unsupported, "a recording cannot replay another");
  }
};

}  // namespace

Recording Queue::record(const std::function<void(Queue&)>& body) const {
  const auto& open_device = detail::open_device_of(context());
  auto native = std::make_unique<RecordingStream>();
  RecordingStream& recording = *native;
  const auto stream = TrackedStream::create(open_device, std::move(native), TrackedStream::Mode::recording);
  Queue recorder = detail::make_queue(context(), stream);
  auto state = std::make_shared<detail::RecordingState>(recorder);
  body(recorder);
  state->needs = stream->recorded();
  state->graph = open_device->native->record([steps = recording.close()](backend::Stream& target) {
    for (const RecordingStream::Step& step : steps) step(target);
  });
  return Access::make<Recording>(std::move(state));
}

Event Queue::replay(const Recording& recording, const CommandOptions& options) const {
  detail::RecordingState& state = Access::state(recording);
  if (state.queue.context() != context())
    fail(ErrorKind::invalid_argument, "the recording is of another context");
  // Replays share the recording's temporaries, so they take turns.
  const std::lock_guard lock{state.mutex};
  std::vector<Event> after = options.after;
  after.push_back(state.last_replay());
  TrackedStream& stream = detail::stream_of(detail::in_order(*this, after));
  for (const detail::Region& region : state.needs.regions) {
    if (const char* problem = stream.admit(region)) {
      fail(ErrorKind::invalid_argument, "a buffer of the recording {}", problem);
    }
  }
  const Event replayed =
      stream.submit(after, {detail::TraceKind::kernel, "replay"}, [&](const TrackedStream::Command& command) {
        command.hold(Access::pointer(recording),
                     state.needs.kernels.empty() ? nullptr : &state.needs.kernels);
        command.stream().replay(*state.graph);
        command.afterwards([faults = detail::stream_of(state.queue).faults()] { faults->report(); });
      });
  return state.replays.emplace_back(replayed);
}

}  // namespace kernwerk
