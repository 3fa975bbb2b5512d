#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "bench/exercise.hpp"
#include "measure/ceilings.hpp"

namespace kernwerk::command {
namespace {

template <class T>
Exercise arithmetic(const Queue& queue) {
  const Device& device = queue.context().device();
  const bool cpu = device.kind() == DeviceKind::cpu;
  const std::size_t lanes =
      cpu ? std::max<std::size_t>(device.properties().float_vector_width * 4 / sizeof(T), 1) : 1;
  const std::size_t chains = 12, steps = cpu ? 1 << 15 : 1 << 12;
  const std::string real_type = sizeof(T) == 4 ? "float" : "double";
  const Kernel kernel =
      measure::ceiling_kernel(queue.context(), "peak",
                              {{"REAL", real_type},
                               {"VECTOR", lanes == 1 ? real_type : fmt::format("{}{}", real_type, lanes)},
                               {"CHAINS", std::to_string(chains)}});
  const std::size_t items = device.properties().compute_units * (cpu ? 32 : 8192);
  const Range range = cpu ? Range{items}.group(1) : Range{items};
  const Buffer<T> out{queue.context(), items * lanes};
  const double operations = real(2 * items * lanes * chains * steps);
  // Every chain ends at the fixed point of x / 2 + 1 / 2.
  return {"GFLOP/s",
          operations / 1e9,
          operations,
          0,
          [=] { queue.launch(kernel, range, out, 0.5, steps); },
          [=] { return std::abs(queue.read(out).back() - T{chains}) < 1e-3; }};
}

Kernel plain_kernel(const Queue& queue, std::string_view name) {
  return measure::ceiling_kernel(queue.context(), name,
                                 {{"REAL", "float"}, {"VECTOR", "float"}, {"CHAINS", "1"}});
}

/// Bytes read and written, by a kernel: a CPU's driver copies on one core.
Exercise memory(const Queue& queue) {
  const std::size_t n = array_size(queue.context().device());
  const Buffer<std::uint32_t> from{queue.context(), n}, to{queue.context(), n};
  queue.fill(from, 7);
  const Kernel copy = plain_kernel(queue, "copy");
  return {"GB/s",
          real(8 * n) / 1e9,
          0,
          0,
          [=] { queue.launch(copy, Range{n / 4}, from, to); },
          [=] { return queue.read(to.view(n - 1, 1))[0] == 7; }};
}

Exercise transfer(const Queue& queue, bool upload) {
  const std::size_t n = array_size(queue.context().device()) / 4;
  const PinnedBuffer<std::uint32_t> host{queue.context(), n};
  const Buffer<std::uint32_t> device{queue.context(), n};
  std::iota(host.begin(), host.end(), 0U);
  if (!upload) queue.fill(device, 7);
  return {"GB/s",
          real(4 * n) / 1e9,
          0,
          0,
          [=] { upload ? queue.write_async(device, host) : queue.read_async(device, host); },
          [=] { return queue.read(device.view(n - 1, 1))[0] == host[n - 1]; }};
}

Exercise launch(const Queue& queue) {
  const Buffer<std::uint32_t> count{queue.context(), 1};
  const Kernel increment = plain_kernel(queue, "increment");
  const auto launches = std::make_shared<std::uint32_t>();
  const auto start = [=] {
    queue.launch(increment, Range{1}, count);
    ++*launches;
  };
  return {"per ms", 1e-3, 0, 0, start, [=] { return queue.read(count)[0] == *launches; }};
}

}  // namespace

std::size_t array_size(const Device& device) {
  const DeviceProperties& limits = device.properties();
  std::size_t n = std::size_t{1} << (device.kind() == DeviceKind::discrete_gpu ? 28 : 24);
  while (n > 1 << 16 && 4 * n > std::min(limits.max_allocation_bytes, limits.memory_bytes / 8)) n /= 4;
  return n;
}

std::vector<Benchmark> ceilings() {
  using Maybe = std::optional<Exercise>;
  return {{"", std::string{float_ceiling}, arithmetic<float>},
          {"", std::string{double_ceiling},
           [](const Queue& queue) {
             return queue.context().device().properties().fp64 ? arithmetic<double>(queue) : Maybe{};
           }},
          {"", std::string{tensor_ceiling},
           [](const Queue& queue) {
             return has_tensor_cores(queue.context().device()) ? tensor_product(queue) : Maybe{};
           }},
          {"", std::string{memory_ceiling}, memory},
          {"transfers", "upload", [](const Queue& queue) { return transfer(queue, true); }},
          {"transfers", "download", [](const Queue& queue) { return transfer(queue, false); }},
          {"launch", "launches", launch}};
}

}  // namespace kernwerk::command
