#include "loops/analyze/integer_set.hpp"

#include <isl/point.h>
#include <isl/set.h>
#include <isl/val.h>

#include <isl/ilp.h>

#include "lang/print/printer.hpp"

namespace kernwerk::loops {
namespace {

using Kind = Atom::Kind;

std::optional<Number> take_integer(isl_val* value) {
  const std::unique_ptr<isl_val, decltype(&isl_val_free)> owned{value, isl_val_free};
  std::array<std::uint64_t, 2> words{};
  if (isl_val_is_int(value) != isl_bool_true || isl_val_n_abs_num_chunks(value, 4) > 3) return {};
  isl_val_get_abs_num_chunks(value, sizeof words[0], words.data());
  return (Number{words[1]} << 64 | words[0]) * isl_val_sgn(value);
}

std::string list(const std::set<std::string>& names) { return lang::join({names.begin(), names.end()}); }

std::string coordinate_names(std::size_t count) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < count; ++i) names.push_back(fmt::format("d{}", i));
  return lang::join(names);
}

}  // namespace

IntegerSet::IntegerSet(isl_set* set) : set_{set, isl_set_free} {}

IntegerSet::IntegerSet(const Solver& solver, const std::string& text)
    : IntegerSet{isl_set_read_from_str(solver.get(), text.c_str())} {}

isl_set* IntegerSet::copy() const { return isl_set_copy(set_.get()); }

bool IntegerSet::is_empty() const {
  return isl_set_is_empty(set_.get()) == isl_bool_true &&
         isl_ctx_last_error(isl_set_get_ctx(set_.get())) == isl_error_none;
}

IntegerSet IntegerSet::where(const std::string& condition) const {
  if (!set_) return *this;
  const auto count = static_cast<std::size_t>(isl_set_dim(set_.get(), isl_dim_set));
  const std::string text = fmt::format("{{ [{}] : {} }}", coordinate_names(count), condition);
  return IntegerSet{
      isl_set_intersect(copy(), isl_set_read_from_str(isl_set_get_ctx(set_.get()), text.c_str()))};
}

IntegerSet IntegerSet::with_sign(std::size_t coordinate, int sign) const {
  if (!set_) return *this;
  const auto restrict = sign == 0  ? isl_set_fix_si
                        : sign > 0 ? isl_set_lower_bound_si
                                   : isl_set_upper_bound_si;
  return IntegerSet{restrict(copy(), isl_dim_set, static_cast<unsigned>(coordinate), sign)};
}

std::optional<Number> IntegerSet::sample(std::size_t coordinate) const {
  const std::unique_ptr<isl_point, decltype(&isl_point_free)> point{isl_set_sample_point(copy()),
                                                                    isl_point_free};
  return take_integer(isl_point_get_coordinate_val(point.get(), isl_dim_set, static_cast<int>(coordinate)));
}

Interval IntegerSet::range() const {
  if (!set_) return {};
  return {take_integer(isl_set_dim_min_val(copy(), 0)).value_or(-Interval::endless),
          take_integer(isl_set_dim_max_val(copy(), 0)).value_or(Interval::endless)};
}

bool IntegerSet::exists_without(const IntegerSet& other) const {
  const IntegerSet rest{isl_set_subtract(isl_set_params(copy()), isl_set_params(other.copy()))};
  return rest.set_ && !rest.is_empty();
}

std::string Constraints::counter(std::size_t level, char side) {
  return *variables_.insert(fmt::format("{}_{}", side, level)).first;
}

std::string Constraints::variable(int atom, char side) {
  if (algebra_[atom].kind == Kind::counter) return counter(algebra_[atom].index, side);
  if (algebra_[atom].kind == Kind::floor)
    return floor_of(algebra_[atom].first, algebra_[atom].second.constant().value_or(1), side);
  const bool varies = algebra_.traits(atom).varies();
  std::string name = fmt::format("{}{}", varies ? side : 'p', atom);
  if ((varies || values_ ? variables_ : parameters_).insert(name).second) define(name, algebra_[atom], side);
  return name;
}

/// i / 4 / 2 and i / 8 share a variable, which links the digits of a number in a chain.
std::string Constraints::floor_of(const Polynomial& value, Number divisor, char side) {
  if (const std::optional<int> atom = value.lone_atom(); atom && algebra_[*atom].kind == Kind::floor) {
    const Number inner = algebra_[*atom].second.constant().value_or(1);
    if (inner <= INT64_MAX / divisor) return floor_of(algebra_[*atom].first, inner * divisor, side);
  }
  const bool varies = algebra_.traits(value).varies();
  const char owner = varies ? side : 'p';
  const auto [entry, is_new] =
      floors_.try_emplace({value, divisor, owner}, fmt::format("{}floor{}", owner, floors_.size()));
  if (is_new) {
    (varies || values_ ? variables_ : parameters_).insert(entry->second);
    require(fmt::format("0 <= {} - {} * {} < {}", text(value, side), divisor, entry->second, divisor));
  }
  return entry->second;
}

std::string Constraints::term(const Polynomial::Monomial& atoms, Number factor, char side) {
  std::vector<int> symbols;
  bool varies = false;
  for (const int atom : atoms) {
    const bool atom_varies = algebra_.traits(atom).varies();
    const Interval product =
        values_ && !atom_varies ? algebra_.range(Polynomial::of({atom}, factor), *values_) : Interval{};
    if (product.is_point()) {
      factor = product.least;
    } else {
      symbols.push_back(atom);
      varies |= atom_varies;
    }
  }
  if (symbols.empty()) return fmt::format("({})", factor);
  if (symbols.size() == 1) return fmt::format("({} * {})", factor, variable(symbols[0], side));
  std::string name{varies ? side : 'p'};
  for (const int atom : symbols) name += fmt::format("x{}", atom);
  (varies || values_ ? variables_ : parameters_).insert(name);
  return fmt::format("({} * {})", factor, name);
}

std::string Constraints::text(const Polynomial& value, char side) {
  std::string sum = "(0";
  for (const auto& [atoms, factor] : value.terms) sum += " + " + term(atoms, factor, side);
  return sum + ')';
}

std::string Constraints::text(const Condition& condition, char side) {
  if (condition.kind == Condition::Kind::not_negative)
    return fmt::format("0 <= {}", text(condition.value, side));
  const bool needs_all = condition.kind == Condition::Kind::all;
  std::string whole = needs_all ? "(0 = 0" : "(0 = 1";
  for (const Condition& part : condition.parts) whole += (needs_all ? " and " : " or ") + text(part, side);
  return whole + ')';
}

void Constraints::define(const std::string& name, const Atom& atom, char side) {
  if (atom.kind == Kind::quotient || atom.kind == Kind::remainder) {
    define_division(name, atom, side);
  } else if (atom.kind == Kind::modulo) {
    const Number divisor = atom.second.constant().value_or(1);
    require(fmt::format("0 = {} - {} * {} - {}", text(atom.first, side), divisor,
                        floor_of(atom.first, divisor, side), name));
  } else if (atom.kind == Kind::choice) {
    require(fmt::format("({1} = {0} and {2}) or ({1} = {3} and {4})", text(atom.first, side), name,
                        text(atom.test, side), text(atom.second, side), text(atom.test.negated(), side)));
  } else if (atom.kind == Kind::bounded || atom.kind == Kind::in_row) {
    require(fmt::format("0 <= {} < {}", name, text(atom.first, side)));
  }
}

void Constraints::define_division(const std::string& name, const Atom& atom, char side) {
  const std::string a = text(atom.first, side);
  const Interval known = values_ ? algebra_.range(atom.second, *values_) : Interval{};
  const Number divisor = atom.second.constant().value_or(known.is_point() ? known.least : 0);
  if (divisor == 0) {
    // The first two cases make (i + 1) % n exact.
    constexpr std::string_view remainder =
        "(0 <= {1} < {2} and {0} = {1}) or (0 <= {0} < {2} and ({0} = {1} - {2} or 0 <= {1} - {2} - {2})) or "
        "0 > {1} or 0 >= {2}";
    if (atom.kind == Kind::remainder) require(fmt::format(remainder, name, a, text(atom.second, side)));
    return;
  }
  const std::string other = *variables_.insert(name + "_other").first;
  const std::string& rest = atom.kind == Kind::remainder ? name : other;
  require(fmt::format("{} + ({} * {}) = {}", rest, divisor, atom.kind == Kind::remainder ? other : name, a));
  require(fmt::format("(0 <= {0} < {1} and 0 <= {2}) or (0 <= -{0} < {1} and 0 > {2})", rest,
                      std::max(divisor, -divisor), a));
}

void Constraints::enter(const Scope& scope, char side) {
  if (scope.outer) enter(*scope.outer, side);
  // A condition of which nothing is known would only double isl's cases.
  const auto known_part = [&](const auto& self, const Condition& condition) -> void {
    if (condition.kind == Condition::Kind::all) {
      for (const Condition& part : condition.parts) self(self, part);
    } else if (algebra_.traits(condition).is_known) {
      require(text(condition, side));
    }
  };
  known_part(known_part, scope.holds);
  for (const Limit& limit : scope.limits) {
    require(fmt::format("0 <= {} * {} <= {}", limit.rate, counter(scope.loops.size() - 1, side),
                        text(limit.room, side)));
  }
}

IntegerSet Constraints::points(Solver& solver, const std::vector<std::string>& coordinates) const {
  std::string all = "0 = 0" + constraints_;
  for (std::size_t i = 0; i < coordinates.size(); ++i) all += fmt::format(" and d{} = {}", i, coordinates[i]);
  if (!variables_.empty()) all = fmt::format("exists ({} : {})", list(variables_), all);
  solver.begin_question();
  return {solver, fmt::format("[{}] -> {{ [{}] : {} }}", list(parameters_),
                              coordinate_names(coordinates.size()), all)};
}

}  // namespace kernwerk::loops
