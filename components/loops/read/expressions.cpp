// Values, on their way into a Routine.

#include <algorithm>

#include "loops/read/c_file.hpp"
#include "loops/read/lowering.hpp"

namespace kernwerk::loops {
namespace {

using lang::fail_at;

/// Writing calls out can double a function at each level.
constexpr std::size_t most_nodes = 200'000;

/// What the function returns, if it does nothing else.
const Expr* only_result(const lang::Function& function) {
  if (!function.body || function.body->body.size() != 1) return nullptr;
  const Stmt& only = *function.body->body[0];
  return only.kind == StmtKind::return_ && only.value && !has_side_effects(*only.value) ? only.value
                                                                                        : nullptr;
}

}  // namespace

Expr* Lowering::node_like(const Expr& expr, std::vector<Expr*> operands) {
  if (++nodes_ > most_nodes) {
    fail_at(expr.where, "with its calls written out, '{}' has more than {} operations",
            routine_.signature.name, most_nodes);
  }
  Expr* node = unit_.make(expr.kind, expr.type, expr.where, std::move(operands), expr.text);
  node->is_lvalue = expr.is_lvalue;
  node->is_implicit = expr.is_implicit;
  node->is_bracketed = expr.is_bracketed;
  node->value = expr.value;
  node->object = expr.object;
  node->function = expr.function;
  return node;
}

Expr* Lowering::copy(const Expr& lowered) {
  std::vector<Expr*> operands = lowered.operands;
  for (Expr*& operand : operands) operand = operand ? copy(*operand) : nullptr;
  Expr* node = node_like(lowered, std::move(operands));
  if (const auto row = routine_.row_lengths.find(&lowered); row != routine_.row_lengths.end()) {
    routine_.row_lengths[node] = row->second;
  }
  return node;
}

Expr* Lowering::value_in_place(const Expr* expr) {
  Statements* const output = std::exchange(output_, nullptr);
  Expr* copied = expr ? value(*expr) : nullptr;
  output_ = output;
  return copied;
}

Expr* Lowering::value(const Expr& expr) {
  if (expr.type->is_pointer()) {
    fail_at(expr.where,
            "'{}': a pointer can be subscripted, passed to a function, named once in a block, or swapped; it "
            "cannot be tested or moved",
            speller_.text(expr));
  }
  if (expr.kind == ExprKind::string) fail_at(expr.where, "strings are not supported");
  if (expr.kind == ExprKind::index || expr.kind == ExprKind::dereference) return element(expr);
  if (expr.kind == ExprKind::call) return call(expr);
  if (expr.kind == ExprKind::object) {
    if (expr.object->is_program_scope) return unit_.reference(constant(expr), expr.where);
    if (!values_.contains(expr.object)) fail_at(expr.where, "'{}' has no value here", expr.object->name);
    Expr* copied = copy(*values_[expr.object]);
    if (copied->kind == ExprKind::object) {
      copied->where = expr.where;
      copied->text = expr.object->name;
    }
    return copied;
  }
  const bool is_sequenced = expr.kind == ExprKind::conditional || expr.kind == ExprKind::comma ||
                            (expr.kind == ExprKind::binary && lang::is_logical(expr.text));
  std::vector<Expr*> operands;
  for (const Expr* operand : expr.operands) {
    const bool comes_later = is_sequenced && !operands.empty();
    operands.push_back(comes_later || !operand ? value_in_place(operand) : value(*operand));
    if (operand && !operands.back()) fail_at(operand->where, "this call needs a statement of its own");
  }
  Expr* copied = node_like(expr, std::move(operands));
  if (expr.kind == ExprKind::member) copied->text = unit_.pool.keep(speller_.text(expr));
  return copied;
}

/// A value that moves to where C would not convert it alike.
Expr* Lowering::argument(const Expr& expr) {
  Expr* copied = value(expr);
  copied->is_implicit = false;
  return copied;
}

Expr* Lowering::call(const Expr& expr) {
  const lang::Function& callee = *expr.function;
  const auto is_pointer = [](const Expr* operand) { return operand->type->is_pointer(); };
  const auto changes_data = [](const Expr* operand) { return has_side_effects(*operand); };
  const Expr* result = only_result(callee);
  if (result && std::ranges::none_of(expr.operands, changes_data)) return substitute_call(expr, *result);
  if (std::ranges::any_of(expr.operands, is_pointer)) return inline_call(expr);
  std::vector<Expr*> operands = expr.operands;
  for (Expr*& operand : operands) operand = value(*operand);
  Expr* copied = node_like(expr, std::move(operands));
  if (math_name(callee).empty()) copied->function = helper(callee, expr.where);
  return copied;
}

/// So the analysis sees through functions that make a subscript or choose the larger of two values.
Expr* Lowering::substitute_call(const Expr& call, const Expr& result) {
  const lang::NestingGuard guard{depth_, call.where};
  std::vector<Pointer> arguments;
  for (const Expr* operand : call.operands) {
    arguments.push_back(operand->type->is_pointer() ? pointer(*operand) : Pointer{argument(*operand)});
  }
  enter({call.function}, call.where);
  const std::size_t aliases = visible_.size();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Object* parameter = call.function->parameters[i];
    if (parameter->type->is_pointer()) {
      visible_.push_back(&aliases_.emplace_back(Alias{parameter, arguments[i]}));
      for (Type row = parameter->type->element; row->is_array(); row = row->element)
        lengths_.erase(row->length);
    } else {
      values_[parameter] = arguments[i].base;
    }
  }
  Expr* copied = argument(result);
  visible_.resize(aliases);
  frames_.pop_back();
  return copied;
}

Object* Lowering::constant(const Expr& name) {
  const Object& object = *name.object;
  if (!values_.contains(&object)) {
    const lang::NestingGuard guard{depth_, name.where};
    if (!object.type.is_const || !object.initializer || innermost(object.type)->is_pointer()) {
      fail_at(name.where, "'{}' is a global variable: make it a parameter, or a constant", object.name);
    }
    Object* copied = unit_.object(object.name, object.type, object.where);
    copied->is_program_scope = true;
    copied->initializer = value_in_place(object.initializer);
    routine_.constants.push_back(copied);
    values_[&object] = unit_.reference(copied, name.where);
  }
  return values_[&object]->object;
}

}  // namespace kernwerk::loops
