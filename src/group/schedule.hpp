#pragma once

// Decides which items each device works on next, for device groups and for the CT and classification tools.
// It drives no device and reads no clock, and is not locked.

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include <kernwerk/error.hpp>

namespace kernwerk::detail {

/// What is known of a device before a job. Whoever can take a chunk takes at least one step.
struct DeviceProfile {
  std::size_t least_items = 1;  ///< In a chunk. Fewer would leave part of the device idle.
  std::size_t most_items = 1;   ///< What its memory holds.
  double rate = 0;              ///< Items per second in an earlier job; 0 if unknown.
};

/// The items of one chunk.
struct Portion {
  std::size_t first = 0;
  std::size_t count = 0;
  double start = 0;  ///< When it was taken.
};

/// A device has one or more workers, each of which holds one portion at a time. Both may join at any time.
class KERNWERK_API Schedule {
 public:
  Schedule(std::size_t items, std::size_t step) : items_{items}, step_{step} {}

  /// Returns the device's number. They count from 0.
  std::size_t add_device(const DeviceProfile& profile);
  void add_worker(std::size_t device);

  /// Nothing if no items are left, or if the others will finish them sooner without this worker. The worker
  /// then counts no longer.
  std::optional<Portion> take(std::size_t device, double now);
  /// For work that may be done twice: the earliest portion that another device has held far longer than this
  /// one would need. No portion is given a third time.
  std::optional<Portion> take_overdue(std::size_t device, double now);
  void finish(std::size_t device, const Portion& portion, double now);

  bool has_items_left() const { return next_ < items_; }
  double rate(std::size_t device) const { return members_[device].rate; }

 private:
  struct Member : DeviceProfile {
    std::size_t workers = 0;
    std::size_t active_workers = 0;
    std::size_t in_flight = 0;
    std::size_t largest_done = 0;
    double last_finish = 0;
    double recent_items = 0;
    double recent_seconds = 0;

    Portion begin(std::size_t first, std::size_t count, double now);
  };

  struct Held {
    std::size_t device;
    Portion portion;
  };

  std::size_t wanted(const Member& member) const;
  bool would_delay(const Member& member, std::size_t count) const;

  std::size_t items_;
  std::size_t step_;
  std::size_t next_ = 0;
  std::vector<Member> members_;
  std::map<std::size_t, Held> held_once_;  ///< The unfinished portions that one worker has, by first item.
};

}  // namespace kernwerk::detail

namespace kernwerk::group {
using detail::DeviceProfile, detail::Portion, detail::Schedule;
}
