// What a CPU does without kernwerk.

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <thread>

#include "peers.hpp"

namespace kernwerk::arrays {
namespace {

/// The compiler turns the independent sums into vectors.
float sum_of(const float* values, std::size_t count) {
  std::array<float, 64> sums{};
  const std::size_t whole = count - count % sums.size();
  for (std::size_t i = 0; i < whole; i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += values[i + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), std::accumulate(values + whole, values + count, 0.F));
}

float threaded_sum(const std::vector<float>& values, std::size_t threads) {
  std::vector<float> sums(threads);
  const auto work = [&](std::size_t thread) {
    const std::size_t first = values.size() * thread / threads;
    sums[thread] = sum_of(values.data() + first, values.size() * (thread + 1) / threads - first);
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
    work(0);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.F);
}

}  // namespace

std::optional<Contender> host_peer(const Workload& work) {
  if (work.task == Task::sum) {
    const auto input = std::make_shared<std::vector<float>>(work.queue.read(work.input.as<float>()));
    const auto total = std::make_shared<float>();
    const std::size_t threads = work.queue.context().device().properties().compute_units;
    return Contender{"threaded loop", {[=] { *total = threaded_sum(*input, threads); }}, {}, [total, &work] {
                       work.queue.fill(work.output.as<float>(), *total);
                     }};
  }
  if (work.task != Task::sort_keys) return std::nullopt;
  const auto keys = std::make_shared<std::vector<std::uint32_t>>();
  const auto restore = [keys, input = work.queue.read(work.input)] { *keys = input; };
  const auto start = [=] {
    restore();
    std::sort(keys->begin(), keys->end());
  };
  return Contender{"std::sort", {start}, restore, [keys, &work] { work.queue.write(work.output, *keys); }};
}

}  // namespace kernwerk::arrays
