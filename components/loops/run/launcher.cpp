#include "loops/run/launcher.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "algo/common/forced.hpp"
#include "loops/print/folding.hpp"
#include "runtime/library.hpp"
#include "support/arithmetic.hpp"

namespace kernwerk::loops {
namespace {

/// For each compute unit: enough to even out unequal iterations, or to keep a GPU's memory busy.
constexpr std::size_t blocks_per_unit = 16;
constexpr std::size_t groups_per_unit = 8;
/// With fewer for each compute unit, a GPU is mostly idle.
constexpr std::size_t filling_work_items = 256;
constexpr std::size_t vector_elements = 16;

std::size_t as_size(Number count) {
  if (count > Number{1} << 62) fail(ErrorKind::invalid_argument, "a loop has more than 2^62 iterations");
  return static_cast<std::size_t>(count);
}

std::size_t trips_of(const Plan& plan, std::size_t loop, Bindings bindings) {
  if (!plan.model.algebra().enter(*plan.node(loop + 1).scope, bindings)) return 0;
  return as_size(bindings.counters.back().most + 1);
}

std::size_t largest_group(const Kernel& kernel, const Device& device) {
  const auto& extent = device.properties().max_group_extent;
  return std::bit_floor(std::min({largest_team, kernel.max_group_size(), extent[0], extent[1]}));
}

/// C's result is then that of the values after the last NaN, which a reduction cannot tell from the others.
void report_nan(const Queue& queue, const Buffer<std::uint32_t>& nan_line, const std::string& function) {
  const auto line = std::make_shared<std::array<std::uint32_t, 1>>();
  detail::transfer(queue, detail::place(nan_line), detail::host_place(*line, line), {}, false);
  queue.call([line, function] {
    if (line->front() == 0) return;
    fail(ErrorKind::numerical,
         "{}, line {}: a minimum or maximum of the form `m = m > x ? m : x` met a NaN, which in C makes it "
         "forget all earlier values. To pass over NaNs, write `m = x > m ? x : m`, fmin or fmax. For C's "
         "result, put `#pragma kernwerk serial` before the loop",
         function, line->front());
  });
}

}  // namespace

Launcher::Launcher(const Call& call, const Task& task) : call_{call}, plan_{call.plan}, task_{task} {
  for (const Axis& axis : task.axes) trips_.push_back(trips_of(plan_, axis.loop, call.bindings));
}

std::size_t Launcher::team_trips() const {
  std::size_t most = 0;
  for (const auto& [loop, free] : task_.free_loops) {
    if (free.is_for_team) most = std::max(most, trips_of(plan_, loop, call_.bindings));
  }
  return most;
}

Form Launcher::choose_form(const Device& device, const Triple& size) const {
  const Form natural = device.kind() == DeviceKind::cpu ? Form::blocks : Form::teams;
  const std::optional<Form> forced = forced_variant<Form>("loops", form_names);
  const Form form = forced.value_or(natural);
  if (form != Form::teams) return form;
  if (!task_.has_team()) return Form::items;
  const double work_items = std::accumulate(size.begin(), size.end(), 1., std::multiplies<double>{});
  const bool is_idle =
      work_items < static_cast<double>(device.properties().compute_units * filling_work_items);
  // The cache holds short rows for their work-items, and a group for each would cost more.
  const std::size_t trips = team_trips();
  return forced || (task_.team_coalesces && trips >= 512) || (is_idle && trips >= 256) ? Form::teams
                                                                                       : Form::items;
}

/// The outermost loop is cut first, so that a work-item's memory lies together.
void Launcher::form_blocks(Geometry& geometry, std::size_t units) const {
  std::map<std::size_t, std::size_t> dimension_of;
  for (std::size_t d = 0; d < task_.axes.size(); ++d) dimension_of[task_.axes[d].loop] = d;
  std::size_t wanted = units * blocks_per_unit;
  for (const auto& [loop, d] : dimension_of) {
    if (task_.axes[d].period == 0) {
      // Inside a serial loop, short blocks would each fetch a sliver of every row.
      const bool is_inside = loop == dimension_of.begin()->first && plan_.node(loop).level() > task_.level;
      std::size_t& block = geometry.block[d] = divide_up(geometry.size[d], is_inside ? units : wanted);
      if (d == 0 && block > 4 * vector_elements) block = divide_up(block, vector_elements) * vector_elements;
      geometry.size[d] = divide_up(geometry.size[d], block);
    }
    wanted = divide_up(wanted, geometry.size[d]);
  }
}

void Launcher::form_groups(Geometry& geometry, Form form, std::size_t units, std::size_t largest) const {
  Triple& size = geometry.size;
  if (form == Form::teams) {
    // Eight iterations for each work-item outweigh combining their totals.
    const bool is_idle = size[0] < units * groups_per_unit && size[1] * size[2] == 1;
    const std::size_t team =
        std::min(largest, std::max<std::size_t>(std::bit_floor(team_trips() / (is_idle ? 1 : 8)), 32));
    geometry.group = {team, 1, 1};
    size[0] = as_size(Number{size[0]} * team);
    return;
  }
  const std::size_t width = std::min(largest, std::bit_ceil(size[0]));
  const Triple group{width, std::min(largest / width, std::bit_ceil(size[1])), 1};
  std::size_t spare = units * groups_per_unit;
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t groups = std::min(divide_up(size[d], group[d]), spare);
    size[d] = groups * group[d];
    spare /= groups;
  }
  geometry.group = group;
}

Launcher::Built Launcher::build(const Context& context, const Style& style) const {
  const KernelText& text = call_.loop.text(plan_, task_, style);
  ProgramOptions options{.flags = call_.loop.options.flags, .check_bounds = style.is_checked};
  const bool is_relaxed = std::ranges::count(options.flags, "-cl-fast-relaxed-math") > 0;
  const Device& device = context.device();
  const bool is_exact_anyway =
      device.kind() == DeviceKind::cpu && capabilities_of(device).rounds_division_correctly;
  if (text.needs_exact_division && !is_relaxed && !is_exact_anyway) {
    options.flags.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  }
  std::string extras = style.is_checked ? "checked" : "";
  for (const std::string& flag : options.flags) extras += flag;
  const std::string_view key = extras.empty() ? text.text : extras.append(text.text);
  return {text, library_kernel(context, key, [&] {
            return KernelSource{.text = text.text, .name = text.name, .options = options, .is_users = true};
          })};
}

/// Each axis is narrowed to the iterations that can lie on the wavefront.
void Launcher::for_each_wavefront(Geometry whole, const std::function<void(const Geometry&)>& run) const {
  const std::size_t swept = trips_of(plan_, task_.swept_loop.value_or(0), call_.bindings);
  if (swept == 0) return;
  Number last = swept - 1;
  for (std::size_t d = 0; d < trips_.size(); ++d) last += task_.axes[d].slope * (trips_[d] - 1);
  for (; whole.wavefront <= as_size(last); ++whole.wavefront) {
    for (std::size_t d = 0; d < trips_.size(); ++d) {
      const Number slope = task_.axes[d].slope;
      if (slope == 0) continue;
      whole.first[d] = as_size(std::max<Number>(trips_[d] - 1 - (last - whole.wavefront) / slope, 0));
      whole.end[d] = as_size(std::min<Number>(whole.wavefront / slope + 1, trips_[d]));
    }
    run(whole);
  }
}

/// The sides come in the order of the loops: the outermost changes most slowly.
void Launcher::for_each_side_of_pivots(const Geometry& whole,
                                       const std::function<void(const Geometry&)>& run) const {
  std::map<std::size_t, std::size_t> dimension_of;
  for (std::size_t d = 0; d < task_.axes.size(); ++d) dimension_of[task_.axes[d].loop] = d;
  std::vector<Geometry> sides{whole};
  for (const auto& [loop, d] : dimension_of) {
    const std::optional<Polynomial>& pivot = task_.axes[d].pivot;
    if (!pivot) continue;
    const Number at = plan_.model.algebra().range(*pivot, call_.bindings).least;
    const std::array<std::size_t, 4> edges{0, as_size(std::clamp<Number>(at, 0, trips_[d])),
                                           as_size(std::clamp<Number>(at + 1, 0, trips_[d])), trips_[d]};
    for (Geometry side : std::exchange(sides, {})) {
      for (std::size_t i = 0; i < 3; ++i) {
        side.first[d] = edges[i];
        side.end[d] = edges[i + 1];
        sides.push_back(side);
      }
    }
  }
  std::ranges::for_each(sides, run);
}

Launcher::Started Launcher::start(const Queue& queue, const Memory& memory, const Stretch& stretch) const {
  if (std::ranges::count(trips_, 0U) > 0) return {};
  Geometry whole;
  for (std::size_t d = 0; d < trips_.size(); ++d) {
    const bool is_cut = stretch.axis == static_cast<int>(d);
    whole.first[d] = is_cut ? stretch.first : 0;
    whole.end[d] = is_cut ? stretch.first + stretch.count : trips_[d];
  }
  if (!task_.has_phases()) return start_range(queue, memory, whole, stretch.axis);

  // A group makes a new copy of an array each time that it is asked for one.
  std::map<const Object*, Region> regions;
  const Memory kept = [&](const Object& object) {
    const auto known = regions.find(&object);
    return known != regions.end() ? known->second : regions[&object] = memory(object);
  };
  Started last;
  const auto run = [&](const Geometry& phase) {
    if (std::ranges::equal(phase.first, phase.end, std::less{})) last = start_range(queue, kept, phase);
  };
  if (task_.swept_loop) {
    for_each_wavefront(whole, run);
  } else {
    for_each_side_of_pivots(whole, run);
  }
  return last;
}

Launcher::Started Launcher::start_range(const Queue& queue, const Memory& memory, Geometry geometry,
                                        int cut_axis) const {
  for (std::size_t d = 0; d < trips_.size(); ++d) {
    geometry.size[d] = geometry.end[d] - geometry.first[d];
    const Interval period = plan_.model.algebra().range(task_.axes[d].period, call_.bindings);
    const Number chains = period.is_point() ? std::max(period.least, -period.least) : 1;
    if (chains > 0) geometry.size[d] = as_size(std::min<Number>(chains, geometry.size[d]));
  }
  const Device& device = queue.context().device();
  const std::size_t units = device.properties().compute_units;
  const Form form = choose_form(device, geometry.size);
  const Built built =
      build(queue.context(), {form, false, call_.verdict->checked.contains(&task_), cut_axis});
  if (form == Form::blocks) {
    form_blocks(geometry, units);
    geometry.group = {1, 1, 1};
  } else if (form == Form::teams || !task_.reductions.empty()) {
    form_groups(geometry, form, units, largest_group(built.kernel, device));
  }

  Partials partials{.count = 1};
  for (std::size_t d = 0; d < 3 && geometry.group; ++d)
    partials.count *= geometry.size[d] / (*geometry.group)[d];
  for (const Folding::Part& part : partial_results(plan_, task_))
    partials.values.push_back(detail::temporary(queue, element_type_of(part.type), partials.count));
  return {launch(queue, built, geometry, memory, partials), partials, built.text.sets_flag};
}

Event Launcher::finish(const Queue& queue, const Memory& memory, const Partials& partials) const {
  const Device& device = queue.context().device();
  const Form form = choose_form(device, {1, 1, 1});
  const Built built = build(queue.context(), {form, true, call_.verdict->checked.contains(&task_)});
  const Triple size{form == Form::blocks ? 1 : largest_group(built.kernel, device), 1, 1};
  return launch(queue, built, {.size = size, .group = size}, memory, partials);
}

Event Launcher::launch(const Queue& queue, const Built& built, const Geometry& geometry, const Memory& memory,
                       const Partials& partials) const {
  const std::vector<Slot>& slots = built.text.slots;
  const std::vector<Object*>& parameters = call_.loop.routine.parameters;
  std::vector<Region> regions(slots.size());
  std::vector<std::uint64_t> iterators(slots.size());
  Buffer<std::uint32_t> nan_line;
  const auto argument_for = [&](std::size_t i) -> detail::Argument {
    const Slot& slot = slots[i];
    switch (slot.kind) {
      case Slot::Kind::value:
        return call_.arguments[static_cast<std::size_t>(std::ranges::find(parameters, slot.object) -
                                                        parameters.begin())];
      case Slot::Kind::iterator: {
        const std::optional<Counting>& counting =
            plan_.node(plan_.model.variables.at(slot.object).node).counting;
        if (counting)
          iterators[i] =
              static_cast<std::uint64_t>(plan_.model.algebra().range(counting->value, call_.bindings).least);
        return {detail::Argument::Kind::value,
                &iterators[i],
                {lang::integer_scalar(64, lang::is_signed(slot.object->type->scalar)), 1, 8}};
      }
      case Slot::Kind::memory:
        return detail::argument(regions[i] = memory(*slot.object));
      case Slot::Kind::end:
        return detail::argument(geometry.end[slot.index]);
      case Slot::Kind::first:
        return detail::argument(geometry.first[slot.index]);
      case Slot::Kind::block:
        return detail::argument(geometry.block[slot.index]);
      case Slot::Kind::wavefront:
        return detail::argument(geometry.wavefront);
      case Slot::Kind::nan_line:
        return detail::argument(regions[i] = region_of(nan_line = queue.temporary<std::uint32_t>(1)));
      case Slot::Kind::partials:
        return detail::argument(partials.values[slot.index]);
      default:
        return detail::argument(partials.count);
    }
  };
  std::vector<detail::Argument> arguments(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) arguments[i] = argument_for(i);

  const auto [x, y, z] = geometry.size;
  Range range = trips_.size() <= 1 ? Range{x} : trips_.size() == 2 ? Range{x, y} : Range{x, y, z};
  if (const auto& group = geometry.group) range = range.group((*group)[0], (*group)[1], (*group)[2]);
  if (nan_line.size() == 0) return detail::launch(queue, built.kernel, range, {}, arguments);
  return detail::as_one_command(queue, {}, [&](const Queue& part) {
    part.fill(nan_line, 0);
    detail::launch(part, built.kernel, range, {}, arguments);
    report_nan(part, nan_line, call_.loop.routine.signature.name);
  });
}

}  // namespace kernwerk::loops
