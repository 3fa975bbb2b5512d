// Times scans and sorts along an axis, and products of stacks. It checks samples of the results.

#include <algorithm>
#include <cstdio>
#include <numeric>

#include <kernwerk/kernwerk.hpp>

#include "measure/timing.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

Array random_array(const Queue& queue, const Shape& shape, std::uint32_t most) {
  Array array{queue.context(), DType::uint32, shape, uninitialized};
  fill_integers(queue, array, 0, most, 1);
  return array;
}

/// `work` is timed without `restore`, which comes before it.
void time_row(
    const Queue& queue, const std::string& name, std::size_t elements, const std::function<void()>& work,
    const std::function<void()>& restore = [] {}) {
  const auto finish = [&] { queue.finish(); };
  const auto both = [&] {
    restore();
    work();
  };
  const std::vector<double> medians = median_seconds({{restore, finish}, {both, finish}}, 3, 0.004);
  const double seconds = medians[1] - medians[0];
  fmt::print("{:52} {:10.1f} us {:8.2f} G elements/s\n", name, seconds * 1e6,
             static_cast<double>(elements) / seconds * 1e-9);
  std::fflush(stdout);
}

/// For matrices. `on_host` turns a line of the input into that of the output.
void check_lines(const Queue& queue, const Array& input, const Array& output, int axis,
                 const std::function<void(std::vector<std::uint32_t>&)>& on_host) {
  for (const int index : {0, -1}) {
    const auto line_of = [&](const Array& array) {
      return to_vector<std::uint32_t>(queue, array.at(1 - axis, index));
    };
    std::vector<std::uint32_t> expected = line_of(input);
    on_host(expected);
    if (line_of(output) != expected) fail(ErrorKind::fault, "line {} is wrong", index);
  }
}

void time_lines(const Queue& queue, const Shape& shape, int axis) {
  const Array input = random_array(queue, shape, UINT32_MAX);
  const Array output{queue.context(), input.dtype(), shape, uninitialized};
  const std::string where = fmt::format("{} along {}", tuple_text(shape), axis);
  time_row(queue, "scan " + where, input.size(),
           [&] { inclusive_scan(queue, input, output, {.axis = axis}); });
  check_lines(queue, input, output, axis,
              [](auto& line) { std::inclusive_scan(line.begin(), line.end(), line.begin()); });
  time_row(
      queue, "sort " + where, input.size(), [&] { sort(queue, output, {.axis = axis}); },
      [&] { assign(queue, output, input); });
  if (shape[static_cast<std::size_t>(axis)] <= (1U << 20))
    check_lines(queue, input, output, axis, [](auto& line) { std::ranges::sort(line); });
}

void time_product(const Queue& queue, const Shape& shape_a, const Shape& shape_b) {
  const Context& context = queue.context();
  const Array a{context, DType::float32, shape_a}, b{context, DType::float32, shape_b};
  const Array c{context, DType::float32, product_shape(shape_a, shape_b)};
  assign(queue, a, ArrayExpression{Number{2}});
  assign(queue, b, ArrayExpression{Number{3}});
  time_row(queue, fmt::format("gemm {} by {}", tuple_text(shape_a), tuple_text(shape_b)), c.size(),
           [&] { gemm(queue, a, b, c); });
  const std::vector<float> last = to_vector<float>(queue, c.at(0, -1));
  const auto expected = static_cast<float>(6 * shape_a[shape_a.size() - 1]);
  if (std::ranges::any_of(last, [&](float x) { return x != expected; }))
    fail(ErrorKind::fault, "a product is wrong");
}

void time_all(const Queue& queue) {
  const Device& device = queue.context().device();
  fmt::print("{}: {}\n", device.id(), device.name());
  const std::size_t count = std::size_t{1} << (device.kind() == DeviceKind::cpu ? 22 : 26);
  const Array from = random_array(queue, {count}, 9), to = random_array(queue, {count}, 9);
  time_row(queue, "copy", count, [&] { assign(queue, to, from); });
  for (const std::size_t length : {4UL, 100UL, 1024UL, 4096UL, 8192UL, count / 64, count / 2})
    time_lines(queue, {count / length, length}, 1);
  for (const std::size_t length : {16UL, 512UL, 8192UL, count / 4})
    time_lines(queue, {length, count / length}, 0);
  time_product(queue, {count / 16384, 64, 64}, {64, 64});
  time_product(queue, {count / 1048576, 1, 64, 64}, {64, 64, 64});
}

}  // namespace
}  // namespace kernwerk

int main() {
  try {
    kernwerk::time_all(kernwerk::Queue{kernwerk::Context{kernwerk::default_device()}});
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_axes: {}\n", error.what());
    return 1;
  }
}
