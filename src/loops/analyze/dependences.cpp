#include "loops/analyze/dependences.hpp"

#include <algorithm>

#include "loops/analyze/rows.hpp"

namespace kernwerk::loops {
namespace {

constexpr std::size_t most_pairs = 20'000;

class Finder {
 public:
  explicit Finder(Model& model) : model_{model}, rows_{model, solver_} {}

  std::vector<Dependence> find() {
    std::map<const Object*, std::vector<std::size_t>> by_variable;
    std::vector<Dependence> pairs;
    for (std::size_t i = 0; i < model_.accesses.size(); ++i) {
      const Access& b = model_.accesses[i];
      if (!model_.variables.at(b.variable).is_written) continue;
      std::vector<std::size_t>& earlier = by_variable[b.variable];
      earlier.push_back(i);
      for (const std::size_t j : earlier) {
        const Access& a = model_.accesses[j];
        const auto common = static_cast<std::size_t>(
            std::ranges::mismatch(a.scope->loops, b.scope->loops).in1 - a.scope->loops.begin());
        if (!(a.writes || b.writes) || common <= model_.variables.at(b.variable).level || surely_differ(a, b))
          continue;
        if (pairs.size() == most_pairs) {
          lang::fail_at(b.place->where,
                        "the function has more than {} pairs of accesses that may depend on each other",
                        most_pairs);
        }
        pairs.push_back({j, i, std::vector<Dependence::Level>(common)});
      }
    }
    for (Dependence& pair : pairs) measure(pair);
    std::erase_if(pairs, [](const Dependence& pair) { return !pair.exists_at(0); });
    return pairs;
  }

 private:
  static bool surely_differ(const Access& a, const Access& b) {
    for (std::size_t i = 0; i < std::min(a.subscripts.size(), b.subscripts.size()); ++i) {
      if (a.subscripts[i].constant() && b.subscripts[i].constant() && a.subscripts[i] != b.subscripts[i])
        return true;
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

    // The set holds the distances in each common loop, and last a distance that a parameter gives.
    Constraints constraints{model_.algebra()};
    constraints.enter(*a.scope, 'a');
    constraints.enter(*b.scope, 'b');
    Polynomial offset;
    for (const auto& [x, y] : rows_.subscripts(a, b)) {
      constraints.require(fmt::format("0 = {} - {}", constraints.text(x, 'a'), constraints.text(y, 'b')));
      equate_products(constraints, x, common);
      if (const Polynomial gap = x - y; !gap.constant() && !model_.algebra().traits(gap).varies())
        offset = gap.content() < 0 ? y - x : gap;
    }
    std::vector<std::string> coordinates;
    for (std::size_t level = 0; level < common; ++level) {
      coordinates.push_back(constraints.counter(level, 'b') + " - " + constraints.counter(level, 'a'));
      if (level < own_levels) constraints.require(coordinates.back() + " = 0");
    }
    coordinates.push_back(constraints.text(offset, 'a'));
    summarize(without_asserted(constraints.points(solver_, coordinates), a, b, common), offset, dependence);
  }

  /// A product such as i * w is a free variable to isl, but has one value wherever i has.
  void equate_products(Constraints& constraints, const Polynomial& subscript, std::size_t common) const {
    for (const auto& term : subscript.terms) {
      const Polynomial product = Polynomial::of(term.first);
      const Traits traits = model_.algebra().traits(product);
      if (term.first.size() < 2 || !traits.is_known || traits.levels == 0 || traits.levels > common) continue;
      std::string cases =
          fmt::format("{} = {}", constraints.text(product, 'a'), constraints.text(product, 'b'));
      for (std::size_t level = 0; level < traits.levels; ++level) {
        cases +=
            fmt::format(" or {} != {}", constraints.counter(level, 'a'), constraints.counter(level, 'b'));
      }
      constraints.require(cases);
    }
  }

  /// The user's word covers only buffers, and does not turn a sum into a race.
  IntegerSet without_asserted(IntegerSet distances, const Access& a, const Access& b,
                              std::size_t common) const {
    if (!a.variable->type->is_pointer() || model_.scratch_sizes.contains(a.variable)) return distances;
    std::string outer_differs;
    for (std::size_t level = 0; level < common; ++level) {
      const auto stays = [&](const Polynomial& subscript) {
        return model_.algebra().traits(subscript).is_known && model_.algebra().stride(subscript, level) == 0;
      };
      const bool accumulates = a.update != Operation::none && a.subscripts == b.subscripts &&
                               std::ranges::all_of(a.subscripts, stays);
      if (model_.nodes[a.scope->loops[level]].has_pragma("independent") && !accumulates) {
        distances = distances.where(fmt::format("{}d{} = 0", outer_differs, level));
      }
      outer_differs += fmt::format("d{} != 0 or ", level);
    }
    return distances;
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
  Solver solver_;
  RowFinder rows_;
};

}  // namespace

bool Dependence::exists_at(std::size_t level) const {
  return meets_in_one_iteration || std::ranges::any_of(std::span{levels}.subspan(level), &Level::is_carried);
}

std::vector<Dependence> find_dependences(Model& model) { return Finder{model}.find(); }

Polynomial common_period(const Polynomial& a, const Polynomial& b) {
  if (a == 0 || a == b) return b;
  return b == 0 ? a : common_divisor(a.constant().value_or(1), b.constant().value_or(1));
}

}  // namespace kernwerk::loops
