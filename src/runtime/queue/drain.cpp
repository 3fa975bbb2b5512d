#include <kernwerk/process.hpp>

#include "runtime/queue/notifier.hpp"
#include "runtime/queue/tracked_stream.hpp"
#include "support/process_exit.hpp"

namespace kernwerk {

void drain() {
  // A callback may queue more work, or complete a user event. So those fail only when nothing else moves.
  for (std::optional<std::uint64_t> notified;;) {
    for (const auto& stream : detail::TrackedStream::all()) stream->drain();
    const std::uint64_t now = detail::wait_for_notifications();
    if (std::exchange(notified, now) == now &&
        !detail::fail_undecided_user_events("a user event was still undecided when kernwerk was drained")) {
      return;
    }
  }
}

void detail::prepare_for_exit() {
  run_before_driver_exit([] {
    drain();
    write_trace();
  });
}

}  // namespace kernwerk
