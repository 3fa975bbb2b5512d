// Times the kernels of typical.cl through kernwerk, on the default device, against the same text given
// straight to that device's OpenCL driver. Arguments choose kernels by name.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <random>

#include "runtime/library.hpp"
#include "workload.hpp"

namespace kernwerk::bench {

const std::map<std::string_view, std::string_view>& embedded_files();

namespace {

Words random_words(std::size_t count) {
  static std::mt19937 random{1};
  Words words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(random());
  return words;
}

/// In [0, 1).
Words random_floats(std::size_t count) {
  Words words = random_words(count);
  for (std::uint32_t& word : words)
    word = std::bit_cast<std::uint32_t>(static_cast<float>(word >> 8) * 0x1p-24f);
  return words;
}

/// Rows of 1 to 16 entries near the diagonal.
Workload sparse_product(std::size_t rows) {
  Words starts{0};
  for (const std::uint32_t word : random_words(rows)) starts.push_back(starts.back() + 1 + word % 16);
  Words columns = random_words(starts.back());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) {
      columns[i] = static_cast<std::uint32_t>((row + columns[i] % 4096) % rows);
    }
  }
  return {"sparse_product",
          {rows},
          {},
          {Words(rows), starts, columns, random_floats(columns.size()), random_floats(rows)},
          1e-5};
}

/// Sizes follow `side`, the width of the largest matrix.
std::vector<Workload> workloads(std::size_t side) {
  const std::size_t area = side * side, half = side / 2, quarter = side / 4, bodies = 8 * side,
                    striding = 32 * side;
  const auto as_int = [](std::size_t value) { return static_cast<int>(value); };
  const Words values = random_floats(area);
  return {
      {"stencil", {side, side}, {}, {Words(area), values, as_int(side), as_int(side)}, 1e-5},
      {"reduction",
       {striding},
       {256},
       {Words(striding / 256), values, LocalBytes{1024}, as_int(area / 4)},
       1e-5},
      {"histogram", {striding}, {256}, {Words(256), random_words(area), as_int(area)}, 0},
      {"nbody",
       {bodies},
       {256},
       {Words(4 * bodies), random_floats(4 * bodies), LocalBytes{4096}, as_int(bodies)},
       1e-4},
      {"spin_blur", {half, half}, {16, 16}, {Words(area), SquareImage{half, random_words(area / 4)}}, 2e-3},
      {"transpose", {side, side}, {16, 16}, {Words(area), values, as_int(side)}, 0},
      {"matrix_product",
       {quarter, quarter},
       {16, 16},
       {Words(area / 16), random_floats(area / 16), random_floats(area / 16), as_int(quarter)},
       1e-5},
      sparse_product(area / 16),
      {"black_scholes", {area / 4}, {}, {Words(area / 2), values, 0.03f}, 1e-5},
      {"hash", {area / 16}, {}, {Words(area / 4), 64}, 0}};
}

Range range_of(const Workload& workload) {
  const auto& [global, group] = std::tie(workload.global, workload.group);
  const Range range = global.size() == 1 ? Range{global[0]} : Range{global[0], global[1]};
  return group.empty() ? range : range.group(group[0], group.size() == 1 ? 1 : group[1]);
}

Contender through_kernwerk(const Queue& queue, const Kernel& kernel, const Workload& workload) {
  struct State {
    std::deque<detail::Region> regions;
    std::optional<Image> image;
    Size local_count;
    std::vector<detail::Argument> arguments;
  };
  const auto state = std::make_shared<State>();
  for (const auto& argument : workload.arguments) {
    const detail::ElementType element = signature_of(kernel).parameters[state->arguments.size()].element;
    detail::Argument& bound = state->arguments.emplace_back();
    if (const auto* words = std::get_if<Words>(&argument)) {
      bound = detail::argument(
          state->regions.emplace_back(region_of(Buffer{queue.context(), *words}).as(element)));
    } else if (const auto* square = std::get_if<SquareImage>(&argument)) {
      const Image& image = state->image.emplace(queue.context(), ImageFormat{ChannelType::unorm8, 4},
                                                Extent{square->side, square->side});
      queue.write(image, std::span{reinterpret_cast<const std::uint8_t*>(square->pixels.data()),
                                   4 * square->pixels.size()});
      bound = detail::argument(image);
    } else if (const auto* local = std::get_if<LocalBytes>(&argument)) {
      state->local_count = local->bytes / element.size;
      bound = {detail::Argument::Kind::local, &state->local_count, element};
    } else if (const int* number = std::get_if<int>(&argument)) {
      bound = detail::argument(*number);
    } else {
      bound = detail::argument(std::get<float>(argument));
    }
  }
  const auto start = [queue, kernel, state, range = range_of(workload)] {
    detail::launch(queue, kernel, range, {}, state->arguments);
  };
  const auto result = [queue, state] {
    return queue.read(Buffer<std::uint32_t>{state->regions[0].as(detail::element_type<std::uint32_t>)});
  };
  return {{start, [queue] { queue.finish(); }}, result};
}

bool agree(const Words& ours, const Words& theirs, double tolerance) {
  if (std::ranges::count(theirs, 0) == std::ssize(theirs)) return false;
  if (tolerance == 0) return ours == theirs;
  float largest = 0;
  for (const std::uint32_t word : theirs) largest = std::max(largest, std::abs(std::bit_cast<float>(word)));
  return std::ranges::equal(ours, theirs, [&](std::uint32_t a, std::uint32_t b) {
    return std::abs(std::bit_cast<float>(a) - std::bit_cast<float>(b)) <= tolerance * largest;
  });
}

int run(const std::vector<std::string>& names) {
  const Queue queue{Context{default_device()}};
  const Device& device = queue.context().device();
  const std::string_view source = embedded_files().at("typical.cl");
  const Program program = Program::from_source(queue.context(), source);
  const auto set_up_peer = raw_opencl(device.name(), source);
  fmt::print("{} ({})\n{:<16}{:>12}{:>12}{:>8}\n", device.name(), device.id(), "", "kernwerk ms", "OpenCL ms",
             "speed");

  double log_sum = 0;
  int count = 0, wrong = 0;
  for (const Workload& workload : workloads(device.kind() == DeviceKind::cpu ? 1024 : 8192)) {
    if (!names.empty() && std::ranges::count(names, workload.kernel) == 0) continue;
    const Contender ours = through_kernwerk(queue, program.kernel(workload.kernel), workload);
    const Contender theirs = set_up_peer(workload);
    ours.timed.start();
    theirs.timed.start();
    const bool same = agree(ours.result(), theirs.result(), workload.tolerance);
    const std::vector<double> seconds = median_seconds({ours.timed, theirs.timed}, 5, 0.02);
    const double our_time = seconds[0], their_time = seconds[1];
    fmt::print("{:<16}{:12.4f}{:12.4f}{:7.2f}x{}\n", workload.kernel, our_time * 1e3, their_time * 1e3,
               their_time / our_time, same ? "" : "  RESULTS DIFFER");
    log_sum += std::log(their_time / our_time);
    ++count;
    wrong += !same;
  }
  fmt::print("{:<40}{:7.2f}x\n", "geometric mean", std::exp(log_sum / count));
  return wrong == 0 && count > 0 ? 0 : 1;
}

}  // namespace
}  // namespace kernwerk::bench

int main(int argc, char** argv) try {
  return kernwerk::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
