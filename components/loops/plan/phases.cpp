#include "loops/plan/phases.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

constexpr Number steepest_slope = 32;

/// A condition on two iterations, each named by its side.
using PairCondition = std::function<std::string(Constraints& constraints, char earlier, char later)>;

/// Whether the loop at `level` can carry the dependence between two iterations that meet the condition.
bool carries_where(const Part& part, const Dependence& pair, std::size_t level, Solver& solver,
                   const PairCondition& condition) {
  const auto can_meet = [&](char earlier, char later) {
    Constraints constraints = meeting(part.plan.model, pair);
    for (std::size_t outer = 0; outer <= level; ++outer) {
      constraints.require(constraints.counter(outer, earlier) + (outer < level ? " = " : " < ") +
                          constraints.counter(outer, later));
    }
    constraints.require(condition(constraints, earlier, later));
    return !constraints.points(solver, {}).is_empty();
  };
  return (pair.levels[level].is_forward && can_meet('a', 'b')) ||
         (pair.levels[level].is_backward && can_meet('b', 'a'));
}

/// Outermost first. Empty unless they may all be reordered, and hold every dependence.
std::vector<Axis> outer_axes(const Part& part, std::size_t depth) {
  const auto is_inside = [&](const Dependence* pair) {
    return pair->levels.size() >= part.level + depth && !pair->is_guessed;
  };
  if (!std::ranges::all_of(part.dependences, is_inside)) return {};
  std::vector<Axis> axes;
  for (const std::size_t loop : part.common_loops()) {
    if (axes.size() == depth) break;
    if (part.plan.node(loop).has_pragma("serial")) return {};
    axes.push_back({loop});
  }
  return axes;
}

/// The counter at which `moving`, which steps by one with the loop at `level`, equals `fixed`.
std::optional<Polynomial> crossing(const Part& part, std::size_t level, const Polynomial& moving,
                                   const Polynomial& fixed) {
  const Algebra& algebra = part.plan.model.algebra();
  const auto is_known_to_host = [&](const Polynomial& value) {
    return algebra.traits(value).is_known && algebra.traits(value).levels <= part.level;
  };
  const auto [step, start] = moving.divide(Polynomial::of({algebra.counter(level).value_or(0)}));
  if ((step != 1 && step != -1) || !is_known_to_host(start) || !is_known_to_host(fixed)) return {};
  return (fixed - start) * step;
}

std::optional<Polynomial> find_pivot(const Part& part, std::size_t level) {
  for (const Dependence* pair : part.dependences) {
    if (!pair->levels[level].is_carried()) continue;
    for (const auto& [x, y] : pair->subscripts) {
      if (std::optional<Polynomial> pivot = crossing(part, level, x, y)) return pivot;
      if (std::optional<Polynomial> pivot = crossing(part, level, y, x)) return pivot;
    }
  }
  return {};
}

/// That the later iteration's launch does not follow the earlier one's. Launches go in the loops' own order.
std::string is_not_launched_later(const Part& part, const std::vector<Axis>& axes, Constraints& constraints,
                                  char earlier, char later) {
  std::string inner = "0 = 0";
  for (std::size_t d = axes.size(); d-- > 0;) {
    const std::optional<Polynomial>& pivot = axes[d].pivot;
    if (!pivot) continue;
    const std::string a = constraints.counter(part.level + d, earlier);
    const std::string b = constraints.counter(part.level + d, later);
    const std::string p = constraints.text(*pivot, earlier);
    const std::string same_side = fmt::format(
        "({0} < {2} and {1} < {2}) or ({0} = {2} and {1} = {2}) or ({0} > {2} and {1} > {2})", a, b, p);
    inner = fmt::format("({0} >= {2} and {1} < {2}) or ({0} > {2} and {1} <= {2}) or (({3}) and ({4}))", a, b,
                        p, same_side, inner);
  }
  return inner;
}

}  // namespace

std::optional<Task> cut_at_pivots(const Part& part, std::size_t depth, Solver& solver) {
  std::vector<Axis> axes = outer_axes(part, depth);
  for (std::size_t d = 0; d < axes.size(); ++d) axes[d].pivot = find_pivot(part, part.level + d);
  if (std::ranges::none_of(axes, [](const Axis& axis) { return axis.pivot.has_value(); })) return {};
  const PairCondition is_out_of_order = [&](Constraints& constraints, char earlier, char later) {
    return is_not_launched_later(part, axes, constraints, earlier, later);
  };
  for (const Dependence* pair : part.dependences) {
    for (std::size_t d = 0; d < depth; ++d) {
      if (carries_where(part, *pair, part.level + d, solver, is_out_of_order)) return {};
    }
  }
  std::ranges::reverse(axes);
  sort_by_scatter(part, axes);
  return Task{.pieces = part.pieces, .level = part.level, .axes = std::move(axes)};
}

std::optional<Task> sweep_in_wavefronts(const Part& part, std::size_t depth, Solver& solver) {
  std::vector<Axis> axes = outer_axes(part, depth);
  if (axes.size() < 2) return {};
  axes.back().slope = 1;
  const PairCondition is_out_of_order = [&](Constraints& constraints, char earlier, char later) {
    std::string gain = "0 >= 0";
    for (std::size_t d = 0; d < depth; ++d) {
      gain +=
          fmt::format(" + {0} * {1} - {0} * {2}", axes[d].slope, constraints.counter(part.level + d, later),
                      constraints.counter(part.level + d, earlier));
    }
    return gain;
  };
  // A loop's slope has no bearing on what the loops inside it carry, so those are settled first.
  for (std::size_t d = depth - 1; d-- > 0;) {
    for (const Dependence* pair : part.dependences) {
      const auto is_too_flat = [&] {
        return carries_where(part, *pair, part.level + d, solver, is_out_of_order);
      };
      if (!is_too_flat()) continue;
      const Number flat = std::exchange(axes[d].slope, steepest_slope);
      if (is_too_flat()) return {};
      axes[d].slope = flat + 1;
      while (is_too_flat()) {
        if (++axes[d].slope > steepest_slope) return {};
      }
    }
  }
  return Task{.pieces = part.pieces,
              .level = part.level,
              .axes = {axes.rbegin() + 1, axes.rend()},
              .swept_loop = axes.back().loop};
}

}  // namespace kernwerk::loops
