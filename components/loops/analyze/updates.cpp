#include "loops/analyze/updates.hpp"

#include <algorithm>

#include "loops/read/c_file.hpp"

namespace kernwerk::loops {
namespace {

bool same(const Expr* a, const Expr* b) {
  if (!a || !b) return a == b;
  const bool is_place =
      a->kind == ExprKind::object || a->kind == ExprKind::index || a->kind == ExprKind::member;
  return a->kind == b->kind && (is_place || a->text == b->text) && a->value == b->value &&
         a->object == b->object && a->function == b->function && same_shape(a->type, b->type) &&
         std::ranges::equal(a->operands, b->operands, same);
}

/// Whether converting keeps the order of values, and among integers the values too.
bool keeps_order(Type from, Type to) {
  if (from->has_floats() || to->has_floats()) return from->has_floats() && to->has_floats();
  if (is_signed(from->scalar) == is_signed(to->scalar)) return size_of(from) <= size_of(to);
  return is_signed(to->scalar) && size_of(from) < size_of(to);
}

const Expr* before_widening(const Expr* expr) {
  while (expr->kind == ExprKind::convert && keeps_order(expr->operand().type, expr->type) &&
         size_of(expr->operand().type) <= size_of(expr->type)) {
    expr = &expr->operand();
  }
  return expr;
}

Operation operation_of(const Expr& expr) {
  using enum Operation;
  if (expr.kind == ExprKind::call)
    return math_name(*expr.function) == "fmin" ? fmin : math_name(*expr.function) == "fmax" ? fmax : none;
  if (lang::is_logical(expr.text) || (expr.kind != ExprKind::binary && expr.kind != ExprKind::assign))
    return none;
  const std::size_t at = std::string_view{"-+*&|^"}.find(expr.text[0]);
  return at == std::string_view::npos ? none : static_cast<Operation>(std::max<std::size_t>(at, 1));
}

/// Whether arithmetic in this type and a conversion back is arithmetic in the target's type.
bool computes_like(Type type, const Expr& target) {
  return type->is_scalar() && type->scalar != Scalar::boolean &&
         type->has_floats() == target.type->has_floats() && size_of(type) >= size_of(target.type);
}

/// The target, as an operand in a chain of one operation.
const Expr* in_chain(const Expr& expr, Operation operation, const Expr& target) {
  if (same(&expr, &target)) return &expr;
  if (!computes_like(expr.type, target)) return nullptr;
  if (expr.kind == ExprKind::convert) return in_chain(expr.operand(), operation, target);
  if (operation == Operation::none || operation_of(expr) != operation) return nullptr;
  const Expr* found = in_chain(expr.operand(), operation, target);
  return found || expr.text == "-" ? found : in_chain(expr.operand(1), operation, target);
}

/// The target takes `chosen` if the test holds, and `other` if not.
Update extreme(const Expr& test, const Expr& target, const Expr* chosen, const Expr* other) {
  if (test.kind != ExprKind::binary || !lang::is_one_of(test.text, "< > <= >=") || has_side_effects(test))
    return {};
  const Expr* left = before_widening(&test.operand());
  const Expr* right = before_widening(&test.operand(1));
  chosen = before_widening(chosen);
  other = before_widening(other);
  const bool chooses_left = same(left, chosen) && same(right, other);
  if (!chooses_left && !(same(right, chosen) && same(left, other))) return {};
  if (same(chosen, &target)) std::swap(chosen, other);
  if (!same(other, &target) || !keeps_order(chosen->type, target.type)) return {};
  return {chooses_left == (test.text[0] == '>') ? Operation::max : Operation::min,
          {&target, other, same(left, &target) ? left : right}};
}

/// The assignment's value, before a conversion that cannot reorder the values that the target can hold.
const Expr& assigned_value(const Expr& assignment) {
  const Expr& value = assignment.operand(1);
  return value.kind == ExprKind::convert && computes_like(value.operand().type, assignment.operand())
             ? value.operand()
             : value;
}

const Expr* updating_expression(const Stmt& stmt) {
  const Expr* target = stmt.kind == StmtKind::expression ? target_of(*stmt.value) : nullptr;
  if (!target || !computes_like(target->type, *target) || target->type.is_volatile) return nullptr;
  const auto changes_data = [](const Expr* operand) { return has_side_effects(*operand); };
  return std::ranges::any_of(stmt.value->operands, changes_data) ? nullptr : stmt.value;
}

}  // namespace

Update update_in(const Stmt& stmt) {
  if (stmt.kind == StmtKind::if_) {
    const bool is_single = stmt.body.size() == 1 && stmt.body[0]->body.size() == 1;
    const Expr* inner = is_single ? updating_expression(*stmt.body[0]->body[0]) : nullptr;
    if (!inner || inner->text != "=") return {};
    const Expr& target = inner->operand();
    const Update as_written = extreme(*stmt.value, target, &inner->operand(1), &target);
    return as_written.places.empty() ? extreme(*stmt.value, target, &assigned_value(*inner), &target)
                                     : as_written;
  }
  const Expr* expr = updating_expression(stmt);
  if (!expr) return {};
  const Expr& target = expr->operand();
  if (expr->kind != ExprKind::assign) return {Operation::add, {&target}};
  if (expr->text != "=")
    return computes_like(expr->operand(1).type, target) ? Update{operation_of(*expr), {&target}} : Update{};
  const Expr& value = assigned_value(*expr);
  if (value.kind == ExprKind::conditional)
    return extreme(value.operand(), target, &value.operand(1), &value.operand(2));
  const Expr* operand = in_chain(value, operation_of(value), target);
  return operand ? Update{operation_of(value), {&target, operand}} : Update{};
}

std::vector<UpdateTerm> terms_of(const Expr& update) {
  if (update.kind != ExprKind::assign) return {{nullptr, update.text == "--"}};
  if (update.text != "=") return {{&update.operand(1), update.text == "-="}};
  const Expr& target = update.operand();
  std::vector<UpdateTerm> terms;
  for (const Expr* link = &without_conversions(update.operand(1)); !same(link, &target);) {
    const std::size_t side = in_chain(link->operand(), operation_of(*link), target) ? 0 : 1;
    terms.insert(terms.begin(), {&link->operand(1 - side), link->text == "-"});
    link = &without_conversions(link->operand(side));
  }
  return terms;
}

bool takes_nans(const Expr& update) {
  if (update.text != "=" || !update.type->has_floats()) return false;
  const Expr& value = assigned_value(update);
  return value.kind == ExprKind::conditional && same(before_widening(&value.operand(1)), &update.operand());
}

}  // namespace kernwerk::loops
