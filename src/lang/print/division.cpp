#include "lang/print/division.hpp"

#include <algorithm>

#include "lang/constant.hpp"

namespace kernwerk::lang {

bool needs_exact_rounding(const Expr& expr) {
  if (expr.kind == ExprKind::builtin) return expr.text == "sqrt" && expr.type->scalar == Scalar::f32;
  if (expr.kind != ExprKind::binary && expr.kind != ExprKind::assign) return false;
  return expr.text.starts_with('/') && expr.operand(1).type->scalar == Scalar::f32 && !is_constant(expr);
}

std::string lane_by_lane_definition(std::string_view scalar, std::size_t operands) {
  const bool two = operands == 2;
  return std::string{"{0} {1}({0} x"} + (two ? ", {0} y" : "") +
         ") {{ union {{ {0} all; float each[16]; }} a = {{x}}" + (two ? ", b = {{y}}" : "") +
         "; for (int i = 0; i < vec_step(x); ++i) a.each[i] = " + std::string{scalar} + "(a.each[i]" +
         (two ? ", b.each[i]" : "") + "); return a.all; }}";
}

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
