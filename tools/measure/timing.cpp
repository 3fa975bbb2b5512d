#include "measure/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace kernwerk {
namespace {

double seconds_per_call(const Timed& timed, int calls) {
  const auto began = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) timed.start();
  timed.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() / calls;
}

}  // namespace

std::vector<double> median_seconds(const std::vector<Timed>& contenders, int rounds, double turn_seconds) {
  std::vector<std::vector<double>> turns;
  for (const Timed& timed : contenders) {
    seconds_per_call(timed, 1);
    turns.push_back({seconds_per_call(timed, 1)});
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const double calls = std::clamp(std::ceil(turn_seconds / turns[i].back()), 1.0, 1e6);
      turns[i].push_back(seconds_per_call(contenders[i], static_cast<int>(calls)));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& seconds : turns) {
    // The first entry only sized the first turn.
    std::sort(seconds.begin() + 1, seconds.end());
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
}

}  // namespace kernwerk
