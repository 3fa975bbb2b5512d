#pragma once

// Builds the expressions that bounds checks are made of, inside one function at a time.

#include "lang/check/report.hpp"
#include "lang/parse/typing.hpp"
#include "lang/translate.hpp"

namespace kernwerk::lang {

class CheckWriter {
 public:
  /// Expressions to evaluate, in order, before the one that is being built.
  using Steps = std::vector<Expr*>;

  /// The call of a built-in function, guarded if it touches memory or an image.
  /// `bounds` has those of each argument, or null.
  Expr* guard_builtin(Expr* call, const std::vector<Expr*>& bounds);

 protected:
  CheckWriter(Unit& unit, Translation& translation) : unit_{unit}, typing_{unit}, translation_{translation} {}

  static Type bounds_type() { return numeric_type(Scalar::u64, 4); }

  Expr* use(Object* object) { return unit_.reference(object, where_); }
  Expr* number(std::uint64_t value) { return unit_.integer(value, size_type(), where_); }
  Expr* address_number(Expr* pointer) { return typing_.cast(pointer, size_type(), where_); }
  Expr* arithmetic(std::string_view op, Expr* a, Expr* b) { return typing_.binary(op, a, b, where_); }
  /// Either may be null, for no test.
  Expr* both(Expr* a, Expr* b) { return a && b ? arithmetic("&&", a, b) : a ? a : b; }
  Expr* set(Expr* place, Expr* value);
  /// Calls a function of checks.clh.
  Expr* helper(std::string_view name, std::vector<Expr*> arguments);

  Object* new_object(Type type, std::string_view role);
  Object* temporary(Type type, std::string_view role = "t");
  /// Evaluates `value` among the steps, and gives the variable that then holds it.
  Expr* hoist(Expr* value, Steps& steps);
  Expr* after(const Steps& steps, Expr* result);
  Expr* zero(Type type);
  /// The action if it is allowed, and else zero. Without a test, the action.
  Expr* guarded(Expr* is_allowed, Expr* action);

  Expr* make_bounds(Expr* address, Expr* size, std::uint64_t object);
  /// Adds something for messages to name, and gives its number.
  std::uint64_t add_name(std::string_view name, Type element);
  /// The number of the variable, the same each time.
  std::uint64_t number_of(const Object& object, Type element);

  Expr* allows(Expr* address, Expr* bytes, Expr* bounds, bool writes);
  /// For what has no address: a vector's component, or a pixel. `whole` is the vector or the image.
  Expr* allows_index(const Expr& whole, Axis axis, Expr* index, Expr* size, bool writes);

  Unit& unit_;
  Typing typing_;
  Translation& translation_;
  std::unordered_map<std::string_view, Function*> helpers_;

  Function* function_ = nullptr;
  Object* checker_ = nullptr;  ///< Points to the work-item's __kw_checker.
  std::vector<Object*> temporaries_;
  Location where_;

 private:
  Expr* new_site(bool writes);

  // builtins.cpp
  Expr* allows_argument(const Expr& call, std::size_t i, Expr* bounds);
  Expr* guard_pixel(Expr* call);

  std::unordered_map<const Object*, std::uint64_t> numbers_;
  std::size_t objects_ = 0;
};

}  // namespace kernwerk::lang
