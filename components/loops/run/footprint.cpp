#include "loops/run/footprint.hpp"

#include <algorithm>

#include "loops/plan/part.hpp"

namespace kernwerk::loops {
namespace {

Span joined(const Span& a, const Span& b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  return {std::min(a.first, b.first), std::max(a.end, b.end)};
}

}  // namespace

Footprints::Footprints(const Call& call, const Task& task, const std::vector<std::size_t>& trips,
                       bool finishes)
    : call_{call}, algebra_{call.plan.model.algebra()}, task_{task}, trips_{trips} {
  for (const std::size_t index : task.accesses) {
    const Access& access = call.plan.model.accesses[index];
    const bool is_reduced = is_in(task.reductions, index);
    if (!task.own.contains(access.variable) && (finishes ? is_reduced || !access.writes : !is_reduced))
      accesses[access.variable].push_back(&access);
  }
}

std::optional<Bindings> Footprints::counters_at(const Access& access, const Stretch& stretch) const {
  Bindings bindings = call_.bindings;
  if (stretch.axis >= 0) {
    const std::size_t loop = task_.axes[static_cast<std::size_t>(stretch.axis)].loop;
    if (std::ranges::count(access.scope->loops, loop) > 0) {
      if (!algebra_.enter(*call_.plan.node(loop + 1).scope, bindings)) return {};
      bindings.counters.back() = {stretch.first, stretch.first + stretch.count - 1};
    }
  }
  if (!algebra_.enter(*access.scope, bindings)) return {};
  return bindings;
}

/// Independent iterations write different elements, so it is enough to count them.
bool Footprints::fills(const Access& access, const Bindings& bindings, const Span& span) const {
  if (task_.has_phases() || access.reads || access.subscripts.size() != 1 || !access.scope->is_certain ||
      !algebra_.traits(access.subscripts[0]).is_known)
    return false;
  for (const Scope* scope = access.scope; scope; scope = scope->outer) {
    const auto is_ragged = [&](const Limit& limit) {
      return algebra_.traits(limit.room).levels > task_.level;
    };
    if (algebra_.truth(scope->holds, bindings).least == 0 || std::ranges::any_of(scope->limits, is_ragged))
      return false;
  }
  Number iterations = 1;
  for (std::size_t level = task_.level; level < bindings.counters.size(); ++level) {
    const auto axis = std::ranges::find(task_.axes, access.scope->loops[level], &Axis::loop);
    if (axis == task_.axes.end() || axis->period != 0 ||
        call_.plan.node(axis->loop).has_pragma("independent"))
      return false;
    iterations = std::min<Number>(iterations, Number{1} << 62) *
                 (bindings.counters[level].most - bindings.counters[level].least + 1);
  }
  return iterations == span.size();
}

Footprint Footprints::of(const Object& variable, std::size_t elements, const Stretch& stretch) const {
  const Span whole{0, elements};
  const auto found = accesses.find(&variable);
  if (found == accesses.end()) return {whole, &variable == &call_.plan.flag ? whole : Span{}};
  Footprint all;
  for (const Access* access : found->second) {
    const std::optional<Bindings> bindings = counters_at(*access, stretch);
    if (!bindings) continue;
    Span span = whole;
    if (variable.type->is_pointer()) {
      const Interval range = algebra_.range(access->subscripts[0], *bindings);
      span.first = static_cast<std::size_t>(std::clamp<Number>(range.least, 0, elements));
      span.end = static_cast<std::size_t>(std::clamp<Number>(range.most + 1, span.first, elements));
      all.is_overwritten = found->second.size() == 1 && fills(*access, *bindings, span);
    }
    all.touched = joined(all.touched, span);
    if (access->writes) all.written = joined(all.written, span);
  }
  return all;
}

/// They do if each subscript is the same multiple of the counter, plus a rest that varies by less than that.
bool Footprints::writes_apart(const std::vector<const Access*>& to_one_variable, std::size_t level) const {
  std::optional<Number> stride;
  Interval rests{Interval::endless, -Interval::endless};
  for (const Access* access : to_one_variable) {
    std::optional<Bindings> bindings = access->writes ? counters_at(*access, {}) : std::nullopt;
    if (!bindings) continue;
    if (!access->variable->type->is_pointer()) return false;
    Polynomial factor;
    Polynomial rest = access->subscripts[0];
    if (const std::optional<int> counter = algebra_.counter(level))
      std::tie(factor, rest) = rest.divide(Polynomial::of({*counter}));
    const Interval step = algebra_.range(factor, *bindings);
    if (!step.is_point() || stride.value_or(step.least) != step.least) return false;
    stride = step.least;
    const Interval range = algebra_.range(rest, *bindings);
    rests = {std::min(rests.least, range.least), std::max(rests.most, range.most)};
  }
  return !stride || rests.most - rests.least < std::max(*stride, -*stride);
}

int Footprints::cut_axis() const {
  int best = -1;
  if (task_.has_phases()) return best;
  for (std::size_t d = 0; d < task_.axes.size(); ++d) {
    const Axis& axis = task_.axes[d];
    if (axis.period != 0 || trips_[d] < 2 ||
        (best >= 0 && task_.axes[static_cast<std::size_t>(best)].loop < axis.loop))
      continue;
    const auto is_apart = [&](const auto& entry) {
      return writes_apart(entry.second, call_.plan.node(axis.loop).level());
    };
    if (std::ranges::all_of(accesses, is_apart)) best = static_cast<int>(d);
  }
  return best;
}

}  // namespace kernwerk::loops
