// Decides which of a kernel's loops become work-items, and which a group or a vector could share.

#include <algorithm>

#include "loops/plan/part.hpp"

namespace kernwerk::loops {
namespace {

/// A shorter loop is best left whole to the compiler.
constexpr double fewest_shared_trips = 32;

class InnerLoops {
 public:
  InnerLoops(const Part& part, Task& task) : plan_{part.plan}, part_{part}, task_{task} {
    for (const Axis& axis : task.axes) innermost_axis_ = std::max(innermost_axis_, axis.loop);
    innermost_axis_ = task.swept_loop.value_or(innermost_axis_);
  }

  void survey() {
    const std::size_t outermost = part_.common_loops()[0];
    for (std::size_t loop = outermost; loop < plan_.node(outermost).end; ++loop) {
      if (loop >= innermost_axis_ && is_around_pieces(loop)) add_if_free(loop);
    }
    const bool has_chains =
        std::ranges::any_of(task_.axes, [](const Axis& axis) { return axis.period != 0; });
    if (!has_chains && task_.reductions.empty()) form_team();
  }

 private:
  bool is_around_pieces(std::size_t node) const {
    const std::span<const std::size_t> inside = part_.owners(node);
    return plan_.node(node).counting && plan_.node(node).is_open && !inside.empty() && inside[0] > node;
  }

  bool is_own_and_outside(const Object* variable, std::size_t node) const {
    return task_.own.contains(variable) &&
           !plan_.model.contains(node, plan_.model.variables.at(variable).node);
  }

  void add_if_free(std::size_t loop) {
    const Part inside = part_.inside(loop);
    FreeLoop found{inside.reductions()};
    if (plan_.node(loop).trips < fewest_shared_trips || inside.period(loop, found.reductions) != 0) return;
    found.is_contiguous = true;
    found.only_sums =
        !plan_.node(loop + 1).has_loop &&
        std::ranges::any_of(found.reductions, [&](const Reduction& reduction) {
          return reduction.operation == Operation::add && plan_.target(reduction).place->type->has_floats();
        });
    for (const std::size_t index : inside.accesses) {
      const Access& access = plan_.model.accesses[index];
      if (!plan_.model.contains(loop, access.node)) continue;
      const bool is_buffer = access.variable->type->is_pointer();
      found.is_contiguous &=
          !is_buffer || plan_.model.algebra().stride(access.subscripts[0], inside.level) <= 4;
      if (!access.writes || is_in(found.reductions, index)) continue;
      if (is_own_and_outside(access.variable, loop)) return;  // Each of a team has a copy.
      found.is_repeatable &= task_.own.contains(access.variable);
    }
    found.only_sums &= found.is_repeatable;
    task_.free_loops[loop] = std::move(found);
  }

  /// A piece outside the team's loops is done by all, if it changes their own variables, or else by one.
  bool suits_team(std::size_t piece) const {
    bool changes_own = false;
    bool changes_memory = false;
    for (const std::size_t index : task_.accesses) {
      const Access& access = plan_.model.accesses[index];
      if (!access.writes || !plan_.model.contains(piece, access.node)) continue;
      changes_memory |= !task_.own.contains(access.variable);
      changes_own |= is_own_and_outside(access.variable, piece) || (!access.place && access.node == piece);
    }
    return !plan_.node(piece).escapes && !(changes_own && changes_memory);
  }

  void form_team() {
    std::vector<std::size_t> chosen;
    for (const auto& entry : task_.free_loops) {
      const std::size_t loop = entry.first;
      const auto is_closer = [&](const auto& other) {
        return plan_.model.contains(loop, other.first) &&
               part_.scatter(other.first, other.first) < part_.scatter(loop, other.first);
      };
      const bool is_taken =
          loop == innermost_axis_ || (!chosen.empty() && plan_.model.contains(chosen.back(), loop));
      if (!is_taken && std::ranges::none_of(task_.free_loops, is_closer)) chosen.push_back(loop);
    }
    double shared_work = 0;
    double gain = 0;
    for (const std::size_t loop : chosen) {
      shared_work += work_in(plan_, part_.owners(loop));
      gain += part_.scatter(task_.axes[0].loop, loop) - part_.scatter(loop, loop);
    }
    for (const std::size_t piece : task_.pieces) {
      const auto holds_it = [&](std::size_t loop) { return plan_.model.contains(loop, piece); };
      if (std::ranges::none_of(chosen, holds_it) && !suits_team(piece)) return;
    }
    if (shared_work < 0.8 * work_in(plan_, task_.pieces)) return;
    for (const std::size_t loop : chosen) task_.free_loops[loop].is_for_team = true;
    task_.team_coalesces = gain > 0;
    task_.team_talks = std::ranges::any_of(part_.dependences, [&](const Dependence* pair) {
      const bool is_lone_store =
          pair->first == pair->second && std::ranges::none_of(pair->levels, &Dependence::Level::is_carried);
      return !is_lone_store && !task_.own.contains(plan_.model.accesses[pair->first].variable);
    });
  }

  const Plan& plan_;
  const Part& part_;
  Task& task_;
  std::size_t innermost_axis_ = 0;
};

}  // namespace

bool Task::has_team() const {
  return std::ranges::any_of(free_loops, [](const auto& entry) { return entry.second.is_for_team; });
}

bool Task::has_phases() const {
  return swept_loop || std::ranges::any_of(axes, [](const Axis& axis) { return axis.pivot.has_value(); });
}

void sort_by_scatter(const Part& part, std::vector<Axis>& axes) {
  std::map<std::size_t, double> scatters;
  for (const Axis& axis : axes) scatters[axis.loop] = part.scatter(axis.loop, axes[0].loop);
  std::ranges::stable_sort(axes, {}, [&](const Axis& axis) { return scatters[axis.loop]; });
}

std::vector<Axis> choose_axes(const Part& part, const std::vector<Reduction>& reductions) {
  std::vector<Axis> axes;
  for (const std::size_t loop : part.common_loops()) {
    Polynomial period = part.period(loop, reductions);
    if (part.plan.node(loop).trips == 1 || period == 1 || (period != 0 && !reductions.empty())) continue;
    axes.insert(axes.begin(), {loop, std::move(period)});
  }
  sort_by_scatter(part, axes);
  while (axes.size() > 3) {
    axes.erase(std::ranges::min_element(axes.begin() + 1, axes.end(), {},
                                        [&](const Axis& axis) { return part.plan.node(axis.loop).trips; }));
  }
  return axes;
}

void complete_task(const Plan& plan, Task& task) {
  const Part part{plan, task.pieces, task.level};
  task.accesses = part.accesses;
  if (task.is_test) {
    std::erase_if(task.accesses, [&](std::size_t index) {
      const Access& access = plan.model.accesses[index];
      return access.node != task.pieces[0] && plan.model.variables.at(access.variable).is_written;
    });
    return;
  }
  for (const std::size_t index : task.accesses) {
    const Access& access = plan.model.accesses[index];
    if (!access.place && access.variable != plan.model.routine.result) task.own.insert(access.variable);
  }
  for (const Access& access : plan.model.accesses) {
    if (part.owners(access.node).empty()) task.own.erase(access.variable);
  }
  if (!task.axes.empty()) InnerLoops{part, task}.survey();
}

}  // namespace kernwerk::loops
