// Puts a plan into words.

#include <algorithm>

#include "lang/print/printer.hpp"
#include "loops/plan/part.hpp"

namespace kernwerk::loops {
namespace {

/// The accesses that best show why the loop's iterations depend on each other; null if they do not.
const Dependence* clearest_dependence(const Part& part, std::size_t loop) {
  const Model& model = part.plan.model;
  const std::size_t level = model.nodes[loop].level();
  const Dependence* best = nullptr;
  int best_score = -1;
  for (const Dependence* pair : part.dependences) {
    const Access& a = model.accesses[pair->first];
    const Access& b = model.accesses[pair->second];
    if (pair->levels.size() <= level || a.scope->loops[level] != loop || !pair->levels[level].is_carried())
      continue;
    const int score = 4 * (a.update == Operation::none || a.update != b.update) +
                      2 * (pair->levels[level].periods[0] == 1) + (a.writes != b.writes);
    if (score > best_score) best = pair;
    best_score = std::max(best_score, score);
  }
  return best;
}

std::string conflict(const Part& part, std::size_t loop) {
  const Model& model = part.plan.model;
  const Dependence* best = clearest_dependence(part, loop);
  if (!best) return "";
  const Access* writer = &model.accesses[best->first];
  const Access* other = &model.accesses[best->second];
  if (!writer->writes) std::swap(writer, other);
  return fmt::format("one iteration writes {}, and another may {} the same place as {}{}",
                     describe(part.plan, *writer), other->reads ? "read" : "write",
                     describe(part.plan, *other),
                     best->is_guessed ? "; the subscripts are too intricate or too many to tell" : "");
}

/// Why the loop's iterations must run in order; empty if they need not.
std::string obstacle(const Part& part, std::size_t loop) {
  const Node& node = part.plan.node(loop);
  if (node.has_pragma("serial")) return "it is marked serial";
  if (node.exit) {
    return fmt::format("{} on line {}", is_swap(*node.exit) ? "it swaps buffers" : "it can be left early",
                       node.exit->where.line);
  }
  if (!node.counting)
    return "it does not step an integer by a constant to a bound that follows from parameters and outer "
           "loops";
  return node.is_open ? conflict(part, loop) : "it changes a variable of its own bounds";
}

std::string reduced(const Plan& plan, const std::vector<Reduction>& reductions) {
  constexpr std::array words{"",      "sum",     "product", "'and'",   "'or'",
                             "'xor'", "minimum", "maximum", "minimum", "maximum"};
  std::vector<std::string> parts;
  parts.reserve(reductions.size());
  for (const Reduction& reduction : reductions) {
    parts.push_back(fmt::format("the {} in {}", words[static_cast<std::size_t>(reduction.operation)],
                                describe(plan, plan.target(reduction))));
  }
  return lang::join(parts, " and ");
}

class Explainer {
 public:
  explicit Explainer(const Plan& plan) : plan_{plan} { visit(plan.steps); }

  std::string text() const {
    std::string all;
    for (std::size_t i = 0; i < plan_.model.nodes.size(); ++i) {
      const Node& node = plan_.node(i);
      if (!node.stmt->is_loop()) continue;
      std::string indent;
      for (std::size_t outer = node.parent; outer > 0; outer = plan_.node(outer).parent)
        indent += plan_.node(outer).stmt->is_loop() ? "  " : "";
      const std::string over = node.counting ? fmt::format(" over {}", node.counting->iterator->name) : "";
      const auto said = verdicts_.find(i);
      for (const std::string& verdict :
           said != verdicts_.end() ? said->second : std::vector<std::string>{"has no effect"}) {
        all += fmt::format("{}line {}, loop{}: {}\n", indent, node.stmt->where.line, over, verdict);
      }
    }
    return all;
  }

 private:
  void visit(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.kind == Step::Kind::launch) visit(*step.task);
      if (step.kind == Step::Kind::loop) {
        const std::string why = obstacle({plan_, step.pieces, plan_.node(step.node).level()}, step.node);
        verdicts_[step.node].push_back("on the host, around the launches, since " +
                                       (why.empty() ? "the loops inside it are longer" : why));
      }
      visit(step.body);
      visit(step.other);
    }
  }

  void visit(const Task& task) {
    const Part part{plan_, task.pieces, task.level};
    for (std::size_t loop = 0; loop < plan_.model.nodes.size(); ++loop) {
      if (!plan_.node(loop).stmt->is_loop() || plan_.node(loop).level() < task.level ||
          part.owners(loop).empty())
        continue;
      verdicts_[loop].push_back(fmt::format("{} [{}]", verdict(task, part, loop), task.name));
    }
  }

  std::string verdict(const Task& task, const Part& part, std::size_t loop) const {
    if (const auto axis = std::ranges::find(task.axes, loop, &Axis::loop); axis != task.axes.end()) {
      std::string text = fmt::format("work-items in dimension {}", axis - task.axes.begin());
      if (const std::optional<Number> chains = axis->period.constant(); chains != 0) {
        return fmt::format("{}independent chains, as {}, since {}", chains ? fmt::format("{} ", *chains) : "",
                           text, conflict(part, loop));
      }
      if (task.swept_loop) return text + " of each wavefront";
      if (axis->pivot) return text + ", launched before, at and after the iteration that others depend on";
      if (!task.reductions.empty()) text += ", with a reduction for " + reduced(plan_, task.reductions);
      return text + (plan_.node(loop).has_pragma("independent") ? ", independent as asserted" : "");
    }
    if (task.swept_loop == loop)
      return "swept in wavefronts, with one iteration for each work-item of a launch";
    const std::string serial = task.axes.empty() ? "serial on one work-item" : "serial in each work-item";
    if (const auto free = task.free_loops.find(loop);
        free != task.free_loops.end() && free->second.is_for_team) {
      const std::vector<Reduction>& reductions = free->second.reductions;
      return fmt::format("{}; on a GPU, shared by a group if {}{}", serial,
                         task.team_coalesces ? "it is long" : "work-items are few",
                         reductions.empty() ? "" : ", with a reduction for " + reduced(plan_, reductions));
    }
    const std::string why = obstacle(part, loop);
    return serial + (why.empty() ? ", though independent" : ", since " + why);
  }

  const Plan& plan_;
  std::map<std::size_t, std::vector<std::string>> verdicts_;
};

/// Outermost first.
std::vector<std::size_t> loops_around(const Plan& plan, std::size_t node) {
  std::vector<std::size_t> loops;
  for (; node > 0; node = plan.node(node).parent) {
    if (plan.node(node).stmt->is_loop()) loops.insert(loops.begin(), node);
  }
  return loops;
}

/// Whether a statement of a task without axes may run so: it is marked, or small beside the rest.
bool may_be_serial(const Part& part, std::size_t node, const std::vector<std::size_t>& loops) {
  const Plan& plan = part.plan;
  double trips = 1;
  for (const std::size_t loop : loops) {
    if (plan.node(loop).has_pragma("serial")) return true;
    if (plan.node(loop).level() < part.level || part.owners(loop).empty()) continue;
    trips *= plan.node(loop).counting ? plan.node(loop).trips : most_serial_trips + 1;
  }
  if (trips <= most_serial_trips) return true;
  const bool uses_buffers = std::ranges::any_of(plan.model.accesses, [&](const Access& access) {
    return access.variable->type->is_pointer() && plan.model.contains(loops[0], access.node);
  });
  return std::ranges::any_of(plan.tasks, [&](const Task* other) {
    const auto outweighs = [&](std::size_t piece) {
      return plan.model.contains(loops[0], piece) &&
             work_in(plan, {&piece, 1}) >= most_serial_trips * plan.node(node).weight;
    };
    return !other->axes.empty() && (!uses_buffers || std::ranges::any_of(other->pieces, outweighs));
  });
}

std::string refusal(const Part& part, const std::vector<std::size_t>& loops) {
  const Plan& plan = part.plan;
  std::string text;
  const Object* shared = nullptr;
  for (const std::size_t loop : loops) {
    if (plan.node(loop).level() < part.level || part.owners(loop).empty()) continue;
    const lang::Location where = plan.node(loop).stmt->where;
    const std::string why = obstacle(part, loop);
    if (why.empty()) continue;
    const Dependence* pair = plan.node(loop).is_open ? clearest_dependence(part, loop) : nullptr;
    if (pair) shared = plan.model.accesses[pair->first].variable;
    text += fmt::format("{}:{}:{}: error: cannot run this loop in parallel: {}\n", *where.file, where.line,
                        where.column, why);
  }
  if (text.empty()) {
    const lang::Location where = plan.node(loops.back()).stmt->where;
    text = fmt::format("{}:{}:{}: error: cannot run a loop in parallel inside a switch\n", *where.file,
                       where.line, where.column);
  }
  if (shared && shared->type->is_pointer() && !plan.model.scratch_sizes.contains(shared)) {
    text += "If the two are never one element, write '#pragma kernwerk independent' before the loop. ";
  } else if (shared) {
    text += fmt::format(
        "If each iteration could have its own '{}', declare it inside the loop, with a constant size. ",
        shared->name);
  }
  return text + "With '#pragma kernwerk serial' it runs on one work-item.";
}

}  // namespace

std::string describe(const Plan& plan, const Access& access) {
  const bool is_spelled = access.place && !access.place->text.empty();
  const lang::Location where = access.place ? access.place->where : plan.node(access.node).stmt->where;
  return fmt::format("'{}' (line {})", is_spelled ? access.place->text : access.variable->name, where.line);
}

std::string explain(const Plan& plan) { return Explainer{plan}.text(); }

std::string refusal(const Plan& plan) {
  for (const Task* task : plan.tasks) {
    if (!task->axes.empty() || task->is_test) continue;
    const Part part{plan, task->pieces, task->level};
    std::optional<std::size_t> heaviest;
    for (const std::size_t piece : task->pieces) {
      for (std::size_t node = piece; node < plan.node(piece).end; ++node) {
        if (!plan.node(node).children.empty() ||
            (heaviest && plan.node(node).weight <= plan.node(*heaviest).weight))
          continue;
        if (!may_be_serial(part, node, loops_around(plan, node))) heaviest = node;
      }
    }
    if (heaviest) return refusal(part, loops_around(plan, *heaviest));
  }
  return "";
}

}  // namespace kernwerk::loops
