#include <fmt/core.h>

#include <cmath>
#include <cstdio>

#include "commands.hpp"
#include "measure/arrays_workload.hpp"
#include "measure/gemm_workload.hpp"
#include "measure/solve_workload.hpp"
#include "named.hpp"

namespace kernwerk::command {

void tune(const TuneFlags& flags) {
  using Clock = std::chrono::steady_clock;
  if (!(flags.seconds > 0 && flags.seconds <= 86400)) {
    fail(ErrorKind::invalid_argument, "--seconds must be above 0 and at most 86400, not {}", flags.seconds);
  }
  const auto algorithms = named<std::vector<Tunable> (*)(const Queue&)>(
      {{"arrays", arrays::tunables}, {"gemm", gemm_parts::tunables}, {"solve", solve_parts::tunables}},
      flags.names);
  const Device device = chosen_device(flags.device);
  const Queue queue{Context{device}};
  std::vector<Tunable> all;
  for (const auto tunables : algorithms) std::ranges::copy(tunables(queue), std::back_inserter(all));
  if (all.empty()) return fmt::print("There is nothing to tune for {}\n", device.id());

  const auto deadline = Clock::now() + std::chrono::duration<double>{flags.seconds};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const TuningSpace& space = *all[i].space;
    if (i != 0 && Clock::now() >= deadline) {
      fmt::print("{}: left as it is, for lack of time\n", space.name);
      continue;
    }
    const Trial trial = all[i].prepare();
    const SearchResult result =
        search(device, space, *tuned(device, space), trial, (deadline - Clock::now()) / (all.size() - i),
               [&](const std::string& line) {
                 fmt::print(stderr, "[{}/{}] {} {}\n", i + 1, all.size(), space.name, line);
               });
    store_tuning(device, space, result.best);
    const std::string gain =
        std::isinf(result.start_seconds)
            ? "the former choice was rejected"
            : fmt::format("{:.2f}x the former speed", result.start_seconds / result.best_seconds);
    fmt::print("{}: {}; {}; {} tried, {} rejected\n", space.name, parameter_text(result.best), gain,
               result.tried, result.rejected);
  }
  fmt::print("Stored in {}\n", tuning_file().string());
}

}  // namespace kernwerk::command
