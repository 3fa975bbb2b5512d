#include "loops/run/limits.hpp"

#include <algorithm>

#include "loops/analyze/integer_set.hpp"

namespace kernwerk::loops {
namespace {

class RangeFinder {
 public:
  RangeFinder(const Model& model, const std::vector<Number>& values)
      : algebra_{model.algebra()}, given_{values} {}

  /// Empty if the scope is never entered. Unless the range lies within `enough`, it is as tight as can be
  /// told.
  std::optional<Interval> find(const Polynomial& value, const Scope& scope, const Interval& enough) {
    Bindings bindings = given_;
    if (!algebra_.enter(scope, bindings)) return {};
    const Interval rough = algebra_.range(value, bindings);
    if (enough.contains(rough)) return rough;
    if (!solver_) solver_ = std::make_unique<Solver>();
    Constraints constraints{algebra_, &given_};
    constraints.enter(scope, 'a');
    const IntegerSet points = constraints.points(*solver_, {constraints.text(value, 'a')});
    if (points.is_empty()) return {};
    const Interval exact = points.range();
    if (solver_->has_given_up()) return rough;
    return Interval{std::max(rough.least, exact.least), std::min(rough.most, exact.most)};
  }

  /// Whether the last range that did not lie within `enough` may be too wide.
  bool has_given_up() const { return solver_ && solver_->has_given_up(); }

 private:
  const Algebra& algebra_;
  Bindings given_;
  std::unique_ptr<Solver> solver_;
};

/// The buffers that swaps can put in this one's place, and itself.
std::set<const Object*> swap_partners(const Model& model, const Object& buffer) {
  std::set<const Object*> partners{&buffer};
  for (std::size_t known = 0; std::exchange(known, partners.size()) != partners.size();) {
    for (const Node& node : model.nodes) {
      const std::vector<Object*>& pair = node.stmt->objects;
      if (is_swap(*node.stmt) && (partners.contains(pair[0]) || partners.contains(pair[1])))
        partners.insert(pair.begin(), pair.end());
    }
  }
  return partners;
}

/// The length and name of the shortest array that a bound may have to fit.
std::pair<std::size_t, std::string_view> array_of(const Model& model, const Bound& bound,
                                                  const Sizes& sizes) {
  const Object& variable = *model.accesses[bound.access].variable;
  if (bound.length) return {*bound.length, variable.name};
  if (model.scratch_sizes.contains(&variable))
    return {scratch_elements(model, variable, sizes.values), variable.name};
  const std::set<const Object*> partners = swap_partners(model, variable);
  std::pair<std::size_t, std::string_view> shortest{SIZE_MAX, ""};
  for (std::size_t i = 0; i < sizes.elements.size(); ++i) {
    const Object* parameter = model.routine.parameters[i];
    if (partners.contains(parameter)) shortest = std::min(shortest, {sizes.elements[i], parameter->name});
  }
  return shortest;
}

}  // namespace

std::vector<Breach> broken_assumptions(const Model& model, const std::vector<Number>& values,
                                       std::size_t most) {
  std::vector<Breach> breaches;
  RangeFinder ranges{model, values};
  const Bindings given{values};
  for (const Assumption& assumption : model.integers.assumptions) {
    const Interval allowed{model.algebra().range(assumption.least, given).most,
                           model.algebra().range(assumption.most, given).least};
    const std::optional<Interval> found = ranges.find(assumption.value, *assumption.scope, allowed);
    if (found && !allowed.contains(*found)) breaches.push_back({&assumption, !ranges.has_given_up()});
    if (breaches.size() == most) break;
  }
  return breaches;
}

std::optional<Interval> reach_of(const Model& model, const Object& buffer,
                                 const std::vector<Number>& values) {
  RangeFinder ranges{model, values};
  const std::set<const Object*> partners = swap_partners(model, buffer);
  std::optional<Interval> all;
  for (const Access& access : model.accesses) {
    if (!partners.contains(access.variable)) continue;
    const std::optional<Interval> one =
        ranges.find(access.subscripts[0], *access.scope, all.value_or(Interval{0, 0}));
    if (one) all = all ? Interval{std::min(all->least, one->least), std::max(all->most, one->most)} : one;
  }
  return all;
}

std::set<std::size_t> check_bounds(const Model& model, const Sizes& sizes) {
  RangeFinder ranges{model, sizes.values};
  std::set<std::size_t> unproved;
  for (const Bound& bound : model.bounds) {
    const Access& access = model.accesses[bound.access];
    const auto [length, name] = array_of(model, bound, sizes);
    const Interval inside{0, Number{length} - 1};
    const std::optional<Interval> found = ranges.find(bound.subscript, *access.scope, inside);
    if (!found || inside.contains(*found)) continue;
    const Number worst = found->least < 0 ? found->least : found->most;
    const bool is_known = model.algebra().traits(bound.subscript).is_known && worst > -Interval::endless &&
                          worst < Interval::endless;
    if (is_known && access.scope->is_certain && !ranges.has_given_up()) {
      fail(ErrorKind::invalid_argument, "{}: '{}' (line {}) would reach element {} of '{}', which has {}",
           model.routine.signature.name, access.place->text, access.place->where.line, worst, name, length);
    }
    unproved.insert(bound.access);
  }
  return unproved;
}

std::size_t scratch_elements(const Model& model, const Object& scratch, const std::vector<Number>& values) {
  const Number count = model.algebra().range(model.scratch_sizes.at(&scratch), {values}).most;
  if (count > Number{1} << 48)
    fail(ErrorKind::out_of_memory, "{}: the array '{}' is too large", model.routine.signature.name,
         scratch.name);
  return static_cast<std::size_t>(std::max<Number>(count, 0));
}

}  // namespace kernwerk::loops
