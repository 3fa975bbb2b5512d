#include "group/schedule.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace kernwerk::group {
namespace {

/// Works on one chunk at a time, after a delay that its lanes hide from each other.
struct Simulated {
  double rate;
  Appetite appetite;
  double free_at = 0;
};

/// The job's seconds. It checks that every item is dealt once, in whole steps.
double simulate(std::size_t items, std::size_t step, std::vector<Simulated> devices) {
  constexpr double delay = 30e-6;
  std::vector<Appetite> appetites;
  appetites.reserve(devices.size());
  for (const Simulated& device : devices) appetites.push_back(device.appetite);
  Schedule schedule{items, step, appetites};
  std::multimap<double, std::pair<std::size_t, Portion>> running;
  std::size_t dealt = 0;
  const auto take = [&](std::size_t member, double now) {
    const auto portion = schedule.take(member, now);
    if (!portion) return;
    Simulated& device = devices[member];
    EXPECT_EQ(portion->first, dealt);
    EXPECT_EQ(portion->first % step, 0U);
    EXPECT_LE(portion->count, std::max(device.appetite.most, step));
    dealt += portion->count;
    device.free_at =
        std::max(device.free_at, now + delay) + static_cast<double>(portion->count) / device.rate;
    running.emplace(device.free_at, std::pair{member, *portion});
  };
  for (std::size_t member = 0; member < devices.size(); ++member) {
    for (std::size_t lane = 0; lane < appetites[member].lanes; ++lane) take(member, 0);
  }
  double now = 0;
  while (!running.empty()) {
    const auto done = running.extract(running.begin());
    now = done.key();
    schedule.finish(done.mapped().first, done.mapped().second, now);
    take(done.mapped().first, now);
  }
  EXPECT_EQ(dealt, items);
  return now;
}

TEST(Schedule, DealsEveryItemOnce) {
  for (const std::size_t items : {0U, 1U, 2U, 63U, 64U, 65U, 1009U}) {
    for (const std::size_t step : {1U, 7U, 64U}) {
      simulate(items, step, {{1e3, {1, 100, 3}}, {1e5, {16, 5, 1}}, {1, {1, 1000, 1}}});
    }
  }
}

TEST(Schedule, ComesNearTheSumOfTheRatesAndNeverFallsBehindTheBest) {
  std::mt19937 random{3};
  const auto between = [&](double low, double high) {
    return std::exp(std::uniform_real_distribution{std::log(low), std::log(high)}(random));
  };
  for (int trial = 0; trial < 500; ++trial) {
    const double items = between(1e7, 1e10);
    const double alone = between(0.1, 10);
    std::vector<Simulated> devices{{items / alone, {270'000, 1 << 24, 3}}};
    double rates = devices[0].rate;
    for (int other = 0; other <= trial % 3; ++other) {
      devices.push_back({devices[0].rate / between(1, 1e4), {16, 1 << 24, 1}});
      rates += devices.back().rate;
    }
    const double seconds = simulate(static_cast<std::size_t>(items), 1, devices);
    EXPECT_LT(seconds, alone / 0.98) << "trial " << trial;
    EXPECT_LT(seconds, items / rates / 0.9) << "trial " << trial;
  }
}

}  // namespace
}  // namespace kernwerk::group
