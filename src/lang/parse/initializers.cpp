// C99 initialisers. Designators and left-out braces are resolved here, so the tree has one list per
// aggregate.

#include "lang/constant.hpp"
#include "lang/parse/parser.hpp"

namespace kernwerk::lang {
namespace {

bool is_aggregate(Type type) { return type->is_array() || type->is_record(); }

bool fills_characters(const Expr& value, Type type) {
  return value.kind == ExprKind::string && type->is_array() && type->element->is_integer() &&
         size_of(type->element) == 1;
}

}  // namespace

/// The place in a braced list that the next value goes to.
class Parser::ListCursor {
 public:
  ListCursor(Unit& unit, Expr* list) : unit_{unit}, path_{{list}} {}

  Type list_type() const { return path_.back().list->type; }

  Type type() const {
    const Type list = list_type();
    return list->is_array() ? list->element : list->record->fields[path_.back().index].type.unqualified();
  }

  void rewind() { path_.resize(1); }

  void move_to(std::uint64_t index, Location where) {
    path_.back().index = index;
    if (is_past_end()) fail_at(where, "this index is past the end of '{}'", to_string(list_type()));
  }

  /// Leaves the lists whose braces were left out and which are full.
  void find_room(Location where) {
    while (is_past_end()) {
      if (path_.size() == 1) fail_at(where, "too many initializers for '{}'", to_string(list_type()));
      path_.pop_back();
      advance();
    }
  }

  void enter(Location where) {
    const Type inner = type();
    if (!is_aggregate(inner) || !is_complete(inner))
      fail_at(where, "'{}' has no parts to initialize", to_string(inner));
    Expr*& list = slot(where);
    if (list && list->kind != ExprKind::list)
      fail_at(where, "overriding a part of an earlier initializer is not supported");
    if (!list) list = unit_.make(ExprKind::list, inner, where);
    path_.push_back({list});
  }

  void put(Expr* value) {
    if (!is_complete(type())) fail_at(value->where, "a flexible array member cannot be initialized");
    slot(value->where) = value;
    for (Level& level : path_)
      level.list->depth = std::max(level.list->depth, value->depth + static_cast<int>(path_.size()));
    advance();
  }

 private:
  struct Level {
    Expr* list = nullptr;
    std::uint64_t index = 0;
  };

  bool is_union() const { return list_type()->is_record() && list_type()->record->is_union; }

  bool is_past_end() const {
    const Type list = list_type();
    if (list->is_record()) return path_.back().index >= list->record->fields.size();
    return list->count != 0 && path_.back().index >= list->count;
  }

  void advance() { path_.back().index = is_union() ? UINT32_MAX : path_.back().index + 1; }

  Expr*& slot(Location where) {
    auto& [list, index] = path_.back();
    if (is_union() && list->operands.size() != index + 1) list->operands.clear();
    if (index >= list->operands.size()) {
      unit_.initializer_elements += index + 1 - list->operands.size();
      if (unit_.initializer_elements > limits::initializer_elements) {
        fail_at(where, "the program's initializers have more than {} elements", limits::initializer_elements);
      }
      list->operands.resize(index + 1);
    }
    return list->operands[index];
  }

  Unit& unit_;
  std::vector<Level> path_;
};

Expr* Parser::initializer(Type& type) {
  Expr* value = peek().is("{") ? braced_initializer(type.unqualified())
                               : initial_value(assignment(), type.unqualified());
  if (type->is_array() && type->count == 0) {
    if (value->operands.empty()) fail_at(value->where, "an array needs an element");
    const auto alignment = type.alignment;
    type = unit_.array_of(type.target(), value->operands.size(), value->where);
    type.alignment = alignment;
    value->type = type.unqualified();
  }
  return value;
}

Expr* Parser::initial_value(Expr* value, Type type) {
  if (!fills_characters(*value, type)) return typing_.convert(value, type);
  if (type->count != 0 && value->text.size() > type->count)
    fail_at(value->where, "this string is too long for '{}'", to_string(type));
  std::vector<Expr*> characters;
  for (const char c : value->text) {
    const auto code = is_signed(type->element->scalar) ? std::int64_t{static_cast<signed char>(c)}
                                                       : static_cast<unsigned char>(c);
    characters.push_back(unit_.integer(static_cast<std::uint64_t>(code), int_type(), value->where));
  }
  if (type->count == 0) characters.push_back(unit_.integer(0, int_type(), value->where));
  return unit_.make(ExprKind::list, type, value->where, std::move(characters));
}

Expr* Parser::braced_initializer(Type type) {
  const Location where = expect("{").where;
  const NestingGuard guard{depth_, where};
  if (!is_aggregate(type) ||
      (peek().kind == TokenKind::string && fills_characters({.kind = ExprKind::string}, type))) {
    std::vector<Expr*> parts;
    while (!peek().is("}") && (parts.empty() || (accept(",") && !peek().is("}")))) {
      parts.push_back(peek().is("{") && !type->is_vector() ? braced_initializer(type) : assignment());
    }
    expect("}");
    if (parts.empty()) parts.push_back(unit_.integer(0, int_type(), where));
    if (parts.size() == 1 && parts[0]->kind == ExprKind::list) return parts[0];
    if (parts.size() == 1 &&
        (!type->is_vector() || parts[0]->type->is_vector() || integer_value(*parts[0]) == 0U)) {
      return initial_value(parts[0], type);
    }
    if (!type->is_vector() || parts.size() == 1)
      fail_at(where, "wrong number of initializers for '{}'", to_string(type));
    return typing_.vector(type, std::move(parts), where);
  }
  if (type->is_record() && !is_complete(type)) fail_at(where, "'{}' is incomplete", to_string(type));
  Expr* list = unit_.make(ExprKind::list, type, where);
  ListCursor cursor{unit_, list};
  while (!peek().is("}")) {
    designators(cursor);
    cursor.find_room(peek().where);
    if (peek().is("{")) {
      cursor.put(braced_initializer(cursor.type()));
    } else {
      Expr* value = assignment();
      while (is_aggregate(cursor.type()) && !fills_characters(*value, cursor.type()) &&
             !same_shape(value->type, cursor.type())) {
        cursor.enter(value->where);
      }
      cursor.put(initial_value(value, cursor.type()));
    }
    if (!accept(",")) break;
  }
  expect("}");
  return list;
}

void Parser::designators(ListCursor& cursor) {
  if (!peek().is("[") && !peek().is(".")) return;
  cursor.rewind();
  for (bool is_first = true; peek().is("[") || peek().is("."); is_first = false) {
    const Token& mark = take();
    if (!is_first) cursor.enter(mark.where);
    if (mark.is("[") != cursor.list_type()->is_array()) {
      fail_at(mark.where, "this designator does not fit '{}'", to_string(cursor.list_type()));
    }
    if (mark.is("[")) {
      cursor.move_to(constant("an index", 0, UINT32_MAX), mark.where);
      expect("]");
      continue;
    }
    for (const std::string_view field = identifier().text;; cursor.enter(mark.where)) {
      const Record& record = *cursor.list_type()->record;
      if (!record.field_of.contains(field))
        fail_at(mark.where, "'{}' has no member '{}'", to_string(cursor.list_type()), field);
      cursor.move_to(record.field_of.at(field), mark.where);
      if (!record.fields[record.field_of.at(field)].name.empty()) break;
    }
  }
  expect("=");
}

}  // namespace kernwerk::lang
