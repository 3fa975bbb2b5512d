#include "loops/analyze/rows.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

Polynomial positive(const Polynomial& value) { return value.content() < 0 ? value * -1 : value; }

Number constant_size(const Polynomial& value) {
  const auto found = value.terms.find({});
  return found == value.terms.end() ? 0 : std::max(found->second, -found->second);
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
                                                      const Polynomial& length) const {
  const auto [row, column] = subscript.divide(length);
  if (!strides(column).empty()) return {};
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
  }
  return possible;
}

std::optional<RowFinder::Split>& RowFinder::split(const Access& access, const Polynomial& subscript,
                                                  const Polynomial& length) {
  const auto [entry, is_new] = splits_.try_emplace({&access, subscript, length});
  if (is_new) entry->second = find_split(*access.scope, subscript, length);
  return entry->second;
}

void RowFinder::assume(Split& split, const Access& access, const Polynomial& length, const Doubt& doubt) {
  if (split.is_proved) return;
  std::vector<Assumption>& assumptions = model_.integers.assumptions;
  if (!split.assumption) {
    split.assumption = assumptions.size();
    assumptions.push_back(
        {access.scope, split.column, 0, length - 1, access.place, "runs from one row into another"});
  }
  assumptions[*split.assumption].doubts.push_back(doubt);
}

SubscriptPairs RowFinder::subscripts(const Access& a, const Access& b) {
  SubscriptPairs pairs;
  for (std::size_t i = 0; i < std::min(a.subscripts.size(), b.subscripts.size()); ++i)
    pairs.emplace_back(a.subscripts[i], b.subscripts[i]);
  const Doubt doubt{a.place, b.place};
  if (!a.variable->type->is_pointer() || model_.integers.doubts.contains(doubt)) return pairs;
  for (bool has_split = true; std::exchange(has_split, false);) {
    const auto [first, second] = pairs[0];
    const bool may_assume = !strides(first).empty() || !strides(second).empty();
    for (const Polynomial& length : row_lengths(a.variable, first, second)) {
      std::optional<Split>& x = split(a, first, length);
      std::optional<Split>& y = split(b, second, length);
      if (!x || !y || !(may_assume || (x->is_proved && y->is_proved))) continue;
      if (x->row.degree() >= first.degree() && y->row.degree() >= second.degree()) continue;
      assume(*x, a, length, doubt);
      assume(*y, b, length, doubt);
      pairs[0] = {x->row, y->row};
      pairs.emplace_back(x->column, y->column);
      has_split = true;
      break;
    }
  }
  return pairs;
}

}  // namespace kernwerk::loops
