// The part of TrackedStream that waits for commands, lets go of what they held, and reports their errors.

#include <algorithm>

#include <fmt/format.h>

#include "runtime/queue/notifier.hpp"
#include "runtime/queue/tracked_stream.hpp"
#include "support/fork.hpp"

namespace kernwerk::detail {

void Faults::keep(std::exception_ptr error) {
  const std::lock_guard lock{mutex_};
  if (!first_) first_ = std::move(error);
}

void Faults::report() {
  const std::lock_guard lock{mutex_};
  if (first_) std::rethrow_exception(std::exchange(first_, {}));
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
  if (event.sequence >= cancelled_from_) end_cancellation();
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
  const std::exception_ptr cause = cancelled_by_;
  end_cancellation();
  if (cause) std::rethrow_exception(cause);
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

}  // namespace kernwerk::detail
