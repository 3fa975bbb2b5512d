#include "lang/check/writer.hpp"

namespace kernwerk::lang {

Expr* CheckWriter::set(Expr* place, Expr* value) {
  return unit_.make(ExprKind::assign, place->type.unqualified(), where_, {place, value}, "=");
}

Expr* CheckWriter::helper(std::string_view name, std::vector<Expr*> arguments) {
  arguments.insert(arguments.begin(), use(checker_));
  return typing_.call(helpers_.at(name), std::move(arguments), where_);
}

Object* CheckWriter::new_object(Type type, std::string_view role) {
  return unit_.object(unit_.pool.keep(fmt::format("__kw_{}{}", role, ++objects_)), type.unqualified(),
                      function_->where);
}

Object* CheckWriter::temporary(Type type, std::string_view role) {
  return temporaries_.emplace_back(new_object(type, role));
}

Expr* CheckWriter::hoist(Expr* value, Steps& steps) {
  Object* home = temporary(value->type);
  steps.push_back(set(use(home), value));
  return use(home);
}

Expr* CheckWriter::after(const Steps& steps, Expr* result) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) result = typing_.comma(*step, result);
  return result;
}

Expr* CheckWriter::zero(Type type) {
  if (!type->is_record()) return typing_.cast(unit_.integer(0, int_type(), where_), type, where_);
  Object* blank = temporary(type, "zero");
  blank->initializer = unit_.make(ExprKind::list, blank->type, where_);
  return use(blank);
}

Expr* CheckWriter::guarded(Expr* is_allowed, Expr* action) {
  if (!is_allowed) return action;
  return unit_.make(ExprKind::conditional, action->type.unqualified(), where_,
                    {is_allowed, action, zero(action->type)});
}

Expr* CheckWriter::make_bounds(Expr* address, Expr* size, std::uint64_t object) {
  return typing_.vector(bounds_type(), {address, size, number(object), number(0)}, where_);
}

std::uint64_t CheckWriter::add_name(std::string_view name, Type element) {
  element = innermost(element);
  const std::uint64_t size = is_complete(element) ? size_of(element) : 1;
  translation_.checked_objects.push_back({std::string{name}, size > 0 ? size : 1});
  return translation_.checked_objects.size() - 1;
}

std::uint64_t CheckWriter::number_of(const Object& object, Type element) {
  const auto [entry, is_new] = numbers_.try_emplace(&object);
  if (is_new) entry->second = add_name(object.name, element);
  return entry->second;
}

Expr* CheckWriter::new_site(bool writes) {
  translation_.check_sites.push_back({*where_.file, where_.line, writes});
  return number(translation_.check_sites.size() - 1);
}

Expr* CheckWriter::allows(Expr* address, Expr* bytes, Expr* bounds, bool writes) {
  return helper("__kw_allows", {address, bytes, bounds, new_site(writes)});
}

Expr* CheckWriter::allows_index(const Expr& whole, Axis axis, Expr* index, Expr* size, bool writes) {
  const std::string name =
      whole.kind == ExprKind::object ? std::string{whole.object->name} : simple_name(whole.type);
  translation_.checked_objects.push_back({name, 0});
  return helper("__kw_allows_index", {index, size, number(translation_.checked_objects.size() - 1),
                                      number(static_cast<std::uint64_t>(axis)), new_site(writes)});
}

}  // namespace kernwerk::lang
