// Times the array algorithms beside their peers, and checks every result.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

#include "layouts.hpp"
#include "peers.hpp"

namespace kernwerk::arrays {
namespace {

struct Case {
  std::string name;
  Task task;
  Keys keys = Keys::random;
};

std::vector<Case> all_cases() {
  return {{"copy", Task::copy},
          {"expression", Task::expression},
          {"sum", Task::sum},
          {"scan", Task::scan},
          {"keys", Task::sort_keys},
          {"keys-nearly-sorted", Task::sort_keys, Keys::nearly_sorted},
          {"keys-few-distinct", Task::sort_keys, Keys::few_distinct},
          {"pairs", Task::sort_pairs},
          {"pairs-nearly-sorted", Task::sort_pairs, Keys::nearly_sorted},
          {"pairs-few-distinct", Task::sort_pairs, Keys::few_distinct},
          {"uniform", Task::uniform},
          {"normal", Task::normal}};
}

Contender ours(const Workload& work) {
  const auto restore = [&work] { work.restore(); };
  const auto start = [&work] {
    work.restore();
    work.run();
  };
  const bool sorts = work.task == Task::sort_keys || work.task == Task::sort_pairs;
  return {"kernwerk", {start, [&work] { work.queue.finish(); }}, sorts ? restore : std::function<void()>{}};
}

std::optional<Contender> peer_for(const Workload& work) {
  const Device& device = work.queue.context().device();
  if (device.kind() == DeviceKind::cpu) return host_peer(work);
#ifdef WITH_CUDA
  if (device.backend() == Backend::cuda) return cuda_peer(work);
#endif
#ifdef WITH_BOOST_COMPUTE
  if (device.backend() == Backend::opencl) return boost_compute_peer(work);
#endif
  return std::nullopt;
}

void compare(const Queue& queue, const Case& chosen, int exponent, int rounds) {
  const Workload work{queue, chosen.task, std::size_t{1} << exponent, chosen.keys};
  std::vector<Contender> contenders{ours(work)};
  if (std::optional<Contender> peer = peer_for(work)) contenders.push_back(std::move(*peer));

  std::vector<Timed> turns;
  for (const Contender& contender : contenders) {
    work.check(contender.name, [&] {
      contender.timed.start();
      contender.timed.finish();
      contender.deliver();
    });
    turns.push_back(contender.timed);
    if (contender.restore) turns.push_back({contender.restore, contender.timed.finish});
  }
  queue.finish();
  const std::vector<double> medians = median_seconds(turns, rounds);
  const std::size_t step = medians.size() / contenders.size();
  const auto seconds = [&](std::size_t who) {
    return medians[who * step] - (step > 1 ? medians[who * step + 1] : 0);
  };

  fmt::print("{:20} 2^{:<2} {:10.1f} us {:7.1f} GB/s {:7.2f} G/s", chosen.name, exponent, seconds(0) * 1e6,
             static_cast<double>(work.bytes()) / seconds(0) * 1e-9,
             static_cast<double>(work.count) / seconds(0) * 1e-9);
  if (contenders.size() > 1) {
    fmt::print("   {:13} {:10.1f} us   {:.2f}x its speed", contenders[1].name, seconds(1) * 1e6,
               seconds(1) / seconds(0));
  }
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace
}  // namespace kernwerk::arrays

int main(int argc, char** argv) {
  using namespace kernwerk;
  const std::vector<arrays::Case> cases = arrays::all_cases();
  std::vector<std::string> names(cases.size());
  std::ranges::transform(cases, names.begin(), &arrays::Case::name);
  names.insert(names.end(), arrays::layout_cases.begin(), arrays::layout_cases.end());
  std::vector<std::string> candidates;
  std::vector<int> exponents;
  int rounds = 5;
  CLI::App app{"Times the array algorithms beside their peers, on KERNWERK_DEVICE or the default device."};
  app.add_option("cases", names, "What to time; by default everything")->check(CLI::IsMember(names));
  app.add_option("--log2", exponents, "The lengths' exponents; by default 28, or 24 on a CPU")
      ->check(CLI::Range(8, 30));
  app.add_option("--rounds", rounds, "Timings to take the median of")->check(CLI::Range(1, 1000));
  app.add_option("--try", candidates,
                 "Repeats strided and axes with other tuning, such as tile_width=32,runs=4")
      ->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);

  try {
    const Queue queue{Context{default_device()}};
    const Device& device = queue.context().device();
    if (exponents.empty()) exponents.push_back(device.kind() == DeviceKind::cpu ? 24 : 28);
    fmt::print("{}: {}\n", device.id(), device.name());
    for (const int exponent : exponents) {
      for (const arrays::Case& each : cases) {
        if (std::ranges::count(names, each.name) > 0) arrays::compare(queue, each, exponent, rounds);
      }
    }
    arrays::time_layouts(queue, names, candidates, rounds);
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_arrays: {}\n", error.what());
    return 1;
  }
}
