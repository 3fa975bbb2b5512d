// Serial C through kernwerk: on a GPU against kernels written by hand, on a CPU against OpenMP.

#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/core.h>

#include <kernwerk/loop.hpp>

#include "measure/timing.hpp"

namespace kw = kernwerk;

namespace bench {
const std::map<std::string_view, std::string_view>& embedded_files();
}

extern "C" {
using Add = void(int, const float*, const float*, float*);
using Jacobi = void(int, int, int, float*, float*);
using RowSums = void(int, int, const float*, float*);
using Forces = void(int, const float*, float*);
Add strict_add, fast_add;
Jacobi strict_jacobi, fast_jacobi;
RowSums strict_row_sums, fast_row_sums;
Forces strict_forces, fast_forces;
}

namespace {

using Floats = std::vector<float>;
using Buffer = kw::Buffer<float>;
using Work = std::function<void()>;
using Peers = std::vector<std::pair<std::string, Work>>;

Floats random_floats(int count) {
  static std::minstd_rand random{1};
  Floats values(static_cast<std::size_t>(count));
  for (float& value : values) value = static_cast<float>(random() % 65536) / 65536;
  return values;
}

class Bench {
 public:
  bool on_cpu() const { return context_.device().kind() == kw::DeviceKind::cpu; }

  void add(int n) const {
    const Floats a = random_floats(n), b = random_floats(n);
    Floats c(a.size());
    const Buffer x{context_, a}, y{context_, b}, z{context_, n};
    const kw::Kernel kernel = by_hand_.kernel("add");
    const auto host = [&](Add* function) {
      return [&, function] { function(n, a.data(), b.data(), c.data()); };
    };
    compare(fmt::format("addition, {}", n), z, c, [&, ours = loop("add")] { ours.run(queue_, n, x, y, z); },
            host(strict_add), host(fast_add),
            {{"by hand", [&] { queue_.launch(kernel, kw::Range{n}, x, y, z); }}});
  }

  void jacobi(int side, int steps) const {
    const Floats start = random_floats(side * side);
    Floats a = start, b = start;
    const Buffer x{context_, a}, y{context_, b};
    const kw::Kernel kernel = by_hand_.kernel("relax");
    const auto host = [&](Jacobi* function) {
      return [&, function] { function(steps, side, side, a.data(), b.data()); };
    };
    const auto by_hand = [&] {
      for (int t = 0; t < steps; ++t)
        queue_.launch(kernel, kw::Range{side - 2, side - 2}, side, t % 2 ? y : x, t % 2 ? x : y);
    };
    compare(
        fmt::format("Jacobi, {0}x{0}, {1} steps", side, steps), x, a,
        [&, ours = loop("jacobi")] { ours.run(queue_, steps, side, side, x, y); }, host(strict_jacobi),
        host(fast_jacobi), {{"by hand", by_hand}}, &start);
  }

  void row_sums(int w, int h) const {
    const Floats m = random_floats(w * h);
    Floats sums(static_cast<std::size_t>(h));
    const Buffer x{context_, m}, y{context_, h};
    const kw::Kernel plain = by_hand_.kernel("row_sums"), grouped = by_hand_.kernel("row_sums_by_groups");
    const auto host = [&](RowSums* function) {
      return [&, function] { function(h, w, m.data(), sums.data()); };
    };
    compare(fmt::format("row sums, {}x{}", w, h), y, sums,
            [&, ours = loop("row_sums")] { ours.run(queue_, h, w, x, y); }, host(strict_row_sums),
            host(fast_row_sums),
            {{"a work-item a row", [&] { queue_.launch(plain, kw::Range{h}, w, x, y); }},
             {"a group a row", [&] { queue_.launch(grouped, kw::Range{256L * h}.group(256), w, x, y); }}});
  }

  void forces(int n) const {
    const Floats p = random_floats(4 * n);
    Floats f(3 * static_cast<std::size_t>(n));
    const Buffer x{context_, p}, y{context_, 3 * n};
    const kw::Kernel kernel = by_hand_.kernel("forces");
    const auto host = [&](Forces* function) { return [&, function] { function(n, p.data(), f.data()); }; };
    compare(fmt::format("N-body, {}", n), y, f, [&, ours = loop("forces")] { ours.run(queue_, n, x, y); },
            host(on_cpu() ? strict_forces : fast_forces), host(fast_forces),
            {{"by hand", [&] { queue_.launch(kernel, kw::Range{n}, n, x, y); }}});
  }

 private:
  static kw::Loop loop(const std::string& name) {
    return kw::Loop::from_source(bench::embedded_files().at("serial.c"), {.function = name});
  }

  void check(const std::string& name, const Work& work, const Buffer& output, const Floats& expected,
             const Floats* start) const {
    start ? queue_.write(output, *start) : queue_.fill(output, NAN);
    work();
    const float largest = std::ranges::max(expected, {}, [](float value) { return std::abs(value); });
    const auto is_close = [&](float a, float b) { return std::abs(a - b) <= 2e-4F * std::abs(largest); };
    if (!std::ranges::equal(queue_.read(output), expected, is_close))
      throw std::runtime_error{name + ": a wrong result"};
  }

  /// `strict` and `fast` fill `expected`. `start` is what the output must hold beforehand.
  void compare(const std::string& title, const Buffer& output, const Floats& expected, const Work& ours,
               const Work& strict, const Work& fast, Peers peers, const Floats* start = nullptr) const {
    strict();
    check(title, ours, output, expected, start);
    if (on_cpu()) peers = {{"OpenMP", strict}, {"with -ffast-math", fast}};
    std::vector<kw::Timed> contenders{{ours, [&] { queue_.finish(); }}};
    for (const auto& [name, work] : peers) {
      if (!on_cpu()) check(name, work, output, expected, start);
      contenders.push_back({work, [&] { queue_.finish(); }});
    }
    // OpenMP's threads spin for a while after their work, which a short turn would feel.
    const std::vector<double> seconds = kw::median_seconds(contenders, 5, on_cpu() ? 0.1 : 0.005);
    fmt::print("{:<32}{:9.3f} ms", title, 1e3 * seconds[0]);
    for (std::size_t i = 0; i < peers.size(); ++i)
      fmt::print("  {:5.2f}x {}", seconds[i + 1] / seconds[0], peers[i].first);
    fmt::print("\n");
    std::fflush(stdout);
  }

  kw::Context context_{kw::default_device()};
  kw::Queue queue_{context_};
  kw::Program by_hand_ = kw::Program::from_source(context_, bench::embedded_files().at("by_hand.cl"));
};

}  // namespace

int main() try {
  fmt::print("{} ({})\n", kw::default_device().id(), kw::default_device().name());
  const Bench bench;
  const bool cpu = bench.on_cpu();
  bench.add(1 << (cpu ? 24 : 26));
  bench.jacobi(cpu ? 2048 : 4096, 20);
  bench.row_sums(cpu ? 4096 : 8192, cpu ? 4096 : 8192);
  bench.forces(cpu ? 4096 : 65536);
  bench.add(1 << 20);
  bench.jacobi(512, 100);
  bench.row_sums(100, 100'000);
  bench.row_sums(600, 20'000);
  bench.forces(cpu ? 1024 : 4096);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
