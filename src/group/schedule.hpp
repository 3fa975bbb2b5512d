#pragma once

// Decides how many items each device gets next. It knows no device and reads no clock, and is not locked.

#include <cstddef>
#include <optional>
#include <vector>

namespace kernwerk::group {

/// Counts of items. Whoever can take a chunk takes at least one step.
struct Appetite {
  std::size_t least = 1;  ///< Fewer would leave part of the device idle.
  std::size_t most = 1;   ///< What its memory holds.
  std::size_t lanes = 1;  ///< Chunks that it has in flight.
  double rate = 0;        ///< Items per second in an earlier job; 0 if unknown.
};

struct Portion {
  std::size_t first = 0;
  std::size_t count = 0;
  double start = 0;
};

class Schedule {
 public:
  Schedule(std::size_t items, std::size_t step, const std::vector<Appetite>& appetites);

  /// Nothing if no items are left, or if the others will finish them sooner without this lane.
  std::optional<Portion> take(std::size_t index, double now);
  void finish(std::size_t index, const Portion& portion, double now);

  double rate(std::size_t member) const { return members_[member].rate; }

 private:
  struct Member : Appetite {
    std::size_t working_lanes = 0;
    std::size_t in_flight = 0;
    std::size_t largest_done = 0;
    double last_finish = 0;
    double recent_items = 0;
    double recent_seconds = 0;
  };

  std::size_t wanted(const Member& member) const;
  bool would_delay(const Member& member, std::size_t count) const;

  std::size_t items_;
  std::size_t step_;
  std::size_t next_ = 0;
  std::vector<Member> members_;
};

}  // namespace kernwerk::group
