#include "loops/plan/part.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

/// Elements. Past it, each access costs a cache line of its own anyway.
constexpr double widest_stride = 8;

using Graph = std::vector<std::set<std::size_t>>;

/// Tarjan's algorithm. Each component comes after all that its vertices point to.
class ComponentFinder {
 public:
  explicit ComponentFinder(const Graph& graph) : graph_{graph}, lowest_(graph.size()) {
    for (std::size_t vertex = 0; vertex < graph.size(); ++vertex) visit(vertex);
  }

  std::vector<std::vector<std::size_t>> components;

 private:
  void visit(std::size_t vertex) {
    if (lowest_[vertex] != 0) return;
    stack_.push_back(vertex);
    const std::size_t depth = lowest_[vertex] = stack_.size();
    for (const std::size_t next : graph_[vertex]) {
      visit(next);
      lowest_[vertex] = std::min(lowest_[vertex], lowest_[next]);
    }
    if (lowest_[vertex] < depth) return;
    components.emplace_back(stack_.begin() + static_cast<std::ptrdiff_t>(depth - 1), stack_.end());
    for (const std::size_t member : components.back()) lowest_[member] = SIZE_MAX;
    stack_.resize(depth - 1);
  }

  const Graph& graph_;
  std::vector<std::size_t> lowest_;
  std::vector<std::size_t> stack_;
};

}  // namespace

Part::Part(const Plan& plan, Pieces pieces, std::size_t level)
    : plan{plan}, pieces{std::move(pieces)}, level{level} {
  std::vector<char> is_owned(plan.model.accesses.size());
  for (std::size_t i = 0; i < is_owned.size(); ++i) {
    if (owners(plan.model.accesses[i].node).empty()) continue;
    is_owned[i] = 1;
    accesses.push_back(i);
  }
  for (const Dependence& pair : plan.dependences) {
    if (is_owned[pair.first] && is_owned[pair.second] && pair.levels.size() > level && pair.exists_at(level))
      dependences.push_back(&pair);
  }
}

std::span<const std::size_t> Part::owners(std::size_t node) const {
  const auto next = std::ranges::upper_bound(pieces, node);
  if (next != pieces.begin() && plan.model.contains(next[-1], node)) return {next - 1, next};
  const Node& control = plan.node(node);
  if (control.is_work) return {};
  return {next, std::lower_bound(next, pieces.end(),
                                 control.is_open ? control.end : plan.node(control.parent).end)};
}

Part Part::inside(std::size_t loop) const {
  const std::span<const std::size_t> inner = owners(loop);
  return {plan, {inner.begin(), inner.end()}, plan.node(loop).level()};
}

std::vector<std::size_t> Part::common_loops() const {
  const std::vector<std::size_t>& first = plan.node(pieces.front()).scope->loops;
  const auto end = std::ranges::mismatch(first, plan.node(pieces.back()).scope->loops).in1;
  return {first.begin() + static_cast<std::ptrdiff_t>(level), end};
}

/// Whether the access names one place throughout the outermost common loop, in words that hold outside it.
bool Part::is_fixed(const Access& access) const {
  const std::size_t loop = plan.node(pieces.front()).scope->loops[level];
  bool fixed = std::ranges::all_of(access.subscripts, [&](const Polynomial& subscript) {
    const Traits traits = plan.model.algebra().traits(subscript);
    return traits.is_known && traits.levels <= level;
  });
  for_each_expression(*access.place, [&](const Expr& expr) {
    fixed &= !expr.object || !plan.model.contains(loop, plan.model.variables.at(expr.object).node);
    fixed &= !expr.type->is_record() || !expr.type->record->is_union;
  });
  return fixed;
}

std::vector<Reduction> Part::reductions() const {
  std::vector<Reduction> found;
  for (const std::size_t index : accesses) {
    const Access& access = plan.model.accesses[index];
    if (access.update == Operation::none || !is_fixed(access)) continue;
    auto same = std::ranges::find_if(found, [&](const Reduction& reduction) {
      const Access& target = plan.target(reduction);
      return target.variable == access.variable && target.subscripts == access.subscripts &&
             target.update == access.update;
    });
    if (same == found.end()) same = found.insert(same, {access.update});
    same->accesses.push_back(index);
  }
  // Nothing else may look at the place meanwhile.
  std::erase_if(found, [&](const Reduction& reduction) {
    return std::ranges::any_of(dependences, [&](const Dependence* pair) {
      return std::ranges::binary_search(reduction.accesses, pair->first) !=
             std::ranges::binary_search(reduction.accesses, pair->second);
    });
  });
  return found;
}

Polynomial Part::period(std::size_t loop, const std::vector<Reduction>& reductions) const {
  if (plan.node(loop).has_pragma("serial")) return 1;
  const std::size_t depth = plan.node(loop).level() - level;
  Polynomial common;
  for (const Dependence* pair : dependences) {
    const std::vector<Polynomial>& periods = pair->levels[level].periods;
    if (!is_in(reductions, pair->first))
      common = common_period(common, depth < periods.size() ? periods[depth] : 1);
  }
  return common;
}

std::vector<Pieces> Part::components() const {
  Graph waits_for(pieces.size());
  const auto order = [&](std::size_t earlier, std::size_t later) {
    for (const std::size_t& a : owners(plan.model.accesses[earlier].node)) {
      for (const std::size_t& b : owners(plan.model.accesses[later].node)) {
        waits_for[static_cast<std::size_t>(&b - pieces.data())].insert(
            static_cast<std::size_t>(&a - pieces.data()));
      }
    }
  };
  for (const Dependence* pair : dependences) {
    const std::span inner = std::span{pair->levels}.subspan(level);
    if (pair->meets_in_one_iteration || std::ranges::any_of(inner, &Dependence::Level::is_forward))
      order(pair->first, pair->second);
    if (std::ranges::any_of(inner, &Dependence::Level::is_backward)) order(pair->second, pair->first);
  }
  // An iteration's own variables do not outlive it.
  std::map<const Object*, std::size_t> first_access;
  for (const std::size_t index : accesses) {
    const Object* object = plan.model.accesses[index].variable;
    const Variable& variable = plan.model.variables.at(object);
    if (variable.role != Variable::Role::local || variable.level <= level) continue;
    const std::size_t first = first_access.try_emplace(object, index).first->second;
    order(first, index);
    order(index, first);
  }
  std::vector<Pieces> found = ComponentFinder{waits_for}.components;
  for (Pieces& component : found) {
    for (std::size_t& vertex : component) vertex = pieces[vertex];
    std::ranges::sort(component);
  }
  return found;
}

double Part::scatter(std::size_t loop, std::size_t within) const {
  double total = 0;
  for (const std::size_t index : accesses) {
    const Access& access = plan.model.accesses[index];
    if (!access.variable->type->is_pointer() || !plan.model.contains(within, access.node)) continue;
    const double stride = plan.model.algebra().stride(access.subscripts[0], plan.node(loop).level());
    total += std::min(stride, widest_stride) * plan.node(access.node).weight * (access.writes ? 2 : 1);
  }
  return total;
}

double work_in(const Plan& plan, std::span<const std::size_t> pieces) {
  double total = 0;
  for (const std::size_t piece : pieces) {
    for (std::size_t i = piece; i < plan.node(piece).end; ++i)
      total += plan.node(i).children.empty() ? plan.node(i).weight : 0;
  }
  return total;
}

bool is_in(const std::vector<Reduction>& reductions, std::size_t access) {
  return std::ranges::any_of(
      reductions, [&](const Reduction& one) { return std::ranges::binary_search(one.accesses, access); });
}

}  // namespace kernwerk::loops
