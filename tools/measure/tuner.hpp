#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "algo/common/tuning.hpp"

namespace kernwerk {

/// Runs a kernel with these parameters, and gives its time in seconds. Throws an Error if its result is
/// wrong.
using Trial = std::function<double(const Parameters&)>;

/// What an algorithm offers to `kernwerk tune`.
struct Tunable {
  const TuningSpace* space = nullptr;
  std::function<Trial()> prepare;  ///< Makes the trials' data.
};

struct SearchResult {
  Parameters best;
  double best_seconds = 0;
  double start_seconds = 0;
  int tried = 0;
  int rejected = 0;
};

/// Tries the combinations that fit, always one nearest to the best so far, until none is left or the time is
/// up. `start` is always tried. Throws if no candidate is right.
SearchResult search(const Device& device, const TuningSpace& space, const Parameters& start,
                    const Trial& trial, std::chrono::duration<double> budget,
                    const std::function<void(const std::string&)>& progress);

}  // namespace kernwerk
