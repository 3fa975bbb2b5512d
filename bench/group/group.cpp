// A group against each of its devices alone, on jobs that transfers, both, or arithmetic bound.
// bench_group [halves] [STEPS]: all devices, or two one-core parts of the CPU.

#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/core.h>

#include <kernwerk/group.hpp>

#include "measure/timing.hpp"

namespace kw = kernwerk;

namespace {

constexpr std::string_view source = R"(
__kernel void relax(__global const float16* in, __global float16* out, int steps) {
  float16 x = in[get_global_id(0)];
  for (int step = 0; step < steps; ++step) x = fma(x, 0.999f, 0.25f);
  out[get_global_id(0)] = x;
})";

void check(std::span<const float> in, std::span<float> out, int steps) {
  const double decay = std::pow(double{0.999F}, steps);
  const double added = 0.25 * (1 - decay) / (1 - double{0.999F});
  for (std::size_t i = 0; i < in.size(); i += 997) {
    const double expected = in[i] * decay + added;
    if (!(std::abs(out[i] - expected) < 1e-4 * (1 + expected))) throw std::runtime_error{"a wrong result"};
    out[i] = NAN;
  }
}

void compare(const std::vector<kw::DeviceGroup>& groups, std::span<const float> in, std::span<float> out,
             int steps) {
  std::vector<kw::Timed> contenders;
  kw::GroupReport report;
  for (const kw::DeviceGroup& group : groups) {
    const auto run = [&, kernel = group.kernel_from_source(source, "relax")] {
      report = group.run(kernel, kw::Range{in.size() / 16}, kw::split(in),
                         kw::split(out, {.write_only = true}), steps);
    };
    run();
    check(in, out, steps);
    contenders.push_back({run});
  }
  const std::vector<double> seconds = kw::median_seconds(contenders, 3);
  fmt::print("\n{} MiB each way, {} steps:", in.size_bytes() >> 20, steps);
  for (std::size_t i = 0; i + 1 < groups.size(); ++i) {
    fmt::print(" {} {:.1f} ms,", groups[i].contexts()[0].device().id(), 1e3 * seconds[i]);
  }
  fmt::print(" together {:.1f} ms: {:.2f}x the best alone\n{}", 1e3 * seconds.back(),
             *std::min_element(seconds.begin(), seconds.end() - 1) / seconds.back(), report.text());
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  const bool halves = argc > 1 && argv[1] == std::string_view{"halves"};
  std::vector<int> jobs = halves ? std::vector{1000} : std::vector{1, 50, 250};
  if (argc > 1 + halves) jobs = {std::stoi(argv[argc - 1])};
  const auto devices = halves ? kw::sub_devices(kw::find_device("cpu"), {1, 1}) : kw::find_devices("all");
  std::vector<kw::DeviceGroup> groups;
  groups.reserve(devices.size() + 1);
  for (const kw::Device& device : devices) groups.emplace_back(std::vector{device});
  groups.emplace_back(devices);

  const std::size_t floats = std::size_t{1} << (halves ? 22 : 30);
  const kw::Context& context = groups.back().contexts().front();
  const kw::PinnedBuffer<float> in{context, floats, kw::uninitialized},
      out{context, floats, kw::uninitialized};
  // A random stretch of prime length, repeated.
  const std::size_t period = 1'000'003;
  std::generate_n(in.begin(), period, [random = std::mt19937{1}]() mutable {
    return std::generate_canonical<float, 24>(random);
  });
  for (std::size_t i = period; i < floats; i += period)
    std::copy_n(in.begin(), std::min(period, floats - i), &in[i]);

  for (const int steps : jobs) compare(groups, in, out, steps);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_group: {}\n", error.what());
  return 1;
}
