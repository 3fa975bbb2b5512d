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
  Event last_replay;
};

namespace {

/// Takes down copies of the calls that a real stream is given later.
class RecordingStream final : public backend::Stream {
 public:
  using Step = std::function<void(Stream&)>;

  void launch(const backend::Launch& launch) override {
    struct Saved {
      backend::Launch launch;
      std::vector<backend::LaunchArgument> arguments;
      std::deque<std::string> values;
    };
    const auto saved =
        std::make_shared<Saved>(Saved{launch, {launch.arguments.begin(), launch.arguments.end()}});
    for (backend::LaunchArgument& argument : saved->arguments) {
      if (!argument.large_value) continue;
      argument.large_value =
          saved->values.emplace_back(static_cast<const char*>(argument.large_value), argument.bytes).data();
    }
    saved->launch.arguments = saved->arguments;
    add([saved](Stream& stream) { stream.launch(saved->launch); });
  }

  void copy(const backend::Copy& copy) override {
    add([copy](Stream& stream) { stream.copy(copy); });
  }

  void fill(const backend::Memory& memory, std::size_t offset, std::size_t bytes, std::uint32_t pattern,
            std::size_t width) override {
    add([&memory, offset, bytes, pattern, width](Stream& stream) {
      stream.fill(memory, offset, bytes, pattern, width);
    });
  }

  void call(const std::function<void()>* function) override {
    add([function](Stream& stream) { stream.call(function); });
  }

  void replay(const backend::Graph&) override {
    fail(ErrorKind::unsupported, "a recording cannot replay another");
  }
  void wait(const std::shared_ptr<const backend::Fence>&) override { refuse(); }
  std::shared_ptr<const backend::Fence> start() override { refuse(); }
  std::shared_ptr<const backend::Fence> fence() override { refuse(); }
  void finish() override { refuse(); }

  std::vector<Step> close() {
    closed_ = true;
    return std::move(steps_);
  }

 private:
  [[noreturn]] static void refuse() {
    fail(ErrorKind::invalid_argument, "recorded commands cannot be waited for: they run only when replayed");
  }

  void add(Step step) {
    if (closed_) fail(ErrorKind::invalid_argument, "this queue's recording has ended");
    steps_.push_back(std::move(step));
  }

  std::vector<Step> steps_;
  bool closed_ = false;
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
  TrackedStream& stream = detail::stream_of(detail::in_order(*this, options.after));
  for (const detail::Region& region : state.needs.regions) {
    if (const char* problem = stream.admit(region)) {
      fail(ErrorKind::invalid_argument, "a buffer of the recording {}", problem);
    }
  }
  // Replays share the recording's temporaries, so they take turns.
  const std::lock_guard lock{state.mutex};
  std::vector<Event> after = options.after;
  after.push_back(state.last_replay);
  return state.last_replay = stream.submit(
             after, {detail::TraceKind::kernel, "replay"}, [&](const TrackedStream::Command& command) {
               command.hold(Access::pointer(recording),
                            state.needs.kernels.empty() ? nullptr : &state.needs.kernels);
               command.stream().replay(*state.graph);
               command.afterwards([faults = detail::stream_of(state.queue).faults()] { faults->report(); });
             });
}

}  // namespace kernwerk
