// Cuts a routine into kernels. A loop is split where its statements allow, each share becomes a kernel or a
// loop of the host, whichever a rough guess finds faster, and neighbours are joined again where that gains.

#include <algorithm>
#include <cmath>

#include "loops/plan/phases.hpp"

namespace kernwerk::loops {
namespace {

/// Times are counted in statements of one work-item.
constexpr double launch_time = 30;
constexpr double work_items_at_once = 1e5;
/// A launch for each iteration is no way to add the three coordinates of a point.
constexpr double fewest_for_host_loop = 5;
constexpr double guessed_chains = 100;
/// With more shares of one loop, it takes too long to try each with its neighbour.
constexpr std::size_t most_tried_singly = 32;
/// Counted in looks at an access or a dependence: about a second's work.
constexpr std::size_t most_effort = 30'000'000;

struct Draft {
  std::vector<Step> steps;
  double time = 0;
  bool is_parallel = false;
  double most_work_items = 1;

  /// Counts the other's cost, and hands over its steps.
  std::vector<Step> absorb(Draft other) {
    time += other.time;
    is_parallel |= other.is_parallel;
    most_work_items = std::max(most_work_items, other.most_work_items);
    return std::move(other.steps);
  }
  void append(Draft other) {
    for (Step& step : absorb(std::move(other))) steps.push_back(std::move(step));
  }
};

class Scheduler {
 public:
  Scheduler(const Plan& plan, Solver& solver) : plan_{plan}, solver_{solver} {}

  Draft contents(std::size_t node) {
    Pieces pieces;
    for (const std::size_t child : plan_.node(node).children) collect(child, pieces);
    return sequence(pieces, plan_.node(node).level());
  }

 private:
  void collect(std::size_t node, Pieces& pieces) const {
    if (plan_.node(node).is_work) return pieces.push_back(node);
    for (const std::size_t child : plan_.node(node).children) collect(child, pieces);
  }

  Draft statement(std::size_t node) {
    Pieces pieces;
    collect(node, pieces);
    return sequence(pieces, plan_.node(node).level());
  }

  Draft sequence(const Pieces& pieces, std::size_t level) {
    Draft all;
    Pieces serial;
    const auto append = [&](Draft next) {
      const auto does_something = [&](std::size_t piece) {
        const Stmt& stmt = *plan_.node(piece).stmt;
        return stmt.kind != StmtKind::declaration || stmt.objects[0]->initializer;
      };
      if (std::ranges::any_of(serial, does_something)) all.append(kernel({.pieces = serial, .level = level}));
      serial.clear();
      all.append(std::move(next));
    };
    for (auto next = pieces.begin(); next != pieces.end();) {
      const auto first = next++;
      if (plan_.node(*first).level() > level) {
        next = std::lower_bound(first, pieces.end(), plan_.node(plan_.node(*first).scope->loops[level]).end);
        append(distribute(part_of({first, next}, level).components(), level));
      } else if (std::optional<Draft> hosted = on_host(*first)) {
        append(std::move(*hosted));
      } else {
        serial.push_back(*first);
      }
    }
    append({});
    return all;
  }

  /// Takes apart control that kernels cannot repeat, if that is needed or gains.
  std::optional<Draft> on_host(std::size_t index) {
    const Node& node = plan_.node(index);
    bool swaps = false;
    for (std::size_t i = index; i < node.end; ++i) swaps |= is_swap(*plan_.node(i).stmt);
    const bool is_decided =
        node.stmt->kind == StmtKind::if_ && plan_.model.algebra().traits(node.test).is_known;
    const bool is_needed = swaps || (is_decided && node.escapes);
    if (node.stmt->kind == StmtKind::switch_) {
      if (swaps) lang::fail_at(node.stmt->where, "buffers cannot be swapped inside a switch");
      return {};
    }
    if (!is_needed && !node.has_loop) return {};
    Draft draft = node.stmt->kind == StmtKind::block ? contents(index) : control(index, is_decided);
    if (!is_needed && draft.most_work_items < (node.stmt->is_loop() ? fewest_for_host_loop : 2)) return {};
    return draft;
  }

  Draft control(std::size_t index, bool is_decided) {
    const Node& node = plan_.node(index);
    const Stmt& stmt = *node.stmt;
    if (is_swap(stmt)) return {{{Step::Kind::swap, index}}};
    Draft draft;
    Step step{stmt.is_loop() ? Step::Kind::loop : Step::Kind::branch, index, nullptr, {index}};
    std::span children{node.children};
    if (stmt.setup && !node.counting) {
      draft = statement(children[0]);
      children = children.subspan(1);
    }
    step.body = draft.absorb(statement(children[0]));
    if (children.size() > 1) step.other = draft.absorb(statement(children[1]));
    if (stmt.value && !node.counting && !is_decided) {
      step.task = std::make_shared<Task>(Task{.pieces = {index}, .level = node.level(), .is_test = true});
    }
    draft.steps.push_back(std::move(step));
    return draft;
  }

  void spend(std::size_t effort, const Pieces& pieces) {
    effort_ += effort;
    if (effort_ > most_effort) {
      lang::fail_at(plan_.node(pieces[0]).stmt->where,
                    "the function has too many loops and statements to plan; split it into several");
    }
  }

  Part part_of(const Pieces& pieces, std::size_t level) {
    spend(plan_.model.accesses.size() + plan_.dependences.size(), pieces);
    return {plan_, pieces, level};
  }

  Draft distribute(std::span<const Pieces> components, std::size_t level) {
    Draft all;
    Pieces joined;
    if (components.size() > most_tried_singly) {
      for (const Pieces& component : components)
        joined.insert(joined.end(), component.begin(), component.end());
      std::ranges::sort(joined);
      const Draft& whole = nest(joined, level);
      if (whole.is_parallel && whole.steps[0].kind == Step::Kind::launch) return whole;
      all = distribute(components.first(components.size() / 2), level);
      all.append(distribute(components.subspan(components.size() / 2), level));
      return all;
    }
    for (const Pieces& component : components) {
      Pieces both;
      std::ranges::merge(joined, component, std::back_inserter(both));
      if (!joined.empty() && !gains(nest(both, level), nest(joined, level), nest(component, level))) {
        all.append(nest(joined, level));
        both = component;
      }
      joined = std::move(both);
    }
    all.append(nest(joined, level));
    return all;
  }

  static bool gains(const Draft& both, const Draft& first, const Draft& second) {
    return both.time <= (first.time + second.time) * (1 + 1e-9) &&
           both.is_parallel >= (first.is_parallel || second.is_parallel);
  }

  /// The best way to run pieces that stay in one loop.
  const Draft& nest(const Pieces& pieces, std::size_t level) {
    const auto [entry, is_new] = nests_.try_emplace({pieces, level});
    Draft& best = entry->second;
    if (!is_new) return best;
    const auto consider = [&](Draft other) {
      if (other.is_parallel && (!best.is_parallel || other.time < best.time)) best = std::move(other);
    };
    const Part part = part_of(pieces, level);
    best = kernel({.pieces = pieces, .level = level, .axes = choose_axes(part, {})});
    if (const std::vector<Reduction> reductions = part.reductions(); !reductions.empty()) {
      spend(reductions.size() * part.dependences.size(), pieces);
      consider(kernel({.pieces = pieces,
                       .level = level,
                       .axes = choose_axes(part, reductions),
                       .reductions = reductions}));
    }
    const std::size_t loop = part.common_loops()[0];
    if (!best.is_parallel || best.time > launch_time * plan_.node(loop + 1).weight) {
      Draft hosted;
      std::vector<Step> body = hosted.absorb(sequence(pieces, level + 1));
      hosted.steps.push_back({Step::Kind::loop, loop, nullptr, pieces, std::move(body)});
      if (hosted.most_work_items >= fewest_for_host_loop) consider(std::move(hosted));
    }
    if (!best.is_parallel || best.steps[0].kind == Step::Kind::loop) {
      for (Draft& phased : in_phases(part, best.is_parallel ? best.time : INFINITY))
        consider(std::move(phased));
    }
    return best;
  }

  /// The ways to run a nest by pivots or wavefronts. The solver is spared those that cannot beat `time`.
  std::vector<Draft> in_phases(const Part& part, double time) const {
    std::vector<Draft> drafts;
    const auto add = [&](std::optional<Task> task) {
      if (!task) return;
      Draft draft = kernel(std::move(*task));
      if (draft.most_work_items >= fewest_for_host_loop) drafts.push_back(std::move(draft));
    };
    const std::vector<std::size_t> loops = part.common_loops();
    const double one_phase = launch_time * plan_.node(loops[0]).weight;
    double iterations = 1;
    for (std::size_t depth = 1; depth <= std::min<std::size_t>(loops.size(), 4); ++depth) {
      const double trips = plan_.node(loops[depth - 1]).trips;
      iterations *= trips;
      if (iterations <= most_serial_trips) continue;
      if (depth <= 3 && 3 * one_phase < time) add(cut_at_pivots(part, depth, solver_));
      if (trips * one_phase < time) add(sweep_in_wavefronts(part, depth, solver_));
    }
    return drafts;
  }

  Draft kernel(Task task) const {
    double work_items = task.swept_loop ? plan_.node(*task.swept_loop).trips : 1;
    double phases = work_items;
    for (const Axis& axis : task.axes) {
      const double chains =
          axis.period.constant() ? static_cast<double>(axis.period.constant().value_or(0)) : guessed_chains;
      work_items *= chains > 0 ? std::min(chains, plan_.node(axis.loop).trips) : plan_.node(axis.loop).trips;
      phases = axis.pivot ? 3 * phases
                          : phases + static_cast<double>(axis.slope) * (plan_.node(axis.loop).trips - 1);
    }
    if (task.swept_loop) work_items /= phases;
    const Node& first = plan_.node(task.pieces[0]);
    const double launches =
        (first.level() > task.level ? plan_.node(first.scope->loops[task.level]) : first).weight *
        (task.reductions.empty() ? phases : 2);
    Draft draft{
        {},
        launches * launch_time + work_in(plan_, task.pieces) / std::min(work_items, work_items_at_once),
        !task.axes.empty(),
        work_items};
    draft.steps.push_back({.task = std::make_shared<Task>(std::move(task))});
    return draft;
  }

  const Plan& plan_;
  Solver& solver_;
  std::size_t effort_ = 0;
  std::map<std::pair<Pieces, std::size_t>, Draft> nests_;
};

void complete_tasks(Plan& plan, const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.task) {
      plan.tasks.push_back(step.task.get());
      step.task->name = fmt::format("{}_{}", plan.model.routine.signature.name, plan.tasks.size());
      while (plan.model.routine.unit.names.contains(step.task->name)) step.task->name += 'k';
      complete_task(plan, *step.task);
    }
    complete_tasks(plan, step.body);
    complete_tasks(plan, step.other);
  }
}

}  // namespace

Plan::Plan(const Routine& routine, const Premises& premises) : model{routine, premises} {
  Solver solver;
  dependences = find_dependences(model, solver);
  steps = Scheduler{*this, solver}.contents(0).steps;
  complete_tasks(*this, steps);
}

}  // namespace kernwerk::loops
