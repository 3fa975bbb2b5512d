#include "group/schedule.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace kernwerk::group {
namespace {

/// Works on one chunk at a time, after a delay that its workers hide from each other.
struct Simulated {
  double rate;
  DeviceProfile profile;
  std::size_t workers = 1;
  double free_at = 0;
};

/// The job's seconds. It checks that every item is dealt once, in whole steps.
double simulate(std::size_t items, std::size_t step, std::vector<Simulated> devices) {
  constexpr double delay = 30e-6;
  Schedule schedule{items, step};
  for (const Simulated& device : devices) {
    const std::size_t number = schedule.add_device(device.profile);
    for (std::size_t worker = 0; worker < device.workers; ++worker) schedule.add_worker(number);
  }
  std::multimap<double, std::pair<std::size_t, Portion>> running;
  std::size_t dealt = 0;
  const auto take = [&](std::size_t member, double now) {
    const auto portion = schedule.take(member, now);
    if (!portion) return;
    Simulated& device = devices[member];
    EXPECT_EQ(portion->first, dealt);
    EXPECT_EQ(portion->first % step, 0U);
    EXPECT_LE(portion->count, std::max(device.profile.most_items, step));
    dealt += portion->count;
    device.free_at =
        std::max(device.free_at, now + delay) + static_cast<double>(portion->count) / device.rate;
    running.emplace(device.free_at, std::pair{member, *portion});
  };
  for (std::size_t member = 0; member < devices.size(); ++member) {
    for (std::size_t worker = 0; worker < devices[member].workers; ++worker) take(member, 0);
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
      simulate(items, step, {{1e3, {1, 100}, 3}, {1e5, {16, 5}}, {1, {1, 1000}}});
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
    std::vector<Simulated> devices{{items / alone, {270'000, 1 << 24}, 3}};
    double rates = devices[0].rate;
    for (int other = 0; other <= trial % 3; ++other) {
      devices.push_back({devices[0].rate / between(1, 1e4), {16, 1 << 24}});
      rates += devices.back().rate;
    }
    const double seconds = simulate(static_cast<std::size_t>(items), 1, devices);
    EXPECT_LT(seconds, alone / 0.98) << "trial " << trial;
    EXPECT_LT(seconds, items / rates / 0.9) << "trial " << trial;
  }
}

TEST(Schedule, RepeatsAnOverduePortionOnceAndOnAnotherDevice) {
  Schedule schedule{3, 1};
  const std::size_t slow = schedule.add_device({}), quick = schedule.add_device({});
  for (const std::size_t device : {slow, slow, quick}) schedule.add_worker(device);
  ASSERT_EQ(schedule.take(slow, 0)->first, 0U);
  EXPECT_FALSE(schedule.take_overdue(quick, 100)) << "its own speed is not known yet";
  const Portion second = *schedule.take(slow, 0), third = *schedule.take(quick, 0);
  schedule.finish(slow, second, 1);
  schedule.finish(quick, third, 1);
  EXPECT_FALSE(schedule.has_items_left());
  EXPECT_FALSE(schedule.take_overdue(quick, 3));
  EXPECT_FALSE(schedule.take_overdue(slow, 100));
  const std::optional<Portion> repeated = schedule.take_overdue(quick, 5);
  ASSERT_TRUE(repeated);
  EXPECT_EQ(repeated->first, 0U);
  EXPECT_FALSE(schedule.take_overdue(quick, 100));
}

}  // namespace
}  // namespace kernwerk::group
