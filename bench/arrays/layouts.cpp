// Expressions and sums over views, beside a copy of as many bytes; and what a call costs the host.

#include "layouts.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <future>
#include <random>
#include <sstream>

#include <fmt/core.h>

#include <kernwerk/kernwerk.hpp>

#include "algo/arrays/choice.hpp"
#include "algo/arrays/kernel_text.hpp"
#include "measure/timing.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk::arrays {
namespace {

/// Small whole numbers, whose sums are exact, and which the host can work out from their positions.
float element_at(std::size_t position) {
  return static_cast<float>(static_cast<std::uint32_t>(position * 2654435761U) % 7) - 3;
}

Array filled(const Queue& queue, const Shape& shape) {
  const Buffer<float> buffer{queue.context(), element_count(shape), uninitialized};
  assign(queue, buffer, cast<float>(cast<std::uint32_t>(indices(buffer.size()) * 2654435761U) % 7U) - 3);
  return Array{buffer}.reshaped(shape);
}

/// `expected` gives an element of the output from its position. Both ends and a thousand others are checked.
/// With 0 rounds, that is all.
void time_row(const Queue& queue, const std::string& name, std::size_t bytes, const Array& output, int rounds,
              const std::function<void()>& work, const std::function<float(std::size_t)>& expected) {
  const Buffer<float> results = output.buffer<float>();
  queue.fill(results, 0.5F);
  work();
  std::mt19937_64 random{1};
  const std::size_t stretch = std::min<std::size_t>(results.size(), 50);
  const std::size_t last = results.size() - stretch;
  for (std::size_t sample = 0; sample < (last == 0 ? 1 : 22); ++sample) {
    const std::size_t first = sample < 2 ? sample * last : random() % last;
    const std::vector<float> got = queue.read(results.view(first, stretch));
    for (std::size_t i = 0; i < stretch; ++i) {
      if (got[i] != expected(first + i))
        fail(ErrorKind::fault, "{}: element {} is {}, not {}", name, first + i, got[i], expected(first + i));
    }
  }

  if (rounds == 0) return;

  const Array from = filled(queue, {bytes / 8});
  const Buffer<float> source = from.buffer<float>(), target{queue.context(), from.size(), uninitialized};
  const auto finish = [&] { queue.finish(); };
  const std::vector<double> seconds =
      median_seconds({{work, finish}, {[&] { queue.copy(source, target); }, finish}}, rounds, 0.005);
  fmt::print("{:36} {:10.1f} us {:7.1f} GB/s   {:.2f} of a copy's bandwidth\n", name, seconds[0] * 1e6,
             static_cast<double>(bytes) / seconds[0] * 1e-9, seconds[1] / seconds[0]);
  std::fflush(stdout);
}

bool is_cpu(const Queue& queue) { return queue.context().device().kind() == DeviceKind::cpu; }

void time_strided_assigns(const Queue& queue, int rounds) {
  const std::size_t side = is_cpu(queue) ? 4096 : 8192;
  const auto transpose = [&](std::size_t rows, std::size_t columns) {
    const Array a = filled(queue, {rows, columns}), out = filled(queue, {columns, rows});
    time_row(
        queue, fmt::format("transposed {}x{}", rows, columns), 8 * a.size(), out, rounds,
        [&] { assign(queue, out, a.transposed()); },
        [&](std::size_t i) { return element_at(i % rows * columns + i / rows); });
  };
  transpose(side, side);
  transpose(side - 1, side - 1);
  transpose(side * side / 4, 3);

  const Array a = filled(queue, {side, side}), out = filled(queue, {side, side}), row = filled(queue, {side});
  const Array column = row.reshaped({side, 1});
  const auto time = [&](const char* name, std::size_t arrays, const ArrayExpression& input,
                        const auto& expected) {
    time_row(
        queue, fmt::format("{} {}x{}", name, side, side), 4 * arrays * out.size(), out, rounds,
        [&] { assign(queue, out, input); }, expected);
  };
  time("broadcast row", 1, row, [&](std::size_t i) { return element_at(i % side); });
  time("broadcast column", 1, column, [&](std::size_t i) { return element_at(i / side); });
  time("a + row", 2, a + row, [&](std::size_t i) { return element_at(i) + element_at(i % side); });
  time("a + column", 2, a + column, [&](std::size_t i) { return element_at(i) + element_at(i / side); });
}

void time_sums_along_axes(const Queue& queue, int rounds) {
  const auto time = [&](const Array& a, int axis) {
    const Array out = sum(queue, a, Along{axis});
    const std::size_t length = a.shape()[static_cast<std::size_t>(axis)];
    const auto step = static_cast<std::size_t>(a.strides()[static_cast<std::size_t>(axis)]);
    const auto expected = [&](std::size_t line) {
      float total = 0;
      for (std::size_t i = 0; i < length; ++i)
        total += element_at((line / step * length + i) * step + line % step);
      return total;
    };
    time_row(
        queue, fmt::format("sum of {} along {}", tuple_text(a.shape()), axis), 4 * (a.size() + out.size()),
        out, rounds, [&] { sum(queue, a, Along{axis}, out); }, expected);
  };
  const std::size_t side = is_cpu(queue) ? 256 : 512, square = is_cpu(queue) ? 4096 : 8192;
  const Array cube = filled(queue, {side, side, side});
  for (const int axis : {0, 1, 2}) time(cube, axis);
  const Array matrix = filled(queue, {square, square});
  for (const int axis : {0, 1}) time(matrix, axis);
  time(filled(queue, {10'000'000, 7}), 0);
  time(filled(queue, {10'000'000, 3}), 1);
}

void time_host(const Queue& queue, int rounds) {
  const Context& context = queue.context();
  const Kernel add =
      Program::from_source(context,
                           "kernel void add(global float* c, global const float* a, global const float* b) {"
                           "  c[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)]; }")
          .kernel("add");
  const Array a = filled(queue, {32, 32}), b = filled(queue, {32, 32}), c = filled(queue, {32, 32});
  const Array row = filled(queue, {32}), turned = a.transposed();
  const Buffer<float> x = a.buffer<float>(), y = b.buffer<float>(), z = c.buffer<float>(), total{context, 1};
  const std::vector<std::pair<const char*, std::function<void()>>> calls{
      {"a plain launch", [&] { queue.launch(add, Range{z.size()}, z, x, y); }},
      {"z = x + y", [&] { assign(queue, z, x + y); }},
      {"z = (x * y + 1) / (x - y * 0.5 + 9)", [&] { assign(queue, z, (x * y + 1) / (x - y * 0.5 + 9)); }},
      {"c = a.T + row", [&] { assign(queue, c, turned + row); }},
      {"sum", [&] { sum(queue, x, total); }},
      {"sum along an axis", [&] { sum(queue, a, Along{0}, row); }}};

  calls[1].second();
  calls[4].second();
  float whole = 0;
  for (std::size_t i = 0; i < x.size(); ++i) whole += element_at(i);
  if (queue.read(z).back() != 2 * element_at(z.size() - 1) || queue.read(total)[0] != whole)
    fail(ErrorKind::fault, "a small expression or sum is wrong");

  // Batches are short, so that the host never waits for room in the queue. The least is the undisturbed time.
  constexpr int batch = 50;
  std::vector<double> least(calls.size(), 1);
  for (int round = 0; round < 40 * rounds; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < batch; ++call) calls[i].second();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      least[i] = std::min(least[i], taken.count() / batch);
      queue.finish();
    }
  }
  for (std::size_t i = 0; i < calls.size(); ++i) {
    fmt::print("host: {:36} {:6.2f} us   {:+.2f} us\n", calls[i].first, least[i] * 1e6,
               (least[i] - least[0]) * 1e6);
  }
}

void count_kernels(const Queue& queue, int /*rounds*/) {
  std::mt19937 random{1};
  const Buffer<float> input = filled(queue, {1U << 22}).buffer<float>(),
                      output{queue.context(), input.size()};
  const std::size_t written = texts_written();
  for (int round = 0; round < 100; ++round) {
    const std::size_t rank = 1 + random() % max_rank;
    Shape shape, reversed;
    for (std::size_t axis = 0; axis < rank; ++axis) shape.push_back(1 + random() % (rank < 4 ? 100 : 5));
    for (std::size_t axis = rank; axis-- > 0;) reversed.push_back(shape[axis]);
    const std::size_t size = element_count(shape), shift = random() % 2;
    const Array a = random() % 2 == 0 ? Array{input.view(shift, size)}.reshaped(shape)
                                      : Array{input.view(shift, size)}.reshaped(reversed).transposed();
    const Array b = Array{input.view(1U << 21, size)}.reshaped(shape);
    assign(queue, Array{output.view(0, size)}.reshaped(shape), 2 * a - (random() % 2 == 0 ? b : b.at(0, 0)));
    if (queue.read(output.view(0, 1))[0] != 2 * element_at(shift) - element_at(1U << 21))
      fail(ErrorKind::fault, "the expression is wrong for the shape {}", tuple_text(shape));
  }
  fmt::print("kernels for 100 shapes: {}\n", texts_written() - written);
}

/// The device's row of a tuning space, with those of the changes that it has.
Parameters changed_row(const Device& device, Space space, const std::string& changes) {
  Parameters row = parameters_for(device, space);
  std::istringstream list{changes};
  for (std::string name, value; std::getline(list, name, '=') && std::getline(list, value, ',');) {
    if (row.contains(name)) row[name] = std::stoi(value);
  }
  return row;
}

void run_case(const Queue& queue, std::size_t which, const std::string& changes, int rounds) {
  constexpr std::array cases{time_strided_assigns, time_sums_along_axes, time_host, count_kernels};
  const Device& device = queue.context().device();
  std::optional<Forced> assigns, sums;
  if (!changes.empty()) {
    assigns.emplace("strided_assign", "", changed_row(device, Space::strided_assign, changes));
    sums.emplace("strided_reduce", "", changed_row(device, Space::strided_reduce, changes));
  }
  cases.at(which)(queue, rounds);
}

}  // namespace

void time_layouts(const Queue& queue, const std::vector<std::string>& names,
                  const std::vector<std::string>& candidates, int rounds) {
  std::vector<std::pair<std::size_t, std::string>> runs;
  const auto add = [&](std::size_t cases, const std::string& changes) {
    for (std::size_t which = 0; which < cases; ++which) {
      if (std::ranges::count(names, layout_cases.at(which)) > 0) runs.emplace_back(which, changes);
    }
  };
  add(layout_cases.size(), "");
  for (const std::string& changes : candidates) add(2, changes);

  if (capabilities_of(queue.context().device()).compiles_in_parallel) {
    // The kernels are built side by side beforehand. A wrong result shows again below.
    std::vector<std::future<void>> builds;
    for (const auto& run : runs) {
      if (run.first < 2)
        builds.push_back(std::async(std::launch::async,
                                    [&] { run_case(Queue{queue.context()}, run.first, run.second, 0); }));
    }
  }
  for (const auto& [which, changes] : runs) {
    if (!changes.empty()) fmt::print("== {}: {}\n", layout_cases.at(which), changes);
    run_case(queue, which, changes, rounds);
  }
}

}  // namespace kernwerk::arrays
