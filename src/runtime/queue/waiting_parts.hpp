#pragma once

#include <list>

#include "runtime/queue/queue_state.hpp"

namespace kernwerk::detail {

/// The further in-order parts of an out-of-order queue, for commands that wait for a user event. A command
/// goes only behind others whose undecided events it must wait for anyway, so it is never stuck behind a
/// stranger.
class WaitingParts {
 public:
  /// `first_part` is of the same queue, and shows how to make a new part.
  const Queue& part_for(const Queue& first_part, std::vector<Event> after);

  /// Later commands wait for this event, as those of the queue's other parts do.
  void set_barrier(const Event& barrier);
  /// Forgets a barrier that has failed, once that has been reported.
  void recover();

  std::vector<Queue> all() const;

 private:
  struct Awaited {
    std::shared_ptr<EventState> event;
    std::uint64_t position;  ///< The part's commands up to this one do not wait for it.
  };
  struct Part {
    Queue queue;
    std::vector<Awaited> awaited;
  };

  static bool suits(Part& part, const std::vector<Event>& after);

  mutable std::mutex mutex_;
  std::list<Part> parts_;
  Event barrier_;
};

}  // namespace kernwerk::detail
