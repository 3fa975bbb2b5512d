// bench_gemm [squares] [shapes] [types] [skinny] [tensor] [candidates] [accuracy] [energy]: matrix products
// on the default device beside its peers.

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <map>

#include "measure/energy.hpp"
#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::gemm_parts {

Contender ours(const Queue& queue, const Operands& operands, Arithmetic arithmetic) {
  const Workload work{queue.context(), operands};
  work.spoil(queue);
  return {arithmetic == Arithmetic::plain ? "plain" : "kernwerk",
          {[=] { gemm(queue, work.a.array(), work.b.array(), work.c.array(), {.arithmetic = arithmetic}); },
           [=] { queue.finish(); }},
          [=] { return work.result(queue); }};
}

std::vector<Contender> peers([[maybe_unused]] const Device& device,
                             [[maybe_unused]] const Operands& operands) {
  std::vector<Contender> all;
#ifdef WITH_CUBLAS
  if (device.id() == "cuda:0") all.push_back(cublas(operands));
#endif
#ifdef WITH_OPENBLAS
  if (device.kind() == DeviceKind::cpu && !is_half(operands.shape.type)) all.push_back(openblas(operands));
#endif
#ifdef WITH_CLBLAST
  if (device.backend() == Backend::opencl && device.kind() != DeviceKind::cpu &&
      operands.shape.type == Type::f32) {
    all.push_back(clblast(device, operands));
  }
#endif
  return all;
}

namespace {

/// Prints a line, and gives our speed over the peer's; NaN if there is no peer.
double compare(const Queue& queue, const Shape& shape, bool also_plain = false) {
  const Operands operands = random_operands(shape);
  std::vector<Contender> all = peers(queue.context().device(), operands);
  const std::size_t first_own = all.size();
  all.push_back(ours(queue, operands, Arithmetic::fastest));
  if (also_plain) all.push_back(ours(queue, operands, Arithmetic::plain));
  std::vector<Timed> timed;
  timed.reserve(all.size());
  for (const Contender& contender : all) timed.push_back(contender.timed);
  const std::vector<double> seconds = median_seconds(timed, 7);

  const Checker checker{operands};
  const double peer_seconds = first_own == 0 ? NAN : seconds[0];
  const auto letter = [](Layout layout) { return layout == Layout::row_major ? 'N' : 'T'; };
  fmt::print("{:4} {}{} {:5} x {:5} x {:5}", type_names[static_cast<std::size_t>(shape.type)],
             letter(shape.a_layout), letter(shape.b_layout), shape.m, shape.n, shape.k);
  for (std::size_t i = 0; i < all.size(); ++i) {
    checker.check(all[i].result(), all[i].name);
    fmt::print("  {} {:6.0f} GFLOP/s", all[i].name, shape.operations() / seconds[i] / 1e9);
    if (i >= first_own && first_own != 0) fmt::print(" {:.2f}x", peer_seconds / seconds[i]);
  }
  fmt::print("\n");
  std::fflush(stdout);
  return peer_seconds / seconds[first_own];
}

bool on_cpu(const Queue& queue) { return queue.context().device().kind() == DeviceKind::cpu; }

void squares(const Queue& queue) {
  using Sizes = std::vector<std::size_t>;
  for (const std::size_t n : on_cpu(queue) ? Sizes{1536, 2001, 2048} : Sizes{2048, 4096, 4097, 8192}) {
    compare(queue, {n, n, n}, queue.context().device().backend() == Backend::cuda);
  }
}

void types(const Queue& queue) {
  const std::size_t n = on_cpu(queue) ? 2048 : 4096;
  for (const Type type : {Type::f64, Type::f16, Type::bf16}) compare(queue, {n, n, n, type});
  for (const Type type : {Type::c32, Type::c64}) compare(queue, {n / 2, n / 2, n / 2, type});
}

/// The two products that tensor cores are judged by.
void tensor(const Queue& queue) {
  for (const Type type : {Type::f32, Type::f16}) compare(queue, {4096, 4096, 4096, type});
}

void compare_all(const Queue& queue, const std::vector<Shape>& shapes) {
  double logarithms = 0, least = INFINITY;
  for (const Shape& shape : shapes) {
    const double ratio = compare(queue, shape);
    logarithms += std::log(ratio);
    least = std::min(least, ratio);
  }
  if (std::isnan(logarithms)) return;
  fmt::print("geometric mean {:.2f}x, least {:.2f}x\n",
             std::exp(logarithms / static_cast<double>(shapes.size())), least);
}

constexpr Layout by_rows = Layout::row_major, by_columns = Layout::column_major;

void shapes(const Queue& queue) {
  compare_all(queue, {{256, 256, 256},
                      {384, 384, 384},
                      {511, 513, 509},
                      {768, 768, 768},
                      {1000, 1000, 1000},
                      {1024, 1024, 1024},
                      {1537, 1535, 1531},
                      {2048, 2048, 2048, Type::f32, by_columns},
                      {3001, 3001, 3001},
                      {4096, 4096, 4096, Type::f32, by_rows, by_columns},
                      {6000, 5000, 7000},
                      {8192, 8192, 256},
                      {8192, 256, 8192},
                      {256, 8192, 8192},
                      {256, 256, 8192},
                      {8192, 256, 256},
                      {257, 4099, 1021},
                      {4096, 512, 1024},
                      {777, 333, 5555, Type::f32, by_columns, by_columns},
                      {2000, 8191, 500}});
}

void skinny(const Queue& queue) {
  compare_all(queue, {{64, 64, 64},
                      {128, 128, 128},
                      {4096, 1, 4096},
                      {1, 4096, 4096},
                      {4096, 8, 4096},
                      {16, 4096, 4096},
                      {4096, 32, 4096},
                      {4096, 64, 4096},
                      {4096, 4096, 32},
                      {32, 32, 65536}});
}

void energy(const Queue& queue) {
  const Sensor sensor = find_sensor(queue.context().device());
  if (!sensor.read) fail(ErrorKind::unsupported, "there is no sensor: {}", sensor.name);
  const Operands operands = random_operands({4096, 4096, 4096});
  const Checker checker{operands};
  std::vector<Contender> all = peers(queue.context().device(), operands);
  all.push_back(ours(queue, operands, Arithmetic::fastest));
  double first = 0;
  for (const Contender& contender : all) {
    const SustainedRun run = sustain(contender.timed, 2, sensor);
    checker.check(contender.result(), contender.name);
    const double gflops = operands.shape.operations() / run.seconds_per_call / 1e9,
                 watts = run.watts.value_or(NAN);
    if (first == 0) first = gflops / watts;
    fmt::print("{}: {:.0f} GFLOP/s at {:.0f} W, {:.1f} GFLOPS/W, {:.2f}x\n", contender.name, gflops, watts,
               gflops / watts, gflops / watts / first);
  }
}

void run(std::vector<std::string> names) {
  const std::map<std::string, void (*)(const Queue&)> parts{{"squares", squares},
                                                            {"shapes", shapes},
                                                            {"types", types},
                                                            {"skinny", skinny},
                                                            {"tensor", tensor},
                                                            {"candidates", compare_candidates},
                                                            {"accuracy", compare_accuracy},
                                                            {"energy", energy}};
  if (names.empty()) names = {"squares", "types"};
  const Queue queue{Context{default_device()}};
  fmt::print("{} ({}); m x n x k\n", queue.context().device().name(), queue.context().device().id());
  for (const std::string& name : names) {
    if (!parts.contains(name)) {
      fail(ErrorKind::invalid_argument,
           "'{}' is not squares, shapes, types, skinny, tensor, candidates, accuracy or energy", name);
    }
    parts.at(name)(queue);
  }
}

}  // namespace
}  // namespace kernwerk::gemm_parts

int main(int argc, char** argv) {
  try {
    kernwerk::gemm_parts::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_gemm: {}\n", error.what());
    return 1;
  }
}
