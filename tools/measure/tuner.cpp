#include "measure/tuner.hpp"

#include <algorithm>
#include <limits>

#include "support/fail.hpp"

namespace kernwerk {
namespace {

/// A gain below this is taken for noise.
constexpr double least_gain = 1.01;

std::vector<Parameters> combinations(const Device& device, const TuningSpace& space) {
  std::vector<Parameters> all(1);
  for (const auto& [name, values] : space.choices) {
    std::vector<Parameters> longer;
    for (const Parameters& parameters : all) {
      for (const int value : values) longer.emplace_back(parameters).emplace(name, value);
    }
    all = std::move(longer);
  }
  std::erase_if(all, [&](const Parameters& parameters) { return !space.fits(device, parameters); });
  return all;
}

/// Steps along the lists of choices.
std::ptrdiff_t distance(const TuningSpace& space, const Parameters& a, const Parameters& b) {
  std::ptrdiff_t steps = 0;
  for (const auto& [name, values] : space.choices) {
    steps += std::abs(std::ranges::find(values, a.at(name)) - std::ranges::find(values, b.at(name)));
  }
  return steps;
}

}  // namespace

SearchResult search(const Device& device, const TuningSpace& space, const Parameters& start,
                    const Trial& trial, std::chrono::duration<double> budget,
                    const std::function<void(const std::string&)>& progress) {
  const auto began = std::chrono::steady_clock::now();
  constexpr double never = std::numeric_limits<double>::infinity();
  SearchResult result{start, never, never};
  std::vector<Parameters> untried = combinations(device, space);
  while (!untried.empty() && (result.tried == 0 || std::chrono::steady_clock::now() - began < budget)) {
    const auto nearest = std::ranges::min_element(
        untried, {}, [&](const Parameters& parameters) { return distance(space, parameters, result.best); });
    const Parameters candidate = std::move(*nearest);
    untried.erase(nearest);
    ++result.tried;
    try {
      double seconds = trial(candidate);
      if (candidate == start) result.start_seconds = seconds;
      // A winner has to win twice.
      if (result.best_seconds != never && seconds * least_gain < result.best_seconds) {
        seconds = std::max(seconds, trial(candidate));
      }
      const bool better = seconds * least_gain < result.best_seconds;
      progress(fmt::format("{}: {:.3f} ms{}", parameter_text(candidate), seconds * 1e3,
                           better ? ", the best so far" : ""));
      if (better) {
        result.best = candidate;
        result.best_seconds = seconds;
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::fault) throw;
      ++result.rejected;
      progress(fmt::format("{}: rejected: {}", parameter_text(candidate), error.what()));
    }
  }
  if (result.best_seconds == never) {
    fail(ErrorKind::numerical, "tune: none of {} candidates for {} gave the right result", result.tried,
         space.name);
  }
  return result;
}

}  // namespace kernwerk
