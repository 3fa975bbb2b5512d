#include "loops/analyze/dependences.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

constexpr std::size_t most_pairs = 20'000;

/// A product such as i * w is a free variable to isl, but has one value wherever i has.
void equate_products(const Algebra& algebra, Constraints& constraints, const Polynomial& subscript,
                     std::size_t common) {
  for (const auto& term : subscript.terms) {
    const Polynomial product = Polynomial::of(term.first);
    const Traits traits = algebra.traits(product);
    if (term.first.size() < 2 || !traits.is_known || traits.levels == 0 || traits.levels > common) continue;
    std::string cases =
        fmt::format("{} = {}", constraints.text(product, 'a'), constraints.text(product, 'b'));
    for (std::size_t level = 0; level < traits.levels; ++level)
      cases += fmt::format(" or {} != {}", constraints.counter(level, 'a'), constraints.counter(level, 'b'));
    constraints.require(cases);
  }
}

class Finder {
 public:
  Finder(Model& model, Solver& solver) : model_{model}, solver_{solver}, rows_{model, solver} {}

  std::vector<Dependence> find() {
    std::map<const Object*, std::vector<std::size_t>> by_variable;
    std::map<const Object*, std::vector<std::size_t>> writes_by_variable;
    std::vector<Dependence> pairs;
    for (std::size_t i = 0; i < model_.accesses.size(); ++i) {
      const Access& b = model_.accesses[i];
      if (!model_.variables.at(b.variable).is_written) continue;
      by_variable[b.variable].push_back(i);
      if (b.writes) writes_by_variable[b.variable].push_back(i);
      for (const std::size_t j : (b.writes ? by_variable : writes_by_variable)[b.variable]) {
        const Access& a = model_.accesses[j];
        const auto common = static_cast<std::size_t>(
            std::ranges::mismatch(a.scope->loops, b.scope->loops).in1 - a.scope->loops.begin());
        if (common <= model_.variables.at(b.variable).level || surely_differ(a, b)) continue;
        if (pairs.size() == most_pairs) {
          lang::fail_at(b.place->where,
                        "the function has more than {} pairs of accesses that may depend on each other",
                        most_pairs);
        }
        pairs.push_back({j, i, std::vector<Dependence::Level>(common)});
      }
    }
    // If the solver's time runs out, a guess does least harm where only outer loops are in common.
    std::multimap<std::size_t, Dependence*, std::greater<>> deepest_first;
    for (Dependence& pair : pairs) deepest_first.emplace(pair.levels.size(), &pair);
    for (const auto& [depth, pair] : deepest_first) measure(*pair);
    std::erase_if(pairs, [](const Dependence& pair) { return !pair.exists_at(0); });
    return pairs;
  }

 private:
  /// As do 2 and 3, or 4 * i and 2 * j + 1. That spares the solver the statements of an unrolled loop.
  static bool surely_differ(const Access& a, const Access& b) {
    for (std::size_t i = 0; i < std::min(a.subscripts.size(), b.subscripts.size()); ++i) {
      Number gap = 0;
      Number step = 0;
      for (const auto& [subscript, sign] :
           {std::pair{&a.subscripts[i], 1}, std::pair{&b.subscripts[i], -1}}) {
        for (const auto& [atoms, factor] : subscript->terms) {
          if (atoms.empty()) gap += sign * factor;
          if (!atoms.empty() && factor != step) step = common_divisor(step, factor);
        }
      }
      if (step == 0 ? gap != 0 : gap % step != 0) return true;
    }
    return false;
  }

  void measure(Dependence& dependence) {
    const Access& a = model_.accesses[dependence.first];
    const Access& b = model_.accesses[dependence.second];
    const std::size_t own_levels = model_.variables.at(a.variable).level;
    const std::size_t common = dependence.levels.size();
    if (a.subscripts.empty() && b.subscripts.empty()) {
      for (std::size_t level = 0; level < common; ++level) {
        dependence.levels[level] = {level >= own_levels, level >= own_levels};
        for (std::size_t inner = level; inner < common; ++inner)
          dependence.levels[level].periods.emplace_back(inner >= own_levels);
      }
      dependence.meets_in_one_iteration = true;
      return;
    }

    dependence.subscripts = rows_.subscripts(a, b);
    for (auto& [x, y] : dependence.subscripts) {
      if (const auto constant = x.terms.extract(Polynomial::Monomial{})) y = y - constant.mapped();
    }
    const std::vector<std::size_t> asserted = asserted_levels(a, b, common);
    const auto [entry, is_new] =
        measured_.try_emplace({a.scope, b.scope, own_levels, dependence.subscripts, asserted}, &dependence);
    if (!is_new) {
      dependence.levels = entry->second->levels;
      dependence.meets_in_one_iteration = entry->second->meets_in_one_iteration;
      dependence.is_guessed = entry->second->is_guessed;
      return;
    }

    // The set holds the distances in each common loop, and last a distance that a parameter gives.
    Constraints constraints = meeting(model_, dependence);
    Polynomial offset;
    for (const auto& [x, y] : dependence.subscripts) {
      if (const Polynomial gap = x - y; !gap.constant() && !model_.algebra().traits(gap).varies())
        offset = gap.content() < 0 ? y - x : gap;
    }
    std::vector<std::string> coordinates;
    for (std::size_t level = 0; level < common; ++level)
      coordinates.push_back(constraints.counter(level, 'b') + " - " + constraints.counter(level, 'a'));
    coordinates.push_back(constraints.text(offset, 'a'));
    IntegerSet distances = constraints.points(solver_, coordinates);
    for (const std::size_t level : asserted) {
      std::string cases = fmt::format("d{} = 0", level);
      for (std::size_t outer = 0; outer < level; ++outer) cases += fmt::format(" or d{} != 0", outer);
      distances = distances.where(cases);
    }
    summarize(distances, offset, dependence);
    dependence.is_guessed = solver_.has_given_up();
    // The user's word holds even if the solver has given up.
    for (const std::size_t level : asserted) {
      Dependence::Level& summary = dependence.levels[level];
      summary.is_forward = summary.is_backward = false;
      summary.periods[0] = 0;
    }
  }

  /// The loops marked `#pragma kernwerk independent`. The user's word covers only buffers, and does not turn
  /// a sum into a race.
  std::vector<std::size_t> asserted_levels(const Access& a, const Access& b, std::size_t common) const {
    if (!a.variable->type->is_pointer() || model_.scratch_sizes.contains(a.variable)) return {};
    std::vector<std::size_t> levels;
    for (std::size_t level = 0; level < common; ++level) {
      const auto stays = [&](const Polynomial& subscript) {
        return model_.algebra().traits(subscript).is_known && model_.algebra().stride(subscript, level) == 0;
      };
      const bool accumulates = a.update != Operation::none && a.subscripts == b.subscripts &&
                               std::ranges::all_of(a.subscripts, stays);
      if (model_.nodes[a.scope->loops[level]].has_pragma("independent") && !accumulates)
        levels.push_back(level);
    }
    return levels;
  }

  static void summarize(IntegerSet distances, const Polynomial& offset, Dependence& dependence) {
    const std::size_t common = dependence.levels.size();
    for (std::size_t level = 0; level < common; ++level) {
      Dependence::Level& summary = dependence.levels[level];
      summary.periods.resize(common - level);
      if (distances.is_empty()) continue;
      summary.is_forward = !distances.with_sign(level, 1).is_empty();
      summary.is_backward = !distances.with_sign(level, -1).is_empty();
      for (std::size_t inner = level + !summary.is_carried(); inner < common; ++inner) {
        Polynomial& period = summary.periods[inner - level] = constant_period(distances, inner);
        if (period != 1 || offset == 0) continue;
        if (distances.where(fmt::format("d{0} != 0 and d{0} != d{1} and d{0} != -d{1}", inner, common))
                .is_empty())
          period = offset;
      }
      distances = distances.with_sign(level, 0);
    }
    dependence.meets_in_one_iteration = !distances.is_empty();
  }

  /// The greatest common divisor of a coordinate's values: each value that it does not divide lowers it.
  static Number constant_period(const IntegerSet& distances, std::size_t level) {
    IntegerSet rest = distances.with_sign(level, 1);
    if (rest.is_empty()) rest = distances.with_sign(level, -1);
    Number period = 0;
    while (!rest.is_empty()) {
      period = common_divisor(period, rest.sample(level).value_or(1));
      if (period == 1) break;
      rest = distances.where(fmt::format("d{} mod {} >= 1", level, period));
    }
    return period;
  }

  Model& model_;
  Solver& solver_;
  RowFinder rows_;
  /// Many pairs ask the same question.
  std::map<std::tuple<const Scope*, const Scope*, std::size_t, SubscriptPairs, std::vector<std::size_t>>,
           const Dependence*>
      measured_;
};

}  // namespace

bool Dependence::exists_at(std::size_t level) const {
  return meets_in_one_iteration || std::ranges::any_of(std::span{levels}.subspan(level), &Level::is_carried);
}

std::vector<Dependence> find_dependences(Model& model, Solver& solver) {
  return Finder{model, solver}.find();
}

Constraints meeting(const Model& model, const Dependence& dependence) {
  const Access& a = model.accesses[dependence.first];
  Constraints constraints{model.algebra()};
  constraints.enter(*a.scope, 'a');
  constraints.enter(*model.accesses[dependence.second].scope, 'b');
  for (const auto& [x, y] : dependence.subscripts) {
    constraints.require(fmt::format("0 = {} - {}", constraints.text(x, 'a'), constraints.text(y, 'b')));
    equate_products(model.algebra(), constraints, x, dependence.levels.size());
  }
  // Each iteration of the loops around a declaration has a variable of its own.
  for (std::size_t level = 0; level < model.variables.at(a.variable).level; ++level)
    constraints.require(constraints.counter(level, 'a') + " = " + constraints.counter(level, 'b'));
  return constraints;
}

Polynomial common_period(const Polynomial& a, const Polynomial& b) {
  if (a == 0 || a == b) return b;
  return b == 0 ? a : common_divisor(a.constant().value_or(1), b.constant().value_or(1));
}

}  // namespace kernwerk::loops
