// Statements and functions, on their way into a Routine.

#include <algorithm>

#include "lang/constant.hpp"
#include "loops/read/c_file.hpp"
#include "loops/read/lowering.hpp"

namespace kernwerk::loops {
namespace {

using lang::fail_at;

bool ends_with(const Stmt& block, StmtKind jump) {
  return !block.body.empty() && block.body.back()->kind == jump;
}

bool has_continue(const Stmt& stmt) {
  return stmt.kind == StmtKind::continue_ ||
         std::ranges::any_of(stmt.body, [](const Stmt* inner) { return has_continue(*inner); });
}

lang::Parameter describe(const Object& parameter) {
  const bool is_buffer = parameter.type->is_pointer();
  const Type type = is_buffer ? innermost(parameter.type->element) : parameter.type;
  if (type->is_pointer() || !is_complete(type)) {
    fail_at(parameter.where, "'{}' has type '{}'; a buffer holds numbers or structs", parameter.name,
            to_string(parameter.type));
  }
  return {.name = std::string{parameter.name},
          .kind = is_buffer ? lang::ParameterKind::global_pointer : lang::ParameterKind::value,
          .element = {type->scalar, 1, size_of(type)},
          .type_name = to_string(type) + (is_buffer ? "*" : ""),
          .read_only = is_buffer && type.is_const};
}

}  // namespace

Lowering::Lowering(Routine& routine)
    : routine_{routine}, unit_{routine.unit}, typing_{routine.unit}, speller_{routine.unit, false} {
  for (const lang::Function* function : unit_.functions) {
    for_each_expression(*function->body, [&](const Expr& expr) {
      if (const Expr* target = target_of(expr)) assigned_.insert(target->object);
    });
  }
}

void Lowering::entry(const lang::Function& function) {
  routine_.signature.name = function.name;
  routine_.body = unit_.statement(StmtKind::block, function.where);
  output_ = &routine_.body->body;
  if (!function.result->is_void()) {
    if (function.result->is_pointer()) fail_at(function.where, "'{}' cannot return a pointer", function.name);
    routine_.result = variable("result", function.result, function.where, nullptr);
  }
  enter({&function, routine_.result}, function.where);
  for (const Object* parameter : function.parameters) {
    routine_.signature.parameters.push_back(describe(*parameter));
    if (parameter->type->is_pointer()) {
      routine_.parameters.push_back(buffer(*parameter, parameter->declared_array));
    } else {
      routine_.parameters.push_back(
          unit_.object(parameter->name, parameter->type.unqualified(), parameter->where));
      values_[parameter] = unit_.reference(routine_.parameters.back(), parameter->where);
    }
  }
  sequence(function.body->body, StmtKind::return_);
  check_swaps();
}

void Lowering::enter(const Frame& frame, Location where) {
  if (!frame.function->body) fail_at(where, "'{}' is declared but never defined", frame.function->name);
  if (std::ranges::count(frames_, frame.function, &Frame::function) > 0) {
    fail_at(where, "this call of '{}' is recursive, which devices cannot run", frame.function->name);
  }
  frames_.push_back(frame);
}

Stmt* Lowering::block(std::span<Stmt* const> statements, Location where, StmtKind tail, bool has_cases) {
  const lang::NestingGuard guard{depth_, where};
  Stmt* copied = unit_.statement(StmtKind::block, where);
  Statements* const outer = std::exchange(output_, &copied->body);
  const int outer_block = std::exchange(block_, has_cases ? -depth_ : depth_);
  const std::size_t aliases = visible_.size();
  sequence(statements, tail);
  visible_.resize(aliases);
  block_ = outer_block;
  output_ = outer;
  return copied;
}

void Lowering::sequence(std::span<Stmt* const> statements, StmtKind tail) {
  while (!statements.empty()) {
    if (const std::size_t taken = swap(statements)) {
      statements = statements.subspan(taken);
      continue;
    }
    const Stmt& stmt = *statements[0];
    statements = statements.subspan(1);
    // What follows `if (...) continue;` is the other branch, and so its condition is known there.
    const bool can_jump = tail != StmtKind::empty;
    if (can_jump && stmt.kind == StmtKind::if_ && stmt.body.size() == 1 && ends_with(*stmt.body[0], tail)) {
      return branch(stmt, statements, tail);
    }
    if (can_jump && stmt.kind == tail) return leave(stmt, tail);
    statement(stmt, statements.empty() ? tail : StmtKind::empty);
  }
}

void Lowering::statement(const Stmt& stmt, StmtKind tail) {
  switch (stmt.kind) {
    case StmtKind::empty:
    case StmtKind::pragma:
    case StmtKind::label:
      return;
    case StmtKind::goto_:
      fail_at(stmt.where, "goto is not supported");
    case StmtKind::block:
      return output_->push_back(block(stmt.body, stmt.where, tail));
    case StmtKind::declaration:
      for (const Object* object : stmt.objects) declare(*object);
      return;
    case StmtKind::expression:
      return evaluate(*stmt.value);
    case StmtKind::if_:
      return branch(stmt, std::span{stmt.body}.subspan(1), tail);
    case StmtKind::while_:
    case StmtKind::do_:
    case StmtKind::for_:
      return loop(stmt);
    case StmtKind::switch_:
    case StmtKind::case_: {
      if (stmt.kind == StmtKind::case_ && block_ >= 0)
        fail_at(stmt.where, "a case must stand in its switch's own block");
      Stmt* copied = unit_.statement(stmt.kind, stmt.where, stmt.value ? value(*stmt.value) : nullptr);
      if (!stmt.body.empty()) copied->body = {block(stmt.body[0]->body, stmt.where, StmtKind::empty, true)};
      return output_->push_back(copied);
    }
    case StmtKind::break_:
    case StmtKind::continue_:
    case StmtKind::return_:
      return leave(stmt, tail);
  }
}

void Lowering::branch(const Stmt& stmt, std::span<Stmt* const> rest, StmtKind tail) {
  Stmt* copied = unit_.statement(StmtKind::if_, stmt.where, value(*stmt.value));
  copied->body = {block(stmt.body[0]->body, stmt.where, tail)};
  if (rest.size() == 1 && rest[0]->kind == StmtKind::block) rest = rest[0]->body;
  if (!rest.empty()) copied->body.push_back(block(rest, stmt.where, tail));
  if (copied->body[0]->body.empty() && copied->body.size() == 2) {
    copied->value = typing_.unary("!", copied->value, stmt.where);
    copied->body.erase(copied->body.begin());
  }
  output_->push_back(copied);
}

void Lowering::loop(const Stmt& stmt) {
  Stmt* copied = unit_.statement(stmt.kind, stmt.where);
  for (const std::string_view pragma : stmt.loop_pragmas) {
    if (!pragma.starts_with("kernwerk")) continue;
    if (pragma != "kernwerk independent" && pragma != "kernwerk serial") {
      fail_at(stmt.where, "'#pragma {}' is neither 'kernwerk independent' nor 'kernwerk serial'", pragma);
    }
    copied->loop_pragmas.push_back(pragma);
  }
  copied->unroll = stmt.unroll;
  const std::size_t before = output_->size();
  if (stmt.setup) statement(*stmt.setup, StmtKind::empty);
  ++loops_;
  copied->value = value_in_place(stmt.value);
  copied->step = value_in_place(stmt.step);
  copied->body = {block(stmt.body[0]->body, stmt.where, StmtKind::continue_)};
  --loops_;

  // The head keeps the one statement that starts the stepped variable; any others go before the loop.
  const Expr* stepped = copied->step ? target_of(*copied->step) : nullptr;
  const auto mentions_it = [&](const Stmt* setup) {
    bool found = !setup->objects.empty() && setup->objects[0] == stepped->object;
    for_each_expression(*setup, [&](const Expr& expr) { found |= expr.object == stepped->object; });
    return found;
  };
  const auto is_unrelated = [&](const Stmt* setup) {
    return !mentions_it(setup) && setup->kind == StmtKind::declaration && setup->objects[0]->initializer &&
           !has_side_effects(*setup->objects[0]->initializer);
  };
  if (stepped && stepped->object && output_->size() > before) {
    const auto first = output_->begin() + static_cast<std::ptrdiff_t>(before);
    const bool can_move = (*first)->kind == StmtKind::declaration && (*first)->objects[0]->initializer &&
                          without_conversions(*(*first)->objects[0]->initializer).kind == ExprKind::integer;
    if (can_move && std::all_of(first + 1, output_->end(), is_unrelated) && mentions_it(*first)) {
      std::rotate(first, first + 1, output_->end());
    }
    const Stmt& last = *output_->back();
    if ((last.kind == StmtKind::declaration || last.kind == StmtKind::expression) && mentions_it(&last)) {
      copied->setup = output_->back();
      output_->pop_back();
    }
  }
  if (stmt.kind == StmtKind::while_) turn_into_for(*copied);
  output_->push_back(copied);
}

/// Takes `i = start; while (i < n) { ...; i++; }`.
void Lowering::turn_into_for(Stmt& loop) {
  Statements& body = loop.body[0]->body;
  if (output_->empty() || body.empty() || body.back()->kind != StmtKind::expression || has_continue(loop))
    return;
  Expr* step = body.back()->value;
  Object* stepped = target_of(*step) ? target_of(*step)->object : nullptr;
  if (!stepped || (step->kind == ExprKind::assign && !integer_value(step->operand(1)))) return;
  Stmt& before = *output_->back();
  if (before.kind == StmtKind::declaration && before.objects[0] == stepped && stepped->initializer) {
    Expr* start = typing_.assign("=", unit_.reference(stepped, before.where),
                                 std::exchange(stepped->initializer, nullptr), before.where);
    loop.setup = unit_.statement(StmtKind::expression, before.where, start);
  } else if (before.kind == StmtKind::expression && before.value->text == "=" &&
             before.value->operand().object == stepped) {
    loop.setup = &before;
    output_->pop_back();
  } else {
    return;
  }
  loop.kind = StmtKind::for_;
  loop.step = step;
  body.pop_back();
}

void Lowering::leave(const Stmt& stmt, StmtKind tail) {
  const Frame frame = frames_.back();
  Expr* returned = nullptr;
  if (stmt.value && frame.result) {
    Expr* assignment =
        typing_.assign("=", unit_.reference(frame.result, stmt.where), value(*stmt.value), stmt.where);
    output_->push_back(unit_.statement(StmtKind::expression, stmt.where, assignment));
  } else if (stmt.value && stmt.value->type->is_void()) {
    evaluate(*stmt.value);
  } else if (stmt.value) {
    returned = value(*stmt.value);
  }
  if (stmt.kind == tail && !returned) return;
  if (stmt.kind == StmtKind::return_ && frame.is_inlined) {
    fail_at(stmt.where, "a function that takes pointers cannot return from here when another calls it");
  }
  output_->push_back(unit_.statement(stmt.kind, stmt.where, returned));
}

void Lowering::evaluate(const Expr& expr) {
  if (expr.kind == ExprKind::comma || (expr.kind == ExprKind::convert && expr.type->is_void())) {
    for (const Expr* part : expr.operands) evaluate(*part);
  } else if (expr.kind == ExprKind::assign && expr.text == "=" && expr.type->is_pointer() &&
             expr.operand().object) {
    assign_pointer(*expr.operand().object, expr.operand(1), expr.where);
  } else if (has_side_effects(expr)) {
    Expr* copied = value(expr);
    if (copied && has_side_effects(*copied))
      output_->push_back(unit_.statement(StmtKind::expression, expr.where, copied));
  }
}

Object* Lowering::variable(std::string_view name, Type type, Location where, Expr* initializer) {
  if (!output_) fail_at(where, "give this value a variable of its own, in a statement before this one");
  type.is_const = false;
  Object* object = unit_.object(name, type, where);
  object->initializer = initializer;
  output_->emplace_back(unit_.statement(StmtKind::declaration, where))->objects = {object};
  return object;
}

void Lowering::declare(const Object& object) {
  if (object.type->is_pointer()) {
    fix_lengths(object.type->element);
    if (object.initializer) assign_pointer(object, *object.initializer, object.where);
  } else if (innermost(object.type)->is_pointer()) {
    fail_at(object.where, "arrays of pointers are not supported");
  } else if (has_variable_size(object.type)) {
    if (!std::all_of(frames_.begin() + 1, frames_.end(), std::mem_fn(&Frame::is_inlined)))
      fail_at(object.where, "the size of '{}' must be a constant", object.name);
    Object* scratch = buffer(object, object.type);
    output_->emplace_back(unit_.statement(StmtKind::declaration, object.where))->objects = {scratch};
  } else {
    values_.erase(&object);
    Expr* initializer = object.initializer ? value(*object.initializer) : nullptr;
    values_[&object] =
        unit_.reference(variable(object.name, object.type, object.where, initializer), object.where);
  }
}

/// Null for a function without a value.
Expr* Lowering::inline_call(const Expr& call) {
  const lang::Function& callee = *call.function;
  if (!output_)
    fail_at(call.where, "call '{}', which takes pointers, in a statement of its own", callee.name);
  Object* result =
      callee.result->is_void() ? nullptr : variable(callee.name, callee.result, call.where, nullptr);
  // An argument may call the same function, so none is bound before all are known.
  std::vector<Pointer> arguments;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Object& parameter = *callee.parameters[i];
    if (parameter.type->is_pointer()) {
      arguments.push_back(pointer(call.operand(i)));
    } else {
      Object* copied = variable(parameter.name, parameter.type, call.where, value(call.operand(i)));
      arguments.push_back({unit_.reference(copied, call.where)});
    }
  }
  enter({&callee, result, true}, call.where);
  const std::size_t aliases = visible_.size();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Object& parameter = *callee.parameters[i];
    if (parameter.type->is_pointer()) {
      fix_lengths(parameter.type->element);
      bind(parameter, arguments[i], find_alias(without_conversions(call.operand(i)).object));
    } else {
      values_[&parameter] = arguments[i].base;
    }
  }
  sequence(callee.body->body, StmtKind::return_);
  visible_.resize(aliases);
  frames_.pop_back();
  return result ? unit_.reference(result, call.where) : nullptr;
}

lang::Function* Lowering::helper(const lang::Function& function, Location where) {
  if (const auto known = helpers_.find(&function); known != helpers_.end()) return known->second;
  enter({&function}, where);
  lang::Function* copied = unit_.function(function.name, function.where);
  copied->result = function.result;
  for (const Object* parameter : function.parameters) {
    copied->parameters.push_back(unit_.object(parameter->name, parameter->type, parameter->where));
    values_[parameter] = unit_.reference(copied->parameters.back(), parameter->where);
  }
  copied->body = block(function.body->body, function.where);
  frames_.pop_back();
  routine_.helpers.push_back(copied);
  return helpers_[&function] = copied;
}

void read_routine(Routine& routine, const lang::Source& source, const std::string& name) {
  const lang::Function& function = parse_function(routine.unit, source, name);
  Lowering{routine}.entry(function);
  localize_variables(routine);
}

}  // namespace kernwerk::loops
