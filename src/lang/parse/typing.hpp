#pragma once

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// OpenCL C's rules for expressions. Each function builds a node with its conversions, or says what is wrong.
class Typing {
 public:
  explicit Typing(Unit& unit) : unit_{unit} {}

  /// The operand as a value: an array becomes a pointer.
  Expr* value(Expr* operand);
  /// What `if` and the loops test.
  Expr* condition(Expr* operand);
  /// Converts as an assignment does.
  Expr* convert(Expr* operand, Type to);
  Expr* cast(Expr* operand, Type to, Location where);

  Expr* unary(std::string_view op, Expr* operand, Location where);
  Expr* step(ExprKind kind, std::string_view op, Expr* operand, Location where);
  Expr* address(Expr* operand, Location where);
  Expr* dereference(Expr* operand, Location where);
  Expr* binary(std::string_view op, Expr* left, Expr* right, Location where);
  Expr* assign(std::string_view op, Expr* left, Expr* right, Location where);
  Expr* conditional(Expr* test, Expr* yes, Expr* no, Location where);
  Expr* comma(Expr* left, Expr* right);
  Expr* index(Expr* base, Expr* subscript, Location where);
  Expr* member(Expr* base, std::string_view name, Location where);
  Expr* vector(Type type, std::vector<Expr*> parts, Location where);
  Expr* call(Function* callee, std::vector<Expr*> arguments, Location where);

 private:
  Expr* implicit(Expr* operand, Type to);
  Type common_type(std::string_view op, const Expr& left, const Expr& right, Location where);
  Type common_pointer(std::string_view op, const Expr& left, const Expr& right, Location where);
  Expr* shift(std::string_view op, Expr* left, Expr* right, Location where);
  Expr* pointer_arithmetic(std::string_view op, Expr* left, Expr* right, Location where);
  Expr* swizzle(Expr* base, std::string_view name, Location where);

  Unit& unit_;
};

bool is_null_constant(const Expr& expr);

}  // namespace kernwerk::lang
