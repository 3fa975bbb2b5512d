// bench_solve [CASE...]: linear equations on the default device beside its peers.
// A case is lu:ORDER, cholesky:ORDER or batch:ORDER:COUNT, in float; with a d before it, in double.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <optional>
#include <random>
#include <sstream>
#include <thread>

#include <kernwerk/kernwerk.hpp>

#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::solve_bench {
namespace {

template <class T>
Systems<T> random_systems(Task task, int order, int count) {
  const auto n = static_cast<std::size_t>(order), rows = n * static_cast<std::size_t>(count);
  Systems<T> systems{task, order, count, std::vector<T>(rows * n), std::vector<T>(rows)};
  std::mt19937_64 engine{1};
  for (std::vector<T>* values : {&systems.a, &systems.b}) {
    for (T& value : *values) value = static_cast<T>(static_cast<std::int64_t>(engine())) * static_cast<T>(0x1p-63);
  }
  for (std::size_t i = 0; task == Task::cholesky && i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) systems.a[i * n + j] = systems.a[j * n + i];
    // The eigenvalues of the rest lie within 1.16 times the root.
    systems.a[i * n + i] = static_cast<T>(2 * std::sqrt(order));
  }
  return systems;
}

/// The largest |b - a x| / (|a| |x| eps) in the 1-norm, as in LAPACK's tests.
template <class T>
double residual(const Systems<T>& systems, const std::vector<T>& x) {
  const auto n = static_cast<std::size_t>(systems.order);
  double worst = 0;
  for (std::size_t first = 0; first < x.size(); first += n) {
    std::vector<long double> rest(&systems.b[first], &systems.b[first] + n);
    double a_norm = 0, x_norm = 0, rest_norm = 0;
    for (std::size_t j = first; j < first + n; ++j) {
      double column_norm = 0;
      for (std::size_t i = 0; i < n; ++i) {
        rest[i] -= static_cast<long double>(systems.a[j * n + i]) * x[j];
        column_norm += std::abs(systems.a[j * n + i]);
      }
      a_norm = std::max(a_norm, column_norm);
      x_norm += std::abs(x[j]);
    }
    for (const long double value : rest) rest_norm += static_cast<double>(std::abs(value));
    if (!std::isfinite(rest_norm)) return HUGE_VAL;
    worst = std::max(worst, rest_norm / a_norm / x_norm / (std::numeric_limits<T>::epsilon() / 2));
  }
  return worst;
}

template <class T>
Contender<T> ours(const Queue& queue, const Systems<T>& systems) {
  const Buffer<T> first_b{queue.context(), systems.b}, x{queue.context(), systems.b};
  const MatrixOptions by_columns{Layout::column_major};
  const auto a = matrix(Buffer<T>{queue.context(), systems.a}, systems.order, systems.order, by_columns).batch(systems.count);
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
    const double scaled = residual(systems, all[i].solution());
    if (scaled > std::max(30, order / 16)) fail(ErrorKind::numerical, "{} has a scaled residual of {}", all[i].name, scaled);
    fmt::print("  {} {:8.3f} ms, residual {:5.1f}", all[i].name, seconds[i] * 1e3, scaled);
  }
  if (all.size() > 1) fmt::print("  {:.2f}x", *std::min_element(seconds.begin() + 1, seconds.end()) / seconds[0]);
}

void run_case(const Queue& queue, const std::string& text) {
  const bool wide = text.starts_with('d');
  std::istringstream fields{text.substr(wide ? 1 : 0)};
  std::string name;
  int order = 0, count = 1;
  std::getline(fields, name, ':') >> order;
  if (name == "batch") fields.ignore() >> count;
  if (!fields || !fields.eof() || order < 1 || count < 1 || (name != "lu" && name != "cholesky" && name != "batch")) {
    fail(ErrorKind::invalid_argument, "'{}' is not a case such as lu:4096, dcholesky:1000 or batch:16:100000", text);
  }
  fmt::print("{:18}", text);
  const Task task = name == "lu" ? Task::lu : name == "batch" ? Task::batch : Task::cholesky;
  (wide ? compare<double> : compare<float>)(queue, task, order, count);
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace
}  // namespace kernwerk::solve_bench

int main(int argc, char** argv) try {
  using namespace kernwerk;
  const Queue queue{Context{default_device()}};
  const Device& device = queue.context().device();
  std::vector<std::string> cases{argv + 1, argv + argc};
  const std::string order = device.kind() == DeviceKind::cpu ? "4096" : "8192";
  if (cases.empty()) cases = {"lu:" + order, "cholesky:" + order, "batch:16:100000"};
  fmt::print("{} ({})\n", device.name(), device.id());
  for (const std::string& text : cases) solve_bench::run_case(queue, text);
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_solve: {}\n", error.what());
  return 1;
}
