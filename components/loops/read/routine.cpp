#include "loops/read/routine.hpp"

#include <algorithm>

namespace kernwerk::loops {

const Expr* target_of(const Expr& expr) {
  const bool steps =
      expr.kind == ExprKind::postfix || (expr.kind == ExprKind::unary && expr.text.size() == 2);
  return steps || expr.kind == ExprKind::assign ? &expr.operand() : nullptr;
}

const Object* root_of(const Expr& place) {
  const bool is_part = place.kind == ExprKind::index || place.kind == ExprKind::member;
  return is_part ? root_of(place.operand()) : place.object;
}

bool has_side_effects(const Expr& expr) {
  const auto is_pointer = [](const Expr* argument) { return argument->type->is_pointer(); };
  bool found = false;
  for_each_expression(expr, [&](const Expr& part) {
    found |=
        target_of(part) || (part.kind == ExprKind::call && std::ranges::any_of(part.operands, is_pointer));
  });
  return found;
}

const Expr& without_conversions(const Expr& expr) {
  return expr.kind == ExprKind::convert ? without_conversions(expr.operand()) : expr;
}

void for_each_expression(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  lang::walk(expr, visit);
}

void for_each_expression(const Stmt& stmt, const std::function<void(const Expr&)>& visit) {
  lang::walk(stmt, visit);
}

}  // namespace kernwerk::loops
