#pragma once

// What lies behind queues and events.

#include <future>

#include "runtime/state.hpp"

namespace kernwerk::detail {

class WaitingParts;

struct EventState {
  std::shared_ptr<TrackedStream> stream;  ///< Null for a user event.
  std::uint64_t sequence = 0;
  std::shared_ptr<const backend::Fence> start;  ///< Only on timed streams.
  std::shared_ptr<const backend::Fence> end;    ///< Made when needed, under the stream's lock.

  /// Only user events and deferred commands have it. It is ready once the user has decided, or the command
  /// has gone to the driver or been cancelled. Read the fences and `failure` only after that.
  std::shared_future<void> decision;
  std::exception_ptr failure;

  bool is_decided() const {
    return !decision.valid() || decision.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  }
  /// Whether the driver can be told to wait for it.
  bool has_passed() const { return is_decided() && !failure; }
  bool has_failed() const { return is_decided() && failure; }
};

/// An in-order queue has a stream. An out-of-order one has in-order parts instead.
struct QueueState {
  QueueState(const Context& context, std::shared_ptr<TrackedStream> stream);
  QueueState(const QueueState&) = delete;
  QueueState& operator=(const QueueState&) = delete;
  ~QueueState();

  Context context;
  std::shared_ptr<TrackedStream> stream;
  std::vector<Queue> parts;
  std::unique_ptr<WaitingParts> waiting_parts;
  std::atomic<std::size_t> turn = 0;
  std::shared_ptr<Pool> pool;
};

Queue make_queue(const Context& context, std::shared_ptr<TrackedStream> stream);

/// A queue for a constructor's own work.
inline Queue service_queue(const Context& context) {
  return make_queue(context, Access::state(context).service);
}

/// The queue itself, or the part of an out-of-order one that suits a command with these dependences.
const Queue& in_order(const Queue& queue, const std::vector<Event>& after);

inline TrackedStream& stream_of(const Queue& in_order_queue) { return *Access::state(in_order_queue).stream; }

/// Waits for the event, and throws if it failed. The queue keeps its faults for the user's next wait.
void await_event(EventState& event);

/// Fails every user event that is undecided, and tells whether there was one.
bool fail_undecided_user_events(const std::string& message);

}  // namespace kernwerk::detail
