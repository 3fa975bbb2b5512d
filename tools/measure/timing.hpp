#pragma once

#include <functional>
#include <vector>

namespace kernwerk {

struct Timed {
  std::function<void()> start;  ///< Queues the work once.
  std::function<void()> finish = [] {};
};

/// Each one's median seconds per call, by the host's clock. They are warmed up, and then take turns, so that
/// a change in the machine's speed falls on all alike. A turn repeats the call until it lasts `turn_seconds`.
std::vector<double> median_seconds(const std::vector<Timed>& contenders, int rounds = 5,
                                   double turn_seconds = 0.01);

}  // namespace kernwerk
