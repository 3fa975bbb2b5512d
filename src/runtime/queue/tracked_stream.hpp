#pragma once

#include <deque>
#include <exception>

#include "runtime/queue/queue_state.hpp"
#include "runtime/queue/step_list.hpp"
#include "runtime/queue/trace.hpp"

namespace kernwerk::detail {

/// Carries the first error of a queue's finished work to its next wait. An out-of-order queue's streams share
/// one.
class Faults {
 public:
  void keep(std::exception_ptr error);
  void report();

 private:
  std::mutex mutex_;
  std::exception_ptr first_;
};

/// An in-order stream, with what its unfinished commands keep alive.
///
/// A driver's event costs as much as a launch, so one is made only for an Event that the caller still holds
/// when the next command comes or when it is waited for.
///
/// No driver is ever made to wait for a user event, since any call that waits for the whole device, as
/// freeing memory does on CUDA, would then wait for ever. From such a dependence on, commands are *deferred*:
/// they are checked and taken down, and whoever decides the event gives them to the driver. See deferral.cpp.
class TrackedStream : public std::enable_shared_from_this<TrackedStream> {
 public:
  enum class Mode { plain, timed, recording, adopted };

  /// What a command is given while it is queued.
  class Command {
   public:
    backend::Stream& stream() const { return target_; }
    /// The driver's own stream, for work that cannot be deferred. It throws if the command is.
    backend::Stream& native() const;

    /// Keeps it alive until the command is done. `kernel` names it if the work fails.
    template <class T>
    void hold(const std::shared_ptr<T>& object, const std::string* kernel = nullptr) const {
      if (!holds(object.get()))
        stream_.held_.push_back({stream_.submitted_, stream_.submitted_, object, kernel});
    }
    void use(const Region& region) const;
    void use(const Image& image) const;

    /// Queues a function that does not throw.
    void call(std::function<void()> function) const;

    /// Runs once the command is done. What it throws comes out of the next wait.
    void afterwards(std::function<void()> check) const;

   private:
    friend class TrackedStream;
    Command(TrackedStream& stream, backend::Stream& target) : stream_{stream}, target_{target} {}
    /// Extends the hold of a recent command, which is cheaper than a new one.
    bool holds(const void* object) const;

    TrackedStream& stream_;
    backend::Stream& target_;
  };

  /// What a recording needs at each replay.
  struct Recorded {
    std::vector<Region> regions;
    std::string kernels;
  };

  static std::shared_ptr<TrackedStream> create(const std::shared_ptr<OpenDevice>& open_device,
                                               bool timed = false);
  static std::shared_ptr<TrackedStream> create(std::shared_ptr<OpenDevice> open_device,
                                               std::unique_ptr<backend::Stream> native, Mode mode);

  /// Those of one context, or all; recordings aside.
  static std::vector<std::shared_ptr<TrackedStream>> all(const OpenDevice* open_device = nullptr);

  TrackedStream(std::shared_ptr<OpenDevice> open_device, std::unique_ptr<backend::Stream> native, Mode mode);
  TrackedStream(const TrackedStream&) = delete;
  TrackedStream& operator=(const TrackedStream&) = delete;
  ~TrackedStream();

  const std::shared_ptr<OpenDevice>& open_device() const { return open_device_; }
  std::uint64_t id() const { return id_; }
  bool recording() const { return mode_ == Mode::recording; }
  bool timed() const { return mode_ == Mode::timed; }
  std::uint64_t submitted() const { return submitted_; }
  backend::Stream& native() const { return *native_; }
  const std::shared_ptr<Faults>& faults() const { return faults_; }
  void share_faults(const TrackedStream& other) { faults_ = other.faults_; }
  Recorded recorded() const;

  /// Why commands of this stream cannot use it; null if they can.
  const char* admit(const Region& region, bool even_if_mapped = false);
  const char* admit(const ImageState& image);

  template <class Enqueue>
  Event submit(const std::vector<Event>& after, const TraceLabel& label, Enqueue&& enqueue) {
    const Indivisible whole{after.empty() ? nullptr : this};
    for (const Event& event : after) depend_on(event);
    try {
      std::unique_lock lock{mutex_};
      if (is_deferring()) [[unlikely]]
        return defer(lock, {}, label, std::ref(enqueue));
      std::shared_ptr<EventState> event = begin();
      enqueue(Command{*this, *native_});
      const bool due = end(event, label);
      lock.unlock();
      if (due) poll();
      return Access::make<Event>(std::move(event));
    } catch (const Error& error) {
      throw explained(error);
    }
  }

  Event marker(const std::vector<Event>& after = {});

  /// One event for the commands that `body` submits.
  Event group(const std::vector<Event>& after, const std::function<void()>& body);

  bool done(EventState& event);
  /// Waits. Only a driver's error is thrown, and nothing is taken from the stream's faults.
  void await(EventState& event);
  void wait(EventState& event);
  void finish();
  /// As finish(), but it does not wait for deferred commands that come after `last`.
  void finish_through(const Event& last);

  /// Waits. Only a driver's error is thrown, or the one that has cancelled commands.
  void settle();

  /// Waits for what the driver has been given, and keeps any error for the next wait.
  void drain() noexcept;

  /// Keeps it alive until every command so far is done.
  void hold_to_the_end(std::shared_ptr<const void> object);

  /// Whether a new command would be deferred or cancelled.
  bool defers() const;
  /// Blocks until no command that is deferred now still is.
  void wait_for_deferred() const;
  /// Gives the drivers the deferred commands, of all streams, that no longer wait for an undecided event.
  static void issue_all_deferred();

  /// Lets go of what finished commands held. It does not wait, and leaves errors to the next wait.
  void poll() noexcept;
  bool idle();

  /// Pinned memory that commands may use in turn. Call it while submitting.
  std::byte* staging(std::size_t bytes, const Command& command);

 private:
  /// Commands between two looks at what has finished, for a caller who never waits.
  static constexpr std::uint64_t poll_interval = 256;

  /// Spans a command that is queued in several steps. Meanwhile no wait ends a cancellation, which would let
  /// the later steps run without the earlier ones.
  class Indivisible {
   public:
    explicit Indivisible(TrackedStream* stream) : stream_{stream} {
      if (stream_) ++stream_->indivisibles_;
    }
    Indivisible(const Indivisible&) = delete;
    Indivisible& operator=(const Indivisible&) = delete;
    ~Indivisible() {
      if (stream_) stream_->end_indivisible();
    }

   private:
    TrackedStream* stream_;
  };

  struct Held {
    std::uint64_t first_use;
    std::uint64_t sequence;  ///< Of the last use.
    std::shared_ptr<const void> object;
    const std::string* kernel;
  };
  struct Deferred {
    std::shared_ptr<EventState> awaited;
    std::shared_ptr<EventState> opening;  ///< Of a timed group, whose start the event takes over.
    std::vector<StepList::Step> steps;
    std::shared_ptr<EventState> event;
    std::promise<void> decision;
    TraceLabel label;
    std::string name;  ///< The label's, which is only a view.
  };
  template <class T>
  using Timeline = std::deque<std::pair<std::uint64_t, T>>;

  // These need the lock. `defer` releases it.
  bool is_deferring() const { return !deferred_.empty() || cancelled_by_; }
  std::uint64_t last_issued() const {
    return deferred_.empty() ? submitted_.load() : deferred_.front().event->sequence - 1;
  }
  Event defer(std::unique_lock<std::mutex>& lock, Deferred command, const TraceLabel& label = {},
              const std::function<void(const Command&)>& enqueue = {});
  void issue(Deferred& command);
  void add_check(std::uint64_t sequence, std::function<void()> check);
  void end_cancellation();

  void end_indivisible();
  /// An event that covers a command, and waits for no user event that the command does not wait for.
  Event marker_behind(std::uint64_t sequence);
  bool issue_deferred();
  void defer_until(const std::shared_ptr<EventState>& awaited);
  void settle_issued();
  void depend_on(const Event& event);
  std::shared_ptr<EventState> begin();
  bool end(const std::shared_ptr<EventState>& event, const TraceLabel& label);
  void fence_last_event();
  std::shared_ptr<const backend::Fence> fence_of(EventState& event);
  void retire(std::uint64_t sequence);
  const char* admit(const GlState& gl) const;
  Error explained(const Error& error) const;

  std::shared_ptr<OpenDevice> open_device_;
  std::unique_ptr<backend::Stream> native_;
  Mode mode_;
  std::uint64_t id_;
  std::optional<TraceTrack> track_;

  mutable std::mutex mutex_;
  std::atomic<std::uint64_t> submitted_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;
  std::weak_ptr<EventState> unfenced_;
  std::deque<Deferred> deferred_;
  std::exception_ptr
      cancelled_by_;  ///< While it is set, commands are dropped. The wait that throws it clears it.
  std::uint64_t cancelled_from_ = 0;
  std::uint64_t reported_through_ = 0;  ///< The last command before a wait threw `cancelled_by_`.
  std::atomic<int> indivisibles_ = 0;
  std::deque<Held> held_;
  Timeline<std::function<void()>> checks_;
  Timeline<std::shared_ptr<const backend::Fence>> checkpoints_;
  std::shared_ptr<Faults> faults_ = std::make_shared<Faults>();
  std::vector<Region> recorded_regions_;
  std::shared_ptr<backend::Memory> staging_;
  std::size_t staging_bytes_ = 0;
};

/// Finishes queued work and writes the trace while the drivers still function.
void prepare_for_exit();

}  // namespace kernwerk::detail
