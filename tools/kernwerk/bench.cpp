#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "algo/gemm/workload.hpp"
#include "commands.hpp"
#include "named.hpp"
#include "support/timing.hpp"

namespace kernwerk::command {
namespace {

struct Measurement {
  std::string name;
  std::string unit;
  double value = 0;
  double peak = 0;  ///< What the device can do at most, in the same unit.
};

/// GFLOP/s of float multiply-adds that wait for nothing.
double arithmetic_peak(const Queue& queue) {
  const DeviceProperties& properties = queue.context().device().properties();
  const bool cpu = queue.context().device().kind() == DeviceKind::cpu;
  const std::size_t lanes = cpu ? properties.float_vector_width : 1, chains = 12,
                    steps = cpu ? 1 << 16 : 1 << 12;
  const Kernel kernel = library_kernel(
      queue.context(), "algo/gemm/kernels/peak.cl", "peak",
      {{"VECTOR", lanes == 1 ? "float" : fmt::format("float{}", lanes)}, {"CHAINS", std::to_string(chains)}});
  const std::size_t items = properties.compute_units * (cpu ? 32 : 8192);
  const Range range = cpu ? Range{items}.group(1) : Range{items};
  const Buffer<float> out{queue.context(), items * lanes};
  const double seconds =
      median_seconds({{[&] { queue.launch(kernel, range, out, 0.5f, steps); }, [&] { queue.finish(); }}})
          .front();
  return static_cast<double>(2 * items * lanes * chains * steps) / seconds / 1e9;
}

std::vector<Measurement> measure_gemm(const Queue& queue) {
  using namespace gemm_parts;
  const Device& device = queue.context().device();
  const std::size_t n = device.kind() == DeviceKind::discrete_gpu ? 4096 : 1536;
  const Operands operands = random_operands({n, n, n});
  const Checker checker{operands};
  const Workload work{queue.context(), operands};
  const double peak = arithmetic_peak(queue);
  const auto measure = [&](Arithmetic arithmetic, std::string_view note) {
    work.spoil(queue);
    const Timed timed{[&] { detail::gemm(queue, work.a, work.b, work.c, {.arithmetic = arithmetic}); },
                      [&] { queue.finish(); }};
    const double seconds = median_seconds({timed}).front();
    checker.check(work.result(queue), "gemm");
    return Measurement{fmt::format("SGEMM, n = {}{}", n, note), "GFLOP/s",
                       operands.shape.operations() / seconds / 1e9, peak};
  };
  std::vector<Measurement> results{measure(Arithmetic::plain, "")};
  if (offers(device, Variant::tensor_split, Type::f32))
    results.push_back(measure(Arithmetic::fastest, ", on tensor cores"));
  return results;
}

}  // namespace

void bench(const BenchFlags& flags) {
  const auto benchmarks =
      named<std::vector<Measurement> (*)(const Queue&)>({{"gemm", measure_gemm}}, flags.names);
  const Device device = chosen_device(flags.device);
  const Queue queue{Context{device}};
  nlohmann::json json{{"version", 1}, {"device", device.id()}, {"name", device.name()}};
  if (!flags.as_json) fmt::print("{} ({})\n", device.name(), device.id());
  for (const auto benchmark : benchmarks) {
    for (const Measurement& m : benchmark(queue)) {
      json["results"].push_back({{"name", m.name}, {"unit", m.unit}, {"value", m.value}, {"peak", m.peak}});
      if (flags.as_json) continue;
      fmt::print("  {}: {:.0f} {}, {:.0f}% of the measured fp32 peak of {:.0f}\n", m.name, m.value, m.unit,
                 100 * m.value / m.peak, m.peak);
    }
  }
  if (flags.as_json) fmt::print("{}\n", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace kernwerk::command
