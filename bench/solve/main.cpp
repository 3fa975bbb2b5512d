// bench_solve [CASE...]: linear equations on the default device beside its peers.
// A case is lu:ORDER, cholesky:ORDER or batch:ORDER:COUNT, in float; with a d before it, in double.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>
#include <sstream>
#include <thread>

#include <kernwerk/kernwerk.hpp>

#include "measure/timing.hpp"
#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::solve_parts {
namespace {

template <class T>
Contender<T> ours(const Queue& queue, const Systems<T>& systems) {
  const Buffer<T> first_b{queue.context(), systems.b}, x{queue.context(), systems.b};
  const MatrixOptions by_columns{Layout::column_major};
  const auto a = matrix(Buffer<T>{queue.context(), systems.a}, systems.order, systems.order, by_columns)
                     .batch(systems.count);
  const auto b = matrix(x, systems.order, 1, by_columns).batch(systems.count);
  const auto lu = std::make_shared<std::optional<Lu<T>>>();
  const auto cholesky = std::make_shared<std::optional<Cholesky<T>>>();
  const auto run = [=, task = systems.task] {
    if (task == Task::lu) lu->emplace(queue, a);
    if (task == Task::cholesky) cholesky->emplace(queue, a);
    if (task == Task::batch) solve(queue, a, b);
  };
  const auto solution = [=] {
    if (*lu) (*lu)->solve(queue, b);
    if (*cholesky) (*cholesky)->solve(queue, b);
    return queue.read(x);
  };
  return {"kernwerk", [=] { queue.copy(first_b, x).wait(); }, run, solution};
}

/// Each one's median. They take turns, after a round to warm up.
template <class T>
std::vector<double> median_times(const std::vector<Contender<T>>& all, bool on_cpu) {
  const std::size_t rounds = on_cpu ? 5 : 9;
  std::vector<std::vector<double>> times(all.size());
  for (std::size_t turn = 0; turn < (rounds + 1) * all.size(); ++turn) {
    const Contender<T>& contender = all[turn % all.size()];
    // OpenBLAS's threads spin for a while after a call.
    if (on_cpu) std::this_thread::sleep_for(std::chrono::milliseconds{150});
    contender.restore();
    const auto began = std::chrono::steady_clock::now();
    contender.run();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;
    if (turn >= all.size()) times[turn % all.size()].push_back(time.count());
  }
  std::vector<double> medians;
  for (std::vector<double>& own : times) {
    std::ranges::sort(own);
    medians.push_back(own[rounds / 2]);
  }
  return medians;
}

template <class T>
void compare(const Queue& queue, Task task, int order, int count) {
  const Systems<T> systems = random_systems<T>(task, order, count);
  const Device& device = queue.context().device();
  std::vector<Contender<T>> all{ours(queue, systems)};
#ifdef WITH_CUSOLVER
  if (device.id() == "cuda:0") all.push_back(nvidia(systems, false));
  if (device.id() == "cuda:0" && task == Task::cholesky) all.push_back(nvidia(systems, true));
#endif
#ifdef WITH_OPENBLAS
  if (device.kind() == DeviceKind::cpu) all.push_back(openblas(systems));
#endif
  const std::vector<double> seconds = median_times(all, device.kind() == DeviceKind::cpu);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double scaled = checked_residual(systems, all[i].solution(), all[i].name);
    fmt::print("  {} {:8.3f} ms, residual {:5.1f}", all[i].name, seconds[i] * 1e3, scaled);
  }
  if (all.size() > 1)
    fmt::print("  {:.2f}x", *std::min_element(seconds.begin() + 1, seconds.end()) / seconds[0]);
  if (task == Task::batch) return;

  fmt::print("\n{:18}", "  one right side");
  for (const Contender<T>& contender : all) {
    const double time = median_seconds({{contender.solution}}, 3, 0)[0];
    fmt::print("  {} {:8.3f} ms", contender.name, time * 1e3);
  }
}

void run_case(const Queue& queue, const std::string& text) {
  const bool wide = text.starts_with('d');
  std::istringstream fields{text.substr(wide ? 1 : 0)};
  std::string name;
  int order = 0, count = 1;
  std::getline(fields, name, ':') >> order;
  if (name == "batch") fields.ignore() >> count;
  if (!fields || !fields.eof() || order < 1 || count < 1 ||
      (name != "lu" && name != "cholesky" && name != "batch")) {
    fail(ErrorKind::invalid_argument, "'{}' is not a case such as lu:4096, dcholesky:1000 or batch:16:100000",
         text);
  }
  fmt::print("{:18}", text);
  const Task task = name == "lu" ? Task::lu : name == "batch" ? Task::batch : Task::cholesky;
  (wide ? compare<double> : compare<float>)(queue, task, order, count);
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace
}  // namespace kernwerk::solve_parts

int main(int argc, char** argv) try {
  using namespace kernwerk;
  const Queue queue{Context{default_device()}};
  const Device& device = queue.context().device();
  std::vector<std::string> cases{argv + 1, argv + argc};
  const std::string order = device.kind() == DeviceKind::cpu ? "4096" : "8192";
  if (cases.empty()) cases = {"lu:" + order, "cholesky:" + order, "batch:16:100000"};
  fmt::print("{} ({})\n", device.name(), device.id());
  for (const std::string& text : cases) solve_parts::run_case(queue, text);
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_solve: {}\n", error.what());
  return 1;
}
