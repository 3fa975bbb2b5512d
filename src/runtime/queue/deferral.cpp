// The part of TrackedStream that keeps commands on the host while they wait for a user event.

#include <algorithm>

#include "runtime/queue/notifier.hpp"
#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk::detail {

void TrackedStream::defer_until(const std::shared_ptr<EventState>& awaited) {
  if (recording() || mode_ == Mode::adopted) {
    if (awaited->has_failed()) std::rethrow_exception(awaited->failure);
    // The owner of an adopted stream would take the commands to be in it.
    fail(ErrorKind::unsupported, "{} cannot wait for a user event that is still undecided",
         recording() ? "a recording" : "an adopted queue");
  }
  std::unique_lock lock{mutex_};
  defer(lock, {.awaited = awaited});
}

Event TrackedStream::defer(std::unique_lock<std::mutex>& lock, Deferred command, const TraceLabel& label,
                           const std::function<void(const Command&)>& enqueue) {
  fence_last_event();
  command.event = std::make_shared<EventState>(EventState{
      .stream = shared_from_this(), .sequence = ++submitted_, .decision = command.decision.get_future()});
  command.label = label;
  command.name = label.name;
  StepList steps;
  if (enqueue) enqueue(Command{*this, steps});
  command.steps = steps.close();
  Event event = Access::make<Event>(command.event);
  deferred_.push_back(std::move(command));
  lock.unlock();
  // The awaited event may have been decided since it was looked at.
  if (issue_deferred()) issue_all_deferred();
  if (Access::state(event).sequence % poll_interval == 0) poll();
  return event;
}

void TrackedStream::issue_all_deferred() {
  const std::vector<std::shared_ptr<TrackedStream>> streams = all();
  // One stream's commands may be what another's wait for.
  for (bool progressed = true; std::exchange(progressed, false);) {
    for (const auto& stream : streams) progressed |= stream->issue_deferred();
  }
  notify_of_decisions();
}

bool TrackedStream::issue_deferred() {
  std::vector<Deferred> issued;  // Destroyed after the lock is, since they may own other streams.
  const std::lock_guard lock{mutex_};
  for (; !deferred_.empty(); deferred_.pop_front()) {
    Deferred& command = deferred_.front();
    if (!cancelled_by_ && command.awaited && !command.awaited->is_decided()) break;
    issue(command);
    issued.push_back(std::move(command));
  }
  return !issued.empty();
}

/// A cancelled command still gets its fences, which tell when the work before it is done.
void TrackedStream::issue(Deferred& command) {
  EventState& event = *command.event;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (cancelled_by_) return;
      cancelled_by_ = std::current_exception();
      cancelled_from_ = event.sequence;
    }
  };
  attempt([&] {
    if (timed()) event.start = command.opening ? command.opening->start : native_->start();
    if (cancelled_by_) return;
    for (const StepList::Step& step : command.steps) step(*native_);
    if (!command.awaited) return;
    const EventState& awaited = *command.awaited;
    if (awaited.failure) std::rethrow_exception(awaited.failure);
    if (!awaited.stream || awaited.stream.get() == this) return;
    native_->wait(awaited.end);
    add_check(event.sequence, [fence = awaited.end] { fence->wait(); });
  });
  attempt([&] {
    const bool is_watched = command.event.use_count() > 1;
    if (timed() || is_watched) event.end = native_->fence();
  });
  event.failure = cancelled_by_;
  if (track_ && command.label.kind != TraceKind::none && !event.failure) {
    command.label.name = command.name;
    add_check(event.sequence, track_->span(command.label, event.start, event.end));
  }
  command.decision.set_value();
}

void TrackedStream::add_check(std::uint64_t sequence, std::function<void()> check) {
  const auto later =
      std::ranges::upper_bound(checks_, sequence, {}, [](const auto& each) { return each.first; });
  checks_.emplace(later, sequence, std::move(check));
}

void TrackedStream::end_cancellation() {
  if (!cancelled_by_) return;
  reported_through_ = submitted_;
  if (indivisibles_ == 0) cancelled_by_ = nullptr;
}

void TrackedStream::end_indivisible() {
  const std::lock_guard lock{mutex_};
  // Commands that were cancelled since the last wait need a wait of their own.
  if (--indivisibles_ == 0 && reported_through_ == submitted_) cancelled_by_ = nullptr;
}

Event TrackedStream::marker_behind(std::uint64_t sequence) {
  std::unique_lock lock{mutex_};
  if (is_deferring() && sequence <= last_issued()) {
    return Access::make<Event>(std::make_shared<EventState>(
        EventState{.stream = shared_from_this(), .sequence = last_issued(), .end = native_->fence()}));
  }
  lock.unlock();
  return marker();
}

bool TrackedStream::defers() const {
  const std::lock_guard lock{mutex_};
  return is_deferring();
}

void TrackedStream::wait_for_deferred() const {
  std::unique_lock lock{mutex_};
  if (deferred_.empty()) return;
  const std::shared_future<void> last = deferred_.back().event->decision;
  lock.unlock();
  last.wait();
}

}  // namespace kernwerk::detail
