#include "algo/fft/pass.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algo/fft/butterflies.hpp"
#include "runtime/library.hpp"

namespace kernwerk::fft_parts {
namespace {

constexpr std::size_t joint_phases = 1024;

struct Stage {
  std::size_t radix, done;
  std::size_t table;  ///< Where its twiddles start.

  std::size_t twiddles() const { return done > 1 ? (radix - 1) * done : 0; }
};

/// On a GPU, a filter's second transform has the radices of the first in reverse. It has its own twiddles
/// even where they are the same, or the compiler would keep them in registers that it does not have.
std::vector<Stage> stages_of(const Pass& pass, const Limits& limits) {
  std::vector<Stage> stages;
  std::size_t table = 0;
  const auto append = [&](const std::vector<std::size_t>& radices) {
    std::size_t done = 1;
    for (const std::size_t radix : radices) {
      table += stages.emplace_back(Stage{radix, done, table}).twiddles();
      done *= radix;
    }
  };
  const std::vector<std::size_t>& radices = pass.schedule.radices;
  append(radices);
  if (pass.response && limits.lanes == 1) append({radices.rbegin(), radices.rend()});
  return stages;
}

std::string shared_steps(const Pass& pass, const std::vector<Stage>& stages, const Limits& limits) {
  std::string steps = "#define STEPS";
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const auto [radix, done, table] = stages[i];
    steps += fmt::format(" STAGE({}, {}, {})", radix, done, table);
    if (i + 1 == stages.size()) break;
    if (done * radix == pass.length) {
      steps += fmt::format(" FILTER({})", radix);
    } else {
      steps += fmt::format("{} EXCHANGE({}, {}, {}, {})", i > 0 ? " REUSE" : "", radix, done,
                           padding(radix, done, limits), stages[i + 1].radix);
    }
  }
  return steps + "\n";
}

std::string lanes_steps(const std::vector<Stage>& stages) {
  std::string forwards, backwards;
  for (const auto& [radix, done, table] : stages) {
    const std::string call = fmt::format(" X({}, {}, {})", radix, done, table);
    forwards += call;
    backwards.insert(0, call);
  }
  return fmt::format("#define STAGES(X){}\n#define STAGES_BACKWARDS(X){}\n", forwards, backwards);
}

std::size_t joint_split(const Pass& pass) { return pass.length / pass.schedule.radices[0]; }

std::size_t joint_pitch(const Pass& pass) {
  return pass.done <= joint_phases ? pass.done : joint_phases + (pass.done - 1) / joint_phases + 1;
}

Region twiddle_table(const Context& context, const Pass& pass, const Limits& limits) {
  const std::vector<Stage> stages = stages_of(pass, limits);
  const Roots roots{pass.length};
  std::vector<Exact> values(stages.back().table + stages.back().twiddles() + 1);
  for (const Stage& stage : stages) {
    const std::size_t step = pass.length / (stage.done * stage.radix);
    for (std::size_t i = 0; i < stage.twiddles(); ++i) {
      values[stage.table + i] = roots((i / stage.done + 1) * (i % stage.done) * step);
    }
  }
  return table(context, limits.wide, values.size(), [&](std::size_t i) { return values[i]; });
}

Region joint_table(const Context& context, const Pass& pass, bool wide) {
  const std::size_t split = joint_split(pass), pitch = joint_pitch(pass);
  const Roots roots{pass.done * pass.length};
  return table(context, wide, (split + pass.schedule.radices[0]) * pitch, [&](std::size_t i) {
    const std::size_t digit = i / pitch, column = i % pitch;
    const std::size_t point = digit < split ? digit : (digit - split) * split;
    return roots(point * (column < joint_phases ? column : (column - joint_phases) * joint_phases));
  });
}

template <class Real>
Region table_of(const Context& context, std::size_t count, const std::function<Exact(std::size_t)>& value) {
  std::vector<std::complex<Real>> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = std::complex<Real>{value(i)};
  return region_of(Buffer{context, values}).as(detail::element_type<Real>);
}

template <class Real>
void launch_as(const Queue& queue, const Pass& pass, const Region& in, const Region& out,
               const Region& history, const Direction& direction) {
  struct {
    std::size_t lines, segments, in_extent, out_extent;
    std::int64_t shift;
    std::size_t skip;
  } const window{pass.lines(),           pass.window.segments, pass.window.in_extent,
                 pass.window.out_extent, pass.window.shift,    pass.window.skip};
  const Schedule& plan = pass.schedule;
  const std::size_t group = plan.group, groups = (pass.lines() - 1) / plan.lines + 1;
  const auto scale = static_cast<Real>(direction.scale);
  // Tables that the kernel does not read are given as the twiddles.
  queue.launch(pass.kernel.value(), Range{groups * group}.group(group), in, out, history, pass.twiddles,
               pass.joints, pass.in.weights.value_or(pass.twiddles), pass.response.value_or(pass.twiddles),
               pass.out.weights.value_or(pass.twiddles), window, direction.conjugate_in ? Real{-1} : Real{1},
               scale, direction.conjugate_out ? -scale : scale,
               Local<Real>{2 * std::max<std::size_t>(plan.pitch * plan.lines, 1)});
}

}  // namespace

std::size_t Pass::output_reals() const {
  return (out.windowed ? window.rows * window.out_extent * inner : lines() * length) * (out.real ? 1 : 2);
}

bool Pass::works_in_place() const {
  if (done * length != whole || in.real != out.real || in.windowed != out.windowed) return false;
  return !in.windowed || (window.segments == 1 && window.in_extent == window.out_extent);
}

detail::ElementType real_type(bool wide) {
  return wide ? detail::element_type<double> : detail::element_type<float>;
}

Region table(const Context& context, bool wide, std::size_t count,
             const std::function<Exact(std::size_t)>& value) {
  return wide ? table_of<double>(context, count, value) : table_of<float>(context, count, value);
}

std::string pass_source(const Pass& pass, const Limits& limits) {
  const Schedule& plan = pass.schedule;
  const std::vector<Stage> stages = stages_of(pass, limits);
  const std::initializer_list<std::pair<const char*, std::size_t>> macros{
      {"REAL_BYTES", limits.point_bytes() / 2},
      {"LANES", limits.lanes},
      {"LENGTH", pass.length},
      {"WHOLE", pass.whole},
      {"DONE", pass.done},
      {"INNER", pass.inner},
      {"IN_REAL", pass.in.real},
      {"IN_WINDOWED", pass.in.windowed},
      {"IN_WEIGHTED", pass.in.weights.has_value()},
      {"IN_ACROSS", pass.in_across()},
      {"OUT_REAL", pass.out.real},
      {"OUT_WINDOWED", pass.out.windowed},
      {"OUT_WEIGHTED", pass.out.weights.has_value()},
      {"OUT_ACROSS", pass.out_across()},
      {"OUT_CONJUGATED", pass.conjugated},
      {"HALF_SPECTRUM", pass.half_spectrum},
      {"SEGMENTED", pass.segmented},
      {"PERIODIC", pass.border == Border::periodic},
      {"HISTORY", pass.border == Border::history},
      {"FILTERED", pass.response.has_value()},
      {"JOINT_SPLIT", joint_split(pass)},
      {"JOINT_PITCH", joint_pitch(pass)},
      {"JOINT_PHASES", joint_phases},
      {"FIRST_RADIX", stages.front().radix},
      {"LAST_RADIX", stages.back().radix},
      {"ITEMS", plan.items},
      {"LINES", plan.lines},
      {"POINTS", plan.points},
      {"PITCH", plan.pitch},
      {"RESIDENT", plan.resident},
      {"GAP_EVERY", gap_every}};
  std::string text;
  for (const auto& [name, value] : macros) text += fmt::format("#define {} {}\n", name, value);
  const bool on_cpu = limits.lanes > 1;
  return fmt::format("{}{}#include \"algo/fft/kernels/numbers.clh\"\n{}#include \"algo/fft/kernels/{}.cl\"\n",
                     text, on_cpu ? lanes_steps(stages) : shared_steps(pass, stages, limits),
                     butterfly_source(plan.radices, limits.wide), on_cpu ? "lanes" : "shared");
}

void build(Pass& pass, const Context& context, const Limits& limits) {
  pass.kernel = library_kernel(context, {.text = pass_source(pass, limits), .name = "fft_pass"});
  pass.twiddles = twiddle_table(context, pass, limits);
  pass.joints = pass.done > 1 ? joint_table(context, pass, limits.wide) : pass.twiddles;
}

void launch(const Queue& queue, const Pass& pass, const Region& in, const Region& out, const Region& history,
            const Direction& direction) {
  const bool wide = pass.twiddles.element.size == sizeof(double);
  (wide ? launch_as<double> : launch_as<float>)(queue, pass, in, out, history, direction);
}

}  // namespace kernwerk::fft_parts
