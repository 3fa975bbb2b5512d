#include "loops/analyze/integers.hpp"

#include <algorithm>
#include <bit>

#include "lang/constant.hpp"

namespace kernwerk::loops {
namespace {

using Kind = Atom::Kind;

/// Past these, a value is not worth following, and products could overflow.
constexpr Number largest_factor = Number{1} << 56;
constexpr std::size_t largest_size = 100;

Interval range_of(Type type) {
  const int bits = type->scalar == Scalar::boolean ? 1 : bits_of(type->scalar);
  const Number least = is_signed(type->scalar) ? -(Number{1} << (bits - 1)) : 0;
  return {least, least + (Number{1} << bits) - 1};
}

}  // namespace

Integers::Integers(const Routine& routine, const Premises& premises)
    : excluded{premises.excluded}, routine_{routine} {
  for (std::size_t i = 0; i < routine.parameters.size(); ++i) {
    if (!routine.parameters[i]->type->is_integer()) continue;
    values[routine.parameters[i]] =
        premises.values.empty() ? algebra.make({Kind::parameter, i}) : premises.values[i];
    sure_to_fit.insert(routine.parameters[i]);
  }
}

const Scope& Integers::narrowed(const Scope& scope, Condition holds) {
  const bool is_certain = scope.is_certain && algebra.traits(holds).is_known;
  return scopes.emplace_back(Scope{&scope, std::move(holds), {}, scope.loops, is_certain});
}

const Scope& Integers::uncertain(const Scope& scope) {
  return scope.is_certain ? scopes.emplace_back(Scope{&scope, {}, {}, scope.loops, false}) : scope;
}

Polynomial Integers::unknown(Type type) {
  const bool is_short = type->is_integer() && !is_signed(type->scalar) && size_of(type) < 4;
  return algebra.make(is_short ? Atom{.kind = Kind::bounded, .first = range_of(type).most + 1} : Atom{});
}

Polynomial Integers::small_enough(const Polynomial& value) {
  const auto is_large = [](const auto& term) {
    return term.second > largest_factor || term.second < -largest_factor;
  };
  return algebra.traits(value).size > largest_size || std::ranges::any_of(value.terms, is_large)
             ? algebra.make({})
             : value;
}

void Integers::assume_fits(const Polynomial& value, const Expr& expr, const Scope& scope, bool in_subscript) {
  const Interval type = range_of(expr.type);
  if (const auto number = value.constant(); number && type.contains({*number, *number})) return;
  Assumption& assumption =
      assumptions.emplace_back(Assumption{&scope, value, type.least, type.most, &expr,
                                          is_signed(expr.type->scalar) ? "overflows" : "wraps around"});
  if (!in_subscript || !scope.is_certain) assumption.excluded = {{&expr, nullptr}};
}

Polynomial Integers::exact(const Expr& expr, const Scope& scope, bool in_subscript) {
  Polynomial found = value(expr, scope, in_subscript);
  if (algebra.traits(found).is_known) {
    if (!sure_to_fit.contains(expr.object)) assume_fits(found, expr, scope, in_subscript);
    return found;
  }
  const std::optional<int> atom = found.lone_atom();
  if (!atom || algebra[*atom].kind < Kind::bounded) return unknown(expr.type);
  const bool fits =
      algebra[*atom].kind == Kind::in_row || algebra[*atom].first.constant() <= range_of(expr.type).most;
  return fits ? found : unknown(expr.type);
}

Polynomial Integers::subscript(const Expr& expr, const Scope& scope) {
  // In 64 bits, a value that wraps around is out of bounds anyway.
  return size_of(expr.type) == 8 ? value(expr, scope, true) : exact(expr, scope, true);
}

Polynomial Integers::value(const Expr& expr, const Scope& scope, bool in_subscript) {
  const bool is_trusted = expr.type->is_integer() && !excluded.contains({&expr, nullptr});
  Polynomial found = is_trusted ? small_enough(any_value(expr, scope, in_subscript)) : unknown(expr.type);
  const auto row = routine_.row_lengths.find(&expr);
  if (row == routine_.row_lengths.end() || algebra.traits(found).is_known) return found;
  const Polynomial length = value(*row->second, scope);
  const std::optional<int> atom = found.lone_atom();
  const bool fits_row =
      atom && algebra[*atom].kind == Kind::bounded && length.constant() >= algebra[*atom].first.constant();
  return fits_row || !algebra.traits(length).is_known ? found
                                                      : algebra.make({.kind = Kind::in_row, .first = length});
}

Polynomial Integers::any_value(const Expr& expr, const Scope& scope, bool in_subscript) {
  if (const auto number = integer_value(expr)) {
    return is_signed(expr.type->scalar) ? Number{static_cast<std::int64_t>(*number)} : Number{*number};
  }
  const bool is_binary = expr.kind == ExprKind::binary;
  if (expr.text == "!" || (is_binary && (lang::is_comparison(expr.text) || lang::is_logical(expr.text)))) {
    return choice(condition(expr, scope), 1, 0);
  }
  if (is_binary) return arithmetic(expr, expr.text, scope, in_subscript);
  if (expr.kind == ExprKind::object && values.contains(expr.object)) return values[expr.object];
  if (expr.kind == ExprKind::unary && (expr.text == "-" || expr.text == "+")) {
    return value(expr.operand(), scope, in_subscript) * (expr.text == "-" ? -1 : 1);
  }
  if (expr.kind == ExprKind::conditional) {
    const Condition test = condition(expr.operand(), scope);
    return choice(test, value(expr.operand(1), narrowed(scope, test)),
                  value(expr.operand(2), narrowed(scope, test.negated())));
  }
  if (expr.kind == ExprKind::convert && expr.operand().type->is_integer() && size_of(expr.type) >= 4) {
    const bool widens = size_of(expr.type) > size_of(expr.operand().type);
    return widens ? exact(expr.operand(), scope, in_subscript) : value(expr.operand(), scope, in_subscript);
  }
  return unknown(expr.type);
}

Polynomial Integers::arithmetic(const Expr& expr, std::string_view op, const Scope& scope,
                                bool in_subscript) {
  if (op == "/" || op == "%" || op == ">>") return division(expr, op, scope);
  const Polynomial a = value(expr.operand(), scope, in_subscript);
  Polynomial b = op == "<<" ? exact(expr.operand(1), scope) : value(expr.operand(1), scope, in_subscript);
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  const Number constant = b.constant().value_or(-1);
  if (op == "<<" && !algebra.traits(b).varies()) {
    const int most = bits_of(expr.type->scalar) - 1;
    if (constant >= 0 && constant <= most) return a * (Number{1} << constant);
    assumptions.push_back({&scope, b, 0, most, &expr, "shifts too far", {{&expr, nullptr}}});
    return a * algebra.make({.kind = Kind::power, .first = b});
  }
  if (op == "*" && !(algebra.traits(a).varies() && algebra.traits(b).varies())) return a * b;
  if (op != "&" || constant < 0) return algebra.make({});
  if ((constant & (constant + 1)) != 0 || !algebra.traits(a).is_known)
    return algebra.make({.kind = Kind::bounded, .first = b + 1});
  return algebra.make({.kind = Kind::modulo, .first = a, .second = b + 1});
}

Polynomial Integers::division(const Expr& expr, std::string_view op, const Scope& scope) {
  const Polynomial a = exact(expr.operand(), scope);
  const Polynomial b = exact(expr.operand(1), scope);
  const std::optional<Number> constant = b.constant();
  if (!algebra.traits(a).is_known && op == "%" && constant > 0 && !is_signed(expr.type->scalar)) {
    return algebra.make({.kind = Kind::bounded, .first = b});
  }
  if (!algebra.traits(a).is_known || algebra.traits(b).varies()) return algebra.make({});
  if (op == ">>") {
    if (!constant || *constant < 0 || *constant >= bits_of(expr.type->scalar)) return algebra.make({});
    return algebra.make({.kind = Kind::floor, .first = a, .second = Number{1} << *constant});
  }
  // Rounding toward zero has two cases, and each such division would double the solver's work.
  if (constant > 0 && (!is_signed(expr.type->scalar) || algebra.is_never_negative(a)))
    return algebra.make({.kind = op == "/" ? Kind::floor : Kind::modulo, .first = a, .second = b});
  if (constant.value_or(0) == 0) {
    const Polynomial size = choice(at_most(0, b), b, b * -1);
    assumptions.push_back({&scope, size, 1, UINT64_MAX, &expr, "divides by zero", {{&expr, nullptr}}});
  }
  return algebra.make({.kind = op == "/" ? Kind::quotient : Kind::remainder, .first = a, .second = b});
}

Polynomial Integers::assigned(const Expr& expr, const Scope& scope) {
  const Expr& target = expr.operand();
  if (excluded.contains({&expr, nullptr}) || !target.type->is_integer() || size_of(target.type) < 4)
    return unknown(target.type);
  if (expr.kind != ExprKind::assign) return value(target, scope) + (expr.text == "++" ? 1 : -1);
  if (expr.text == "=") return value(expr.operand(1), scope);
  // In a wider or another type, only the operations that ignore wrapping around are followed.
  const std::string_view op = expr.text.substr(0, expr.text.size() - 1);
  const Type computed = expr.operand(1).type;
  if (!computed->is_integer() || !(same_shape(computed, target.type) || lang::is_one_of(op, "+ - *")))
    return unknown(target.type);
  return small_enough(arithmetic(expr, op, scope, false));
}

Polynomial Integers::choice(const Condition& test, const Polynomial& yes, const Polynomial& no) {
  if (yes == no) return yes;
  const Polynomial chosen = algebra.make({.kind = Kind::choice, .first = yes, .second = no, .test = test});
  return algebra.traits(chosen).is_known ? small_enough(chosen) : algebra.make({});
}

Condition Integers::condition(const Expr& expr, const Scope& scope) {
  if (expr.kind == ExprKind::unary && expr.text == "!") return condition(expr.operand(), scope).negated();
  const bool is_binary = expr.kind == ExprKind::binary;
  if (is_binary && lang::is_logical(expr.text)) {
    const Condition first = condition(expr.operand(), scope);
    if (expr.text == "&&") return both(first, condition(expr.operand(1), narrowed(scope, first)));
    return either(first, condition(expr.operand(1), narrowed(scope, first.negated())));
  }
  const bool compares = is_binary && lang::is_comparison(expr.text);
  const Polynomial a = exact(compares ? expr.operand() : expr, scope);
  const Polynomial b = compares ? exact(expr.operand(1), scope) : 0;
  if (!algebra.traits(a - b).is_known) return at_most(0, algebra.make({}));
  const std::string_view op = compares ? expr.text : "!=";
  if (op[0] == '<') return at_most(a + (op == "<"), b);
  if (op[0] == '>') return at_most(b + (op == ">"), a);
  const Condition equal = both(at_most(a, b), at_most(b, a));
  return op == "==" ? equal : equal.negated();
}

}  // namespace kernwerk::loops
