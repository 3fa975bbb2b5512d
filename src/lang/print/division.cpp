#include "lang/print/division.hpp"

#include <algorithm>

#include "lang/constant.hpp"

namespace kernwerk::lang {

bool may_trap(const Expr& expr) {
  if (expr.kind != ExprKind::binary && expr.kind != ExprKind::assign) return false;
  if (!expr.text.starts_with('/') && !expr.text.starts_with('%')) return false;
  if (!expr.operand(1).type->has_integers() || is_constant(expr)) return false;
  const auto divisor = integer_value(expr.operand(1));
  return !divisor || *divisor == 0 || *divisor == ~std::uint64_t{0};
}

bool is_repeatable(const Expr& expr) {
  const bool changes_a_variable = expr.kind == ExprKind::assign || expr.text == "++" || expr.text == "--";
  const bool calls =
      expr.kind == ExprKind::call || (expr.kind == ExprKind::builtin && !expr.text.starts_with("get_"));
  return !changes_a_variable && !calls &&
         std::ranges::all_of(expr.operands, [](const Expr* part) { return !part || is_repeatable(*part); });
}

std::string safe_divisor_definition(Type type) {
  std::string traps = "(y == ({0})(0))";
  if (is_signed(type->scalar)) {
    const std::uint64_t greatest = ~std::uint64_t{0} >> (65 - bits_of(type->scalar));
    traps += " | ((y == ({0})(-1)) & (x == ({0})(-" + std::to_string(greatest) + " - 1)))";
  }
  return "{0} {1}({0} x, {0} y) {{ return " + traps + " ? ({0})(1) : y; }}";
}

}  // namespace kernwerk::lang
