// Recognises the loops that step an integer toward affine bounds.

#include "loops/analyze/model.hpp"

namespace kernwerk::loops {
namespace {

/// Adds the limit; or two, if it holds the smaller of two values. A tile's size then shows in one of them.
void add_limit(const Algebra& algebra, const Limit& limit, std::vector<Limit>& limits) {
  for (const auto& [atoms, factor] : limit.room.terms) {
    if (atoms.size() != 1 || algebra[atoms[0]].kind != Atom::Kind::choice || limits.size() > 8) continue;
    const Atom& choice = algebra[atoms[0]];
    const Polynomial& less = factor > 0 ? choice.first : choice.second;
    const Polynomial& more = factor > 0 ? choice.second : choice.first;
    if (choice.test != at_most(less, more) && choice.test != at_most(less + 1, more)) continue;
    const Polynomial rest = limit.room - Polynomial::of(atoms, factor);
    add_limit(algebra, {rest + less * factor, limit.rate}, limits);
    return add_limit(algebra, {rest + more * factor, limit.rate}, limits);
  }
  limits.push_back(limit);
}

class Recogniser {
 public:
  Recogniser(Integers& integers, const Scope& scope)
      : integers_{integers},
        scope_{scope},
        counter_{integers.algebra.make({Atom::Kind::counter, scope.loops.size()})} {}

  std::optional<Counting> recognise(const Stmt& stmt, std::size_t loop, const Polynomial& start) {
    const Object* iterator = counting_.iterator = stmt.setup->objects[0];
    const std::size_t assumptions = integers_.assumptions.size();
    integers_.values[iterator] = counter_;
    counting_.step = (integers_.assigned(*stmt.step, scope_) - counter_).constant().value_or(0);
    integers_.values[iterator] = counting_.value = start + counter_ * counting_.step;
    const bool is_counted = counting_.step != 0 && read_condition(*stmt.value);
    integers_.assumptions.resize(assumptions);
    if (!is_counted) return {};

    Scope& body = integers_.scopes.emplace_back(Scope{&scope_, {}, limits_, scope_.loops, scope_.is_certain});
    body.loops.push_back(loop);
    counting_.body = &body;
    integers_.assumptions.insert(integers_.assumptions.end(), meets_.begin(), meets_.end());
    // The condition is tested before the first iteration and after each.
    for (const auto& [value, where] :
         {std::pair{start, &scope_}, std::pair{counting_.value + counting_.step, counting_.body}}) {
      integers_.values[iterator] = value;
      integers_.sure_to_fit.insert(iterator);
      integers_.assume_fits(value, *stmt.step, *where);
      integers_.condition(*stmt.value, *where);
    }
    integers_.values[iterator] = counting_.value;
    return counting_;
  }

 private:
  bool read_condition(const Expr& test) {
    if (test.kind != ExprKind::binary || integers_.excluded.contains({&test, nullptr})) return false;
    if (test.text == "&&") return read_condition(test.operand()) && read_condition(test.operand(1));
    if (!lang::is_comparison(test.text) || test.text == "==") return false;
    const int counter = counter_.lone_atom().value_or(0);
    const Polynomial gap = integers_.exact(test.operand(1), scope_) - integers_.exact(test.operand(), scope_);
    const Number change = gap.coefficient(counter).constant().value_or(0);
    const bool is_upward = change < 0;
    const Number rate = is_upward ? -change : change;
    if (rate == 0 || (test.text == "!=" ? rate != 1 : (test.text[0] == '<') != is_upward)) return false;
    const bool is_strict = test.text != "<=" && test.text != ">=";
    const Polynomial room = (gap - counter_ * change) * (is_upward ? 1 : -1) - is_strict;
    const Traits traits = integers_.algebra.traits(room);
    if (!traits.is_known || traits.levels > scope_.loops.size()) return false;
    if (test.text == "!=")
      meets_.push_back({&scope_, room, -1, UINT64_MAX, &test, "starts past its end", {{&test, nullptr}}});
    counting_.comparisons.push_back(
        {test.operands[is_upward ? 0 : 1], test.operands[is_upward ? 1 : 0], is_strict, rate});
    add_limit(integers_.algebra, {room, rate}, limits_);
    return true;
  }

  Integers& integers_;
  const Scope& scope_;
  Polynomial counter_;
  Counting counting_;
  std::vector<Limit> limits_;
  std::vector<Assumption> meets_;
};

}  // namespace

std::optional<Counting> count_loop(Integers& integers, const Stmt& stmt, std::size_t loop,
                                   const Polynomial& start, const Scope& scope) {
  const Object* iterator = stmt.setup->objects[0];
  const Expr* stepped = stmt.step ? target_of(*stmt.step) : nullptr;
  if (!stepped || stepped->object != iterator || !stmt.value || !integers.algebra.traits(start).is_known)
    return {};
  bool has_effects = has_side_effects(*iterator->initializer) || has_side_effects(*stmt.value) ||
                     (stmt.step->kind == ExprKind::assign && has_side_effects(stmt.step->operand(1)));
  for_each_expression(*stmt.body[0], [&](const Expr& expr) {
    has_effects |= target_of(expr) && target_of(expr)->object == iterator;
  });
  if (has_effects) return {};
  std::optional<Counting> counting = Recogniser{integers, scope}.recognise(stmt, loop, start);
  if (!counting) integers.values.erase(iterator);
  return counting;
}

}  // namespace kernwerk::loops
