#include "loops/analyze/algebra.hpp"

#include <algorithm>
#include <cmath>

namespace kernwerk::loops {
namespace {

using Kind = Atom::Kind;

Number magnitude(const Interval& range) { return std::max(-range.least, range.most); }

Interval product(const Interval& a, const Interval& b) {
  // Every launch comes here, and 128-bit division is slow.
  const Number larger = std::max(magnitude(a), magnitude(b));
  const Number smaller = std::min(magnitude(a), magnitude(b));
  if (larger >= Number{1} << 50 && smaller > (Interval::endless - 1) / larger) return {};
  const auto [least, most] =
      std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return {least, most};
}

Interval sum(const Interval& a, const Interval& b) {
  if (magnitude(a) + magnitude(b) >= Interval::endless) return {};
  return {a.least + b.least, a.most + b.most};
}

Interval divided(Kind kind, const Interval& a, Number divisor) {
  if (kind == Kind::floor) return {floor_quotient(a.least, divisor), floor_quotient(a.most, divisor)};
  const Number first = a.least / divisor;
  const Number last = a.most / divisor;
  if (kind == Kind::quotient) return {std::min(first, last), std::max(first, last)};
  if (first == last) return {a.least % divisor, a.most % divisor};
  const Number largest = std::max(divisor, -divisor) - 1;
  return {a.least < 0 ? -largest : 0, a.most > 0 ? largest : 0};
}

Interval left_over(const Interval& a, Number divisor) {
  const Number first = floor_quotient(a.least, divisor);
  if (magnitude(a) >= Interval::endless || first != floor_quotient(a.most, divisor)) return {0, divisor - 1};
  return {a.least - first * divisor, a.most - first * divisor};
}

}  // namespace

void Traits::add(const Traits& other) {
  levels = std::max(levels, other.levels);
  is_known &= other.is_known;
  size += other.size;
}

Polynomial Algebra::make(const Atom& atom) {
  Traits all{atom.kind == Kind::counter ? atom.index + 1 : 0, atom.kind < Kind::unknown, 1};
  for (const Traits& part : {traits(atom.first), traits(atom.second), traits(atom.test)}) all.add(part);
  const auto fresh = static_cast<int>(entries_.size());
  if (all.is_known) {
    std::vector<int>& alike = numbers_[{atom.first, atom.second}];
    const auto same = std::ranges::find_if(alike, [&](int number) { return (*this)[number] == atom; });
    if (same != alike.end()) return Polynomial::of({*same});
    alike.push_back(fresh);
  }
  entries_.emplace_back(atom, all);
  return Polynomial::of({fresh});
}

std::optional<int> Algebra::counter(std::size_t level) const {
  const auto found = std::ranges::find(entries_, Atom{Kind::counter, level}, &std::pair<Atom, Traits>::first);
  return found == entries_.end() ? std::nullopt : std::optional{static_cast<int>(found - entries_.begin())};
}

Traits Algebra::traits(const Polynomial& value) const {
  Traits all;
  for (const auto& term : value.terms) {
    for (const int atom : term.first) all.add(traits(atom));
  }
  return all;
}

Traits Algebra::traits(const Condition& condition) const {
  Traits all = traits(condition.value);
  for (const Condition& part : condition.parts) all.add(traits(part));
  return all;
}

bool Algebra::is_never_negative(const Polynomial& value) const {
  const auto is_natural = [&](int number) {
    const Atom& atom = (*this)[number];
    return atom.kind == Kind::counter || atom.kind == Kind::modulo ||
           (atom.kind == Kind::floor && is_never_negative(atom.first));
  };
  return std::ranges::all_of(value.terms, [&](const auto& term) {
    return term.second > 0 && std::ranges::all_of(term.first, is_natural);
  });
}

Interval Algebra::range(const Atom& atom, const Bindings& bindings) const {
  if (atom.kind == Kind::parameter) {
    if (atom.index >= bindings.parameters.size()) return {};
    return {bindings.parameters[atom.index], bindings.parameters[atom.index]};
  }
  if (atom.kind == Kind::counter)
    return atom.index < bindings.counters.size() ? bindings.counters[atom.index] : Interval{};
  const Interval a = range(atom.first, bindings);
  const Interval b = range(atom.second, bindings);
  switch (atom.kind) {
    case Kind::quotient:
    case Kind::remainder:
    case Kind::floor:
      if (!b.is_point() || b.least == 0 || magnitude(a) >= Interval::endless) return {};
      return divided(atom.kind, a, b.least);
    case Kind::modulo:
      return left_over(a, b.least);
    case Kind::power:
      if (!Interval{0, 63}.contains(a)) return {};
      return {Number{1} << a.least, Number{1} << a.most};
    case Kind::choice: {
      const Interval test = truth(atom.test, bindings);
      if (test.is_point()) return test.least == 1 ? a : b;
      return {std::min(a.least, b.least), std::max(a.most, b.most)};
    }
    case Kind::bounded:
    case Kind::in_row:
      return {0, a.most - 1};
    default:
      return {};
  }
}

Interval Algebra::range(const Polynomial& value, const Bindings& bindings) const {
  Interval total{0, 0};
  for (const auto& [atoms, factor] : value.terms) {
    Interval term{factor, factor};
    for (const int atom : atoms) term = product(term, range((*this)[atom], bindings));
    total = sum(total, term);
  }
  return total;
}

Interval Algebra::truth(const Condition& condition, const Bindings& bindings) const {
  if (condition.kind == Condition::Kind::not_negative) {
    const Interval value = range(condition.value, bindings);
    return {value.least >= 0, value.most >= 0};
  }
  const bool needs_all = condition.kind == Condition::Kind::all;
  Interval all{needs_all, needs_all};
  for (const Condition& part : condition.parts) {
    const Interval one = truth(part, bindings);
    all = needs_all ? Interval{all.least & one.least, all.most & one.most}
                    : Interval{all.least | one.least, all.most | one.most};
  }
  return all;
}

Number Algebra::trips(const Scope& body, const Bindings& bindings) const {
  Number most = Interval::endless;
  for (const Limit& limit : body.limits) {
    most = std::min(most, floor_quotient(range(limit.room, bindings).most, limit.rate) + 1);
  }
  return std::max<Number>(most, 0);
}

bool Algebra::enter(const Scope& scope, Bindings& bindings) const {
  if (scope.outer && !enter(*scope.outer, bindings)) return false;
  if (scope.limits.empty()) return truth(scope.holds, bindings).most == 1;
  if (bindings.counters.size() >= scope.loops.size()) return true;
  const Number count = trips(scope, bindings);
  bindings.counters.push_back({0, count - 1});
  return count > 0;
}

double Algebra::stride(const Polynomial& value, std::size_t level) const {
  double total = 0;
  for (const auto& [atoms, factor] : value.terms) {
    for (const int number : atoms) {
      const Atom& atom = (*this)[number];
      if (traits(number).levels <= level) continue;
      const double own = atom.kind == Kind::counter
                             ? atom.index == level
                             : std::max(stride(atom.first, level), stride(atom.second, level));
      if (own > 0) total += atoms.size() > 1 ? INFINITY : own * std::abs(static_cast<double>(factor));
    }
  }
  return total;
}

}  // namespace kernwerk::loops
