#include "runtime/queue/waiting_parts.hpp"

#include <algorithm>

#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk::detail {

bool WaitingParts::suits(Part& part, const std::vector<Event>& after) {
  const TrackedStream& stream = stream_of(part.queue);
  const bool defers = stream.defers();
  std::erase_if(part.awaited, [&](const Awaited& awaited) {
    return defers ? awaited.event->has_passed() : awaited.event->is_decided();
  });
  if (part.awaited.empty()) return !defers;
  return std::ranges::all_of(part.awaited, [&](const Awaited& awaited) {
    return std::ranges::any_of(after, [&](const Event& event) {
      const auto& state = Access::pointer(event);
      return state == awaited.event || (state->stream.get() == &stream && state->sequence > awaited.position);
    });
  });
}

const Queue& WaitingParts::part_for(const Queue& first_part, std::vector<Event> after) {
  std::unique_lock lock{mutex_};
  const Event barrier = barrier_;
  after.push_back(barrier);
  std::erase_if(
      after, [](const Event& event) { return !Access::pointer(event) || Access::state(event).has_passed(); });

  auto part = std::ranges::find_if(parts_, [&](Part& each) { return suits(each, after); });
  if (part == parts_.end()) {
    const TrackedStream& model = stream_of(first_part);
    part = parts_.insert(part, Part{Queue{first_part.context(), {.timing = model.timed()}}});
    stream_of(part->queue).share_faults(model);
  }
  TrackedStream& stream = stream_of(part->queue);
  for (const Event& event : after) {
    const auto& state = Access::pointer(event);
    if (state->stream.get() != &stream && std::ranges::count(part->awaited, state, &Awaited::event) == 0)
      part->awaited.push_back({state, stream.submitted()});
  }
  lock.unlock();
  if (Access::pointer(barrier)) stream.marker({barrier});
  return part->queue;
}

void WaitingParts::set_barrier(const Event& barrier) {
  const std::lock_guard lock{mutex_};
  barrier_ = barrier;
}

void WaitingParts::recover() {
  const std::lock_guard lock{mutex_};
  const auto& state = Access::pointer(barrier_);
  if (state && state->has_failed()) barrier_ = {};
}

std::vector<Queue> WaitingParts::all() const {
  const std::lock_guard lock{mutex_};
  std::vector<Queue> queues;
  for (const Part& part : parts_) queues.push_back(part.queue);
  return queues;
}

}  // namespace kernwerk::detail
