#pragma once

// Runs the user's functions on threads of kernwerk's own, where no lock is held.

#include "runtime/queue/queue_state.hpp"

namespace kernwerk::detail {

/// Runs `function` once the event has happened. A null event has.
void notify_after(std::shared_ptr<EventState> event, std::function<void(const Error*)> function);

/// Call it after events have been decided.
void notify_of_decisions();

/// Waits until the only functions left are those of undecided events. Returns how many have ever run.
std::uint64_t wait_for_notifications();

/// Marks a scope in which kernwerk tidies up on the way to something else, perhaps under a lock. The owners
/// of adopted memory are not released there, but on the notifier's thread.
class Housekeeping {
 public:
  Housekeeping() : outer_{std::exchange(active_, true)} {}
  Housekeeping(const Housekeeping&) = delete;
  Housekeeping& operator=(const Housekeeping&) = delete;
  ~Housekeeping() { active_ = outer_; }

  static bool active() { return active_; }

 private:
  static inline thread_local bool active_ = false;
  bool outer_;
};

}  // namespace kernwerk::detail
