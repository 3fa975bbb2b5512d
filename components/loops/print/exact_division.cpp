#include "loops/print/exact_division.hpp"

#include <algorithm>

#include "loops/read/c_file.hpp"

namespace kernwerk::loops {
namespace {

std::string_view called_math(const Expr& expr) {
  return expr.kind == ExprKind::call ? math_name(*expr.function) : "";
}

bool is_helper_call(const Expr* expr) { return expr->kind == ExprKind::call && called_math(*expr).empty(); }

bool is_division_or_root(const Expr* expr) {
  if (expr->text == "/" || expr->text == "/=") return expr->operand(1).type->scalar == Scalar::f32;
  return called_math(*expr) == "sqrt" && expr->type->scalar == Scalar::f32;
}

/// Whether a change in the last digit of an operand can change the result by far more.
bool magnifies_last_digit(const Expr* expr) {
  return lang::is_one_of(called_math(*expr), "floor ceil round rint trunc fmod remainder acos asin") ||
         (expr->kind == ExprKind::convert && expr->type->is_integer() && expr->operand().type->has_floats());
}

}  // namespace

bool needs_exact_division(const Plan& plan, const Task& task, const std::set<const Expr*>& expressions,
                          const Definitions& definitions) {
  const auto occurs = [&](bool (*is_kind)(const Expr*)) {
    return std::ranges::any_of(expressions, is_kind) || std::ranges::any_of(definitions.expressions, is_kind);
  };
  if (!occurs(is_division_or_root)) return false;
  if (occurs(magnifies_last_digit)) return true;

  std::set<const Expr*> outside_sums = expressions;
  for (const auto& [loop, free] : task.free_loops) {
    if (!free.only_sums) continue;
    for_each_expression(*plan.node(loop + 1).stmt, [&](const Expr& term) { outside_sums.erase(&term); });
  }
  if (std::ranges::any_of(outside_sums, is_helper_call))
    outside_sums.insert(definitions.expressions.begin(), definitions.expressions.end());
  return std::ranges::any_of(outside_sums, is_division_or_root);
}

}  // namespace kernwerk::loops
