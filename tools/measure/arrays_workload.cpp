#include "measure/arrays_workload.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <kernwerk/kernwerk.hpp>

#include "algo/arrays/choice.hpp"
#include "measure/timing.hpp"
#include "support/fail.hpp"

namespace kernwerk::arrays {
namespace {

bool sorts(Task task) { return task == Task::sort_keys || task == Task::sort_pairs; }

Expression<float> formula(const Workload& work) {
  const auto part = [&](std::size_t index) {
    return work.input.as<float>().view(index * work.count, work.count);
  };
  const auto a = part(0), b = part(1), c = part(2);
  return (a * b + c) / (a + b) - 0.5F * c;
}

/// The same for any order of the same keys.
std::uint64_t fingerprint(const Queue& queue, const Buffer<std::uint32_t>& keys) {
  const auto mixed = keys * std::uint64_t{0x9E3779B97F4A7C15};
  return sum(queue, mixed ^ (mixed >> 29));
}

bool has_moments(const Queue& queue, const Buffer<float>& values, double centre, double spread) {
  const double tolerance = 8 / std::sqrt(static_cast<double>(values.size()));
  return std::abs(mean(queue, values) - centre) < tolerance &&
         std::abs(variance(queue, values) - spread) < tolerance;
}

}  // namespace

Workload::Workload(const Queue& queue_, Task task_, std::size_t count_, Keys keys)
    : queue{queue_},
      task{task_},
      count{count_},
      input{queue.context(), task == Task::expression ? 3 * count : count, uninitialized},
      output{queue.context(), task == Task::sum ? 1 : count, uninitialized},
      values{queue.context(), task == Task::sort_pairs ? count : 0, uninitialized} {
  if (task != Task::scan && !sorts(task)) {
    fill_uniform(queue, input.as<float>(), 1, {.low = 1, .high = 2});
    return;
  }
  fill_integers(queue, input, 0, UINT32_MAX, 1);
  if (keys == Keys::few_distinct) assign(queue, input, input % 16U * 0x9E3779B9U);
  if (keys == Keys::nearly_sorted)
    assign(queue, input, where(input % 100U == 0U, input, indices(count) * (UINT32_MAX / count)));
}

void Workload::restore() const {
  if (sorts(task)) queue.copy(input, output);
}

void Workload::run() const {
  switch (task) {
    case Task::copy:
      queue.copy(input, output);
      break;
    case Task::expression:
      assign(queue, output.as<float>(), formula(*this));
      break;
    case Task::sum:
      sum(queue, input.as<float>(), output.as<float>());
      break;
    case Task::scan:
      exclusive_scan(queue, input, output);
      break;
    case Task::sort_keys:
      sort(queue, output);
      break;
    case Task::sort_pairs:
      sort(queue, output, values);
      break;
    case Task::uniform:
      fill_uniform(queue, output.as<float>(), 2);
      break;
    case Task::normal:
      fill_normal(queue, output.as<float>(), 2);
      break;
  }
}

bool Workload::is_right() const {
  const auto but_last = [&](const Buffer<std::uint32_t>& array) { return array.view(0, count - 1); };
  const auto but_first = [&](const Buffer<std::uint32_t>& array) { return array.view(1, count - 1); };
  switch (task) {
    case Task::copy:
      return sum(queue, input != output) == 0;
    case Task::expression:
      return sum(queue, abs(output.as<float>() - formula(*this)) < 1e-5F) == count;
    case Task::sum: {
      // Floats from 1 to 2 are integers in disguise.
      const double exact =
          static_cast<double>(count) + 0x1p-23 * static_cast<double>(sum(queue, input & 0x7FFFFFU));
      return std::abs(queue.read(output.as<float>())[0] / exact - 1) < 1e-3;
    }
    case Task::scan:
      return queue.read(output.view(0, 1))[0] == 0 &&
             sum(queue, but_first(output) - but_last(output) != but_last(input)) == 0;
    case Task::sort_keys:
      return sum(queue, but_first(output) < but_last(output)) == 0 &&
             fingerprint(queue, output) == fingerprint(queue, input);
    case Task::sort_pairs: {
      const auto origins = queue.temporary<std::uint32_t>(count);
      gather(queue, input, values, origins);
      const auto ascends = where(but_last(output) == but_first(output), but_last(values) < but_first(values),
                                 but_last(output) < but_first(output));
      return sum(queue, ascends) == static_cast<std::int64_t>(count - 1) &&
             sum(queue, origins != output) == 0;
    }
    case Task::uniform:
      return has_moments(queue, output.as<float>(), 0.5, 1. / 12);
    case Task::normal:
      break;
  }
  return has_moments(queue, output.as<float>(), 0, 1);
}

void Workload::check(std::string_view who, const std::function<void()>& compute) const {
  queue.fill(output, UINT32_MAX);
  assign(queue, values, indices(values.size()));
  restore();
  queue.finish();
  compute();
  if (!is_right()) fail(ErrorKind::numerical, "{} gives a wrong result for {} elements", who, count);
}

std::size_t Workload::bytes() const {
  const bool one_way = task == Task::sum || task == Task::uniform || task == Task::normal;
  return 4 * count * (one_way ? 1 : task == Task::expression || task == Task::sort_pairs ? 4 : 2);
}

std::vector<Tunable> tunables(const Queue& queue) {
  const Device& device = queue.context().device();
  const auto tunable = [&](Space space, Task task) -> Tunable {
    const std::size_t count =
        std::min<std::size_t>(1U << 26, std::bit_floor(device.properties().max_allocation_bytes / 16));
    return {&space_of(space), [=]() -> Trial {
              return [space, work = Workload{queue, task, count}](const Parameters& parameters) {
                const auto run = [&] {
                  const Forced forced{space_of(space).name, "", parameters};
                  work.restore();
                  work.run();
                };
                work.check(parameter_text(parameters), run);
                return median_seconds({{run, [&] { work.queue.finish(); }}})[0];
              };
            }};
  };
  const Variant variant = variant_for(device);
  if (variant == Variant::serial) return {};
  if (variant != Variant::cuda) return {tunable(Space::reduce, Task::sum)};
  return {tunable(Space::reduce, Task::sum), tunable(Space::scan, Task::scan),
          tunable(Space::sort_keys, Task::sort_keys), tunable(Space::sort_pairs, Task::sort_pairs)};
}

}  // namespace kernwerk::arrays
