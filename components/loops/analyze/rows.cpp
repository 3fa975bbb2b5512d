#include "loops/analyze/rows.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

/// A smaller factor, as in a[2 * i + j], is more likely a step than the length of a row.
constexpr Number shortest_undeclared_row = 16;

/// The sizes of the factors of the terms that are not constant.
std::set<Number> factors_in(const std::pair<Polynomial, Polynomial>& pair) {
  std::set<Number> factors;
  for (const Polynomial* value : {&pair.first, &pair.second}) {
    for (const auto& [atoms, factor] : value->terms) {
      if (!atoms.empty()) factors.insert(std::max(factor, -factor));
    }
  }
  return factors;
}

Polynomial positive(const Polynomial& value) { return value.content() < 0 ? value * -1 : value; }

Number constant_size(const Polynomial& value) {
  const auto found = value.terms.find({});
  return found == value.terms.end() ? 0 : std::max(found->second, -found->second);
}

/// value / unit % base
struct Digit {
  Polynomial value;
  Number unit = 1;
  Number base = 0;  ///< 0 if the polynomial is no digit.
};

Digit as_digit(const Algebra& algebra, const Polynomial& polynomial) {
  const std::optional<int> outer = polynomial.lone_atom();
  if (!outer || algebra[*outer].kind != Atom::Kind::modulo) return {};
  const Number base = algebra[*outer].second.constant().value_or(0);
  const std::optional<int> inner = algebra[*outer].first.lone_atom();
  if (!inner || algebra[*inner].kind != Atom::Kind::floor) return {algebra[*outer].first, 1, base};
  return {algebra[*inner].first, algebra[*inner].second.constant().value_or(1), base};
}

/// The wider digit that two neighbours form, as i % 2 and i / 2 % 2 form i % 4.
std::optional<Polynomial> joined_digits(Algebra& algebra, const Polynomial& lower, const Polynomial& upper) {
  const Digit low = as_digit(algebra, lower);
  const Digit high = as_digit(algebra, upper);
  if (low.base == 0 || high.base == 0 || low.value != high.value || high.unit != low.unit * low.base ||
      high.base > INT64_MAX / high.unit)
    return {};
  const Polynomial shifted =
      low.unit == 1 ? low.value
                    : algebra.make({.kind = Atom::Kind::floor, .first = low.value, .second = low.unit});
  return algebra.make({.kind = Atom::Kind::modulo, .first = shifted, .second = low.base * high.base});
}

/// Joins two pairs of neighbouring digits, if there are any. The twenty bits of a reversed index thus become
/// one remainder, which costs the solver next to nothing.
bool join_digits(Algebra& algebra, SubscriptPairs& pairs) {
  for (auto& low : pairs) {
    for (auto high = pairs.begin(); high != pairs.end(); ++high) {
      if (&low == &*high || as_digit(algebra, low.first).base != as_digit(algebra, low.second).base) continue;
      const std::optional<Polynomial> x = joined_digits(algebra, low.first, high->first);
      const std::optional<Polynomial> y = joined_digits(algebra, low.second, high->second);
      if (!x || !y) continue;
      low = {*x, *y};
      pairs.erase(high);
      return true;
    }
  }
  return false;
}

}  // namespace

/// What multiplies each varying atom, where that is no constant.
std::vector<Polynomial> RowFinder::strides(const Polynomial& subscript) const {
  std::vector<Polynomial> found;
  for (const auto& term : subscript.terms) {
    for (const int atom : term.first) {
      if (term.first.size() > 1 && model_.algebra().traits(atom).varies())
        found.push_back(subscript.coefficient(atom));
    }
  }
  return found;
}

/// The lengths to try for the shortest rows.
std::vector<Polynomial> RowFinder::row_lengths(const Object* buffer, const Polynomial& a,
                                               const Polynomial& b) const {
  std::set<Polynomial> in_buffer;
  for (const Access& other : model_.accesses) {
    if (other.variable != buffer) continue;
    for (const Polynomial& stride : strides(other.subscripts[0])) in_buffer.insert(positive(stride));
  }
  std::vector<Polynomial> all = strides(a);
  std::ranges::copy(strides(b), std::back_inserter(all));
  // A step down the diagonal is w + 1, though the rows are w long.
  for (Polynomial& stride : all) {
    stride = positive(stride);
    for (const Polynomial& other : in_buffer) {
      if ((stride - other).constant() && constant_size(other) < constant_size(stride)) stride = other;
    }
  }
  if (!all.empty()) {
    const Polynomial& shortest = *std::ranges::min_element(all, {}, &Polynomial::degree);
    const Polynomial unit = shortest.divide(shortest.content()).first;
    Number multiple = 0;
    for (const Polynomial& stride : all) {
      if (stride == unit * stride.content()) multiple = common_divisor(multiple, stride.content());
    }
    return {unit * multiple};
  }
  // As with the first row and the last, of which neither shows a stride.
  if ((a - b).degree() < 2) return {};
  std::set<Polynomial> lengths = std::move(in_buffer);
  for (const auto& term : (a - b).terms) {
    for (const int atom : term.first) {
      if (term.first.size() > 1) lengths.insert(Polynomial::of({atom}));
    }
  }
  return {lengths.begin(), lengths.end()};
}

std::optional<RowFinder::Split> RowFinder::find_split(const Scope& scope, const Polynomial& subscript,
                                                      const Polynomial& length) {
  auto [row, column] = subscript.divide(length);
  if (!strides(column).empty() || intricate_.contains(subscript)) return {};
  if (Interval{0, length.constant().value_or(0) - 1}.contains(model_.algebra().range(column, {})))
    return Split{row, column, true};
  // In rows of 1000, j + 999 is most likely j - 1 in the next row.
  if (length.constant() && 2 * constant_size(column) > length.constant()) {
    const int sign = column.terms.at({}) > 0 ? 1 : -1;
    row = row + sign;
    column = column - length * sign;
  }
  std::optional<Split> possible;
  // The division takes w - 1 - j for a column of the next row.
  for (const int shift : {0, 1, -1}) {
    const Split split{row - shift, column + length * shift};
    Constraints constraints{model_.algebra()};
    constraints.enter(scope, 'a');
    const std::string outside =
        constraints.text(either(at_most(split.column, -1), at_most(length, split.column)), 'a');
    const IntegerSet iterations = constraints.points(solver_, {});
    constraints.require(outside);
    const IntegerSet strays = constraints.points(solver_, {});
    if (strays.is_empty()) return Split{split.row, split.column, true};
    if (!possible && model_.algebra().traits(column).is_known && iterations.exists_without(strays))
      possible = split;
    if (solver_.has_given_up()) {
      intricate_.insert(subscript);
      return {};
    }
  }
  return possible;
}

std::optional<RowFinder::Split>& RowFinder::split(const Access& access, const Polynomial& subscript,
                                                  const Polynomial& length) {
  const auto [entry, is_new] = splits_.try_emplace({&access, subscript, length});
  if (is_new) entry->second = find_split(*access.scope, subscript, length);
  return entry->second;
}

void RowFinder::assume(Split& split, const Access& access, const Polynomial& length,
                       const ExcludedFact& fact) {
  if (split.is_proved) return;
  std::vector<Assumption>& assumptions = model_.integers.assumptions;
  if (!split.assumption) {
    split.assumption = assumptions.size();
    assumptions.push_back(
        {access.scope, split.column, 0, length - 1, access.place, "runs from one row into another"});
  }
  assumptions[*split.assumption].excluded.push_back(fact);
}

bool RowFinder::split_pair(const Access& a, const Access& b, SubscriptPairs& pairs, std::size_t index,
                           const Polynomial& length) {
  const auto [first, second] = pairs[index];
  std::optional<Split>& x = split(a, first, length);
  std::optional<Split>& y = split(b, second, length);
  if (!x || !y) return false;
  if (length.constant()) {
    if (x->row.constant() && x->row == y->row) return false;
  } else {
    const bool may_assume = !strides(first).empty() || !strides(second).empty();
    if (!may_assume && !(x->is_proved && y->is_proved)) return false;
    if (x->row.degree() >= first.degree() && y->row.degree() >= second.degree()) return false;
  }
  assume(*x, a, length, {a.place, b.place});
  assume(*y, b, length, {a.place, b.place});
  pairs[index] = {x->row, y->row};
  pairs.emplace_back(x->column, y->column);
  return true;
}

void RowFinder::split_fixed_rows(const Access& a, const Access& b, SubscriptPairs& pairs, std::size_t index) {
  const auto declared = model_.routine.fixed_strides.find(a.variable);
  if (declared != model_.routine.fixed_strides.end()) {
    Number unit = 1;
    for (const Number stride : declared->second) {
      if (stride > unit && stride % unit == 0 && split_pair(a, b, pairs, index, stride / unit)) unit = stride;
    }
    return;
  }
  for (;;) {
    const std::set<Number> factors = factors_in(pairs[index]);
    const auto length = factors.lower_bound(shortest_undeclared_row);
    if (length == factors.end() || !split_pair(a, b, pairs, index, *length)) return;
  }
}

/// Two numbers such as 4 * (i % 2) + 2 * (i / 2 % 2) + i / 4 % 2 are equal only if each digit is. The solver
/// would have to search for that.
void RowFinder::split_digits(SubscriptPairs& pairs, std::size_t index) const {
  const auto splits_at = [&](Number base) {
    const auto [x_high, x_low] = pairs[index].first.divide(base);
    const auto [y_high, y_low] = pairs[index].second.divide(base);
    const Interval x = model_.algebra().range(x_low, {});
    const Interval y = model_.algebra().range(y_low, {});
    if (base == 1 || x_low.constant() || x.most - y.least >= base || y.most - x.least >= base) return false;
    pairs[index] = {x_high, y_high};
    pairs.emplace_back(x_low, y_low);
    return true;
  };
  while (std::ranges::any_of(factors_in(pairs[index]), splits_at)) {
  }
}

SubscriptPairs RowFinder::subscripts(const Access& a, const Access& b) {
  SubscriptPairs pairs;
  for (std::size_t i = 0; i < std::min(a.subscripts.size(), b.subscripts.size()); ++i)
    pairs.emplace_back(a.subscripts[i], b.subscripts[i]);
  if (!a.variable->type->is_pointer() || model_.integers.excluded.contains({a.place, b.place})) return pairs;
  const std::size_t first_column = pairs.size();
  const auto splits_at = [&](const Polynomial& length) { return split_pair(a, b, pairs, 0, length); };
  while (std::ranges::any_of(row_lengths(a.variable, pairs[0].first, pairs[0].second), splits_at)) {
  }
  for (std::size_t i = 0, count = pairs.size(); i < count; ++i) {
    if (i > 0 && i < first_column) continue;
    // Declared rows are counted in whole elements, which the digits would hide.
    if (!model_.routine.fixed_strides.contains(a.variable)) split_digits(pairs, i);
    split_fixed_rows(a, b, pairs, i);
  }
  while (join_digits(model_.integers.algebra, pairs)) {
  }
  return pairs;
}

}  // namespace kernwerk::loops
