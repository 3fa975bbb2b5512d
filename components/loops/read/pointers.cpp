// Follows each pointer to the buffer or variable that it points into.

#include <algorithm>

#include "lang/constant.hpp"
#include "loops/read/lowering.hpp"

namespace kernwerk::loops {
namespace {

using lang::fail_at;

/// The two pointer variables of `to = from;` or `T* to = from;`. Both are null for any other statement.
std::pair<const Object*, const Object*> pointer_copy(const Stmt& stmt) {
  const Object* to = nullptr;
  const Expr* from = nullptr;
  if (stmt.kind == StmtKind::declaration && stmt.objects.size() == 1) {
    to = stmt.objects[0];
    from = to->initializer;
  } else if (stmt.kind == StmtKind::expression && stmt.value->kind == ExprKind::assign &&
             stmt.value->text == "=") {
    to = stmt.value->operand().object;
    from = &stmt.value->operand(1);
  }
  if (!to || !from || !to->type->is_pointer() || !without_conversions(*from).object) return {};
  return {to, without_conversions(*from).object};
}

}  // namespace

Lowering::Alias* Lowering::find_alias(const Object* name) {
  const auto found = std::find_if(visible_.rbegin(), visible_.rend(),
                                  [&](const Alias* alias) { return alias->name == name; });
  return found == visible_.rend() ? nullptr : *found;
}

Lowering::Pointer Lowering::pointer(const Expr& expr) {
  if (Alias* alias = find_alias(expr.object)) {
    ++alias->uses;
    return {alias->pointer.base, alias->pointer.offset ? copy(*alias->pointer.offset) : nullptr};
  }
  if (expr.kind == ExprKind::address && !expr.operand().type->is_array())
    return address(expr.operand(), false);
  if (expr.kind == ExprKind::binary) {
    const Pointer start = pointer(expr.operand());
    return advance(start, expr.type->element, expr.text, value(expr.operand(1)));
  }
  if (expr.kind == ExprKind::convert && expr.operand().type->is_array()) {
    const Expr& array = expr.operand();
    if (find_alias(array.object)) return pointer(array);
    if (array.kind != ExprKind::index && array.kind != ExprKind::dereference) return {value(array)};
    const Pointer row = address(array, true);
    if (row.is_in_buffer()) return row;
    Expr* offset = row.offset ? row.offset : unit_.integer(0, lang::int_type(), expr.where);
    return {unit_.make(ExprKind::index, array.type, expr.where, {copy(*row.base), offset})};
  }
  if (expr.kind == ExprKind::convert && expr.operand().type->is_pointer()) {
    const Pointer target = pointer(expr.operand());
    const Type from = expr.operand().type->element;
    const Type to = expr.type->element;
    if (target.is_in_buffer() ? same_shape(innermost(from), innermost(to))
                              : same_shape(from, to) && !has_variable_size(to)) {
      return target;
    }
    fail_at(expr.where, "a pointer to '{}' cannot become one to '{}'", to_string(from), to_string(to));
  }
  fail_at(expr.where,
          "cannot tell what '{}' points to: give a pointer its value once, in the block that uses it",
          speller_.text(expr));
}

Lowering::Pointer Lowering::address(const Expr& place, bool is_accessed) {
  if (place.kind == ExprKind::dereference) return pointer(place.operand());
  if (place.kind != ExprKind::index) return {value(place)};
  const Expr& base = place.operand();
  const Pointer start = pointer(base);
  Expr* subscript = value(place.operand(1));
  if (is_accessed && start.is_in_buffer() && base.kind == ExprKind::convert &&
      base.operand().type->is_array()) {
    routine_.row_lengths[subscript] = length(base.operand().type);
  }
  return advance(start, place.type, "+", subscript);
}

/// As C's pointers do, offsets add up in 64 bits.
Lowering::Pointer Lowering::advance(const Pointer& from, Type element, std::string_view op, Expr* steps) {
  const Location where = steps->where;
  const auto wide = [&](Expr* value) {
    return size_of(value->type) == 8 ? value : typing_.cast(value, lang::numeric_type(Scalar::i64), where);
  };
  for (; from.is_in_buffer() && element->is_array(); element = element->element) {
    if (!has_variable_size(element) && size_of(element) > 0)
      routine_.fixed_strides[from.base->object].insert(size_of(element) / size_of(innermost(element)));
    steps = typing_.binary("*", wide(steps), length(element), where);
  }
  if (!from.offset && op == "+") return {from.base, steps};
  Expr* start = from.offset ? from.offset : unit_.integer(0, lang::int_type(), where);
  return {from.base, typing_.binary(op, wide(start), steps, where)};
}

Expr* Lowering::element(const Expr& place) {
  const auto [base, offset] = address(place, true);
  if (!base->type->is_pointer() && !base->type->is_array()) {
    if (!offset || integer_value(*offset) == 0U) return copy(*base);
    fail_at(place.where, "'{}' reaches past a single variable", speller_.text(place));
  }
  Expr* subscript = offset ? offset : unit_.integer(0, lang::int_type(), place.where);
  Expr* copied = unit_.make(ExprKind::index, place.type, place.where, {copy(*base), subscript},
                            unit_.pool.keep(speller_.text(place)));
  copied->is_lvalue = true;
  return copied;
}

Expr* Lowering::length(Type array) {
  if (!array->length)
    return unit_.integer(array->count,
                         lang::numeric_type(array->count > INT32_MAX ? Scalar::i64 : Scalar::i32), {});
  const auto known = lengths_.find(array->length);
  return known == lengths_.end() ? value_in_place(array->length) : copy(*known->second);
}

/// An array keeps the lengths that it had when it was declared.
std::vector<const Expr*> Lowering::fix_lengths(Type type) {
  std::vector<const Expr*> lengths;
  for (; type->is_array(); type = type->element) {
    if (const Expr* given = type->length) {
      bool may_change = false;
      for_each_expression(*given, [&](const Expr& part) {
        may_change |= part.object && (assigned_.contains(part.object) || part.object->is_address_taken ||
                                      !part.type->is_scalar());
      });
      lengths_[given] = may_change ? fixed(value(*given), "length") : value(*given);
    }
    lengths.push_back(length(type));
  }
  return lengths;
}

Object* Lowering::buffer(const Object& object, Type array) {
  Type element = innermost(object.type.target());
  element.space = lang::Space::global;
  Object* copied = unit_.object(object.name, unit_.pointer_to(element, object.where), object.where);
  if (array.shape && array->count > 0) {
    routine_.shapes[copied] = fix_lengths(array);
  } else {
    fix_lengths(object.type.target());
  }
  bind(object, {unit_.reference(copied, object.where)});
  return copied;
}

/// The value that the expression has now.
Expr* Lowering::fixed(Expr* value, std::string_view name) {
  if (!value || integer_value(*value)) return value;
  return unit_.reference(variable(name, value->type.unqualified(), value->where, value), value->where);
}

Expr* Lowering::fixed_place(const Expr& place, std::string_view name) {
  if (place.kind == ExprKind::object) return copy(place);
  if (!root_of(place)) fail_at(place.where, "'{}' must point into a buffer or a variable", name);
  std::vector<Expr*> operands{fixed_place(place.operand(), name)};
  if (place.kind == ExprKind::index) operands.push_back(fixed(copy(place.operand(1)), name));
  return node_like(place, std::move(operands));
}

void Lowering::bind(const Object& name, const Pointer& target, Alias* copied_from) {
  const Pointer now{fixed_place(*target.base, name.name), fixed(target.offset, name.name)};
  visible_.push_back(&aliases_.emplace_back(Alias{&name, now, block_, loops_, copied_from}));
}

void Lowering::assign_pointer(const Object& name, const Expr& from, Location where) {
  const Alias* former = find_alias(&name);
  if (block_ < 0 || name.is_program_scope || (former && former->block != block_)) {
    fail_at(where, "'{}' would point to different places here: subscript it, or swap it with another",
            name.name);
  }
  bind(name, pointer(from), find_alias(without_conversions(from).object));
}

/// Takes `t = a; a = b; b = t;`, or a longer round. The buffers change places and the names keep theirs, so
/// any other name for them is no longer right.
std::size_t Lowering::swap(std::span<Stmt* const> statements) {
  const auto [spare, first] = pointer_copy(*statements[0]);
  std::vector<const Object*> round{first};
  while (round.back() != spare) {
    if (round.size() == statements.size()) return 0;
    const auto [to, from] = pointer_copy(*statements[round.size()]);
    if (to != round.back()) return 0;
    round.push_back(from);
  }
  round.pop_back();
  if (round.size() < 2) return 0;
  const Location where = statements[0]->where;
  std::vector<Object*> buffers;
  for (const Object* pointer : round) {
    Alias* name = find_alias(pointer);
    if (!name || name->pointer.offset || name->loops > 0 || find_alias(spare) ||
        std::ranges::count(routine_.parameters, name->pointer.base->object) == 0 ||
        !name->pointer.is_in_buffer() || std::ranges::count(round, pointer) > 1 ||
        !same_shape(element_of(*first), element_of(*pointer))) {
      fail_at(where, "only parameters of one type can be swapped, or copies made outside loops");
    }
    ++name->uses;
    const Object* swapped = buffers.emplace_back(name->pointer.base->object);
    for (Alias* other : visible_) {
      if (other == name || root_of(*other->pointer.base) != swapped) continue;
      const Alias* origin = name;
      while (origin && origin != other) origin = origin->copied_from;
      other->most_uses = std::min(other->most_uses, origin ? 1 : 0);
    }
  }
  for (std::size_t i = 1; i < buffers.size(); ++i) {
    output_->emplace_back(unit_.statement(StmtKind::pragma, where))->objects = {buffers[i - 1], buffers[i]};
  }
  return round.size() + 1;
}

void Lowering::check_swaps() const {
  for (const Alias& alias : aliases_) {
    if (alias.uses <= alias.most_uses) continue;
    fail_at(alias.name->where,
            "'{}' is used although its buffer is swapped under another name; use that name throughout",
            alias.name->name);
  }
}

}  // namespace kernwerk::loops
