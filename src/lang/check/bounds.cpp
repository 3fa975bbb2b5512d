// Each pointer variable gets a shadow that holds the bounds of the object that it was derived from, and each
// access becomes (t = address, __kw_allows(t, bounds) ? access through t : zero). No branch is added around a
// barrier, so barriers stay uniform.

#include "lang/check/bounds.hpp"

#include <algorithm>
#include <utility>

#include "lang/constant.hpp"
#include "lang/parse/parse.hpp"
#include "lang/parse/typing.hpp"
#include "lang/preprocess/preprocessor.hpp"
#include "support/embedded.hpp"

namespace kernwerk::lang {
namespace {

Type bounds_type() { return numeric_type(Scalar::u64, 4); }

/// A rewritten pointer or lvalue. `bounds` has no side effects, and holds once `code` has been evaluated.
struct Tracked {
  Expr* code = nullptr;
  Expr* bounds = nullptr;  ///< Null where the origin is unknown.
};

bool is_part(const Expr& expr) {
  return expr.kind == ExprKind::member || expr.kind == ExprKind::swizzle ||
         (expr.kind == ExprKind::index && expr.operand().type->is_vector());
}

/// Whether this is a constant index into an array variable, within its size.
bool is_plainly_inside(const Expr& expr) {
  if (expr.kind == ExprKind::object) return true;
  if (expr.kind != ExprKind::index || expr.operand().kind != ExprKind::convert) return false;
  const Expr& array = expr.operand().operand();
  return array.type->is_array() && integer_value(expr.operand(1)).value_or(UINT64_MAX) < array.type->count &&
         is_plainly_inside(array);
}

class BoundsChecker {
 public:
  BoundsChecker(Unit& unit, Translation& translation)
      : unit_{unit}, typing_{unit}, translation_{translation} {}

  void run() {
    const auto users = std::exchange(unit_.functions, {});
    const std::string file = "lang/check/checks.clh";
    parse(unit_, preprocess("", {std::string{embedded_files().at(file)}, file}, unit_.pool), {});
    for (Function* helper : unit_.functions) helpers_[helper->name] = helper;
    helpers_.at("__kw_start")->effects.needs_launch = true;
    translation_.checked_objects.push_back({"NULL", 1});
    for (Function* function : users) rewrite(*function);
    unit_.functions.insert(unit_.functions.end(), users.begin(), users.end());
  }

 private:
  Expr* use(Object* object) { return unit_.reference(object, where_); }
  Expr* number(std::uint64_t value) { return unit_.integer(value, size_type(), where_); }
  Expr* address_number(Expr* pointer) { return typing_.cast(pointer, size_type(), where_); }
  Expr* arithmetic(std::string_view op, Expr* a, Expr* b) { return typing_.binary(op, a, b, where_); }
  Expr* set(Expr* place, Expr* value) {
    return unit_.make(ExprKind::assign, place->type.unqualified(), where_, {place, value}, "=");
  }
  Expr* returned() { return typing_.member(typing_.dereference(use(checker_), where_), "returned", where_); }

  Expr* helper(std::string_view name, std::vector<Expr*> arguments) {
    arguments.insert(arguments.begin(), use(checker_));
    return typing_.call(helpers_.at(name), std::move(arguments), where_);
  }

  Object* new_object(Type type, std::string_view role) {
    return unit_.object(unit_.pool.keep(fmt::format("__kw_{}{}", role, ++objects_)), type.unqualified(),
                        function_->where);
  }

  Object* temporary(Type type, std::string_view role = "t") {
    return temporaries_.emplace_back(new_object(type, role));
  }

  /// Evaluates `value` among the steps, and gives the variable that then holds it.
  Expr* hoist(Expr* value, std::vector<Expr*>& steps) {
    Object* home = temporary(value->type);
    steps.push_back(set(use(home), value));
    return use(home);
  }

  Expr* after(const std::vector<Expr*>& steps, Expr* result) {
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) result = typing_.comma(*step, result);
    return result;
  }

  Expr* zero(Type type) {
    if (!type->is_record()) return typing_.cast(unit_.integer(0, int_type(), where_), type, where_);
    Object* blank = temporary(type, "zero");
    blank->initializer = unit_.make(ExprKind::list, blank->type, where_);
    return use(blank);
  }

  Expr* guarded(Expr* is_allowed, Expr* action) {
    return unit_.make(ExprKind::conditional, action->type.unqualified(), where_,
                      {is_allowed, action, zero(action->type)});
  }

  Expr* make_bounds(Expr* address, Expr* size, std::uint64_t object) {
    return typing_.vector(bounds_type(), {address, size, number(object), number(0)}, where_);
  }

  Expr* or_unlimited(Expr* bounds) { return bounds ? bounds : make_bounds(number(0), number(UINT64_MAX), 0); }

  std::uint64_t number_of(const Object& object, Type element) {
    const auto [entry, is_new] = numbers_.emplace(&object, translation_.checked_objects.size());
    element = innermost(element);
    if (is_new)
      translation_.checked_objects.push_back(
          {std::string{object.name}, is_complete(element) ? size_of(element) : 1});
    return entry->second;
  }

  Expr* allows(Expr* address, Expr* bytes, Expr* bounds, bool writes) {
    ++checks_;
    translation_.check_sites.push_back({*where_.file, where_.line, writes});
    return helper("__kw_allows", {address, bytes, bounds, number(translation_.check_sites.size() - 1)});
  }

  /// Null for what is not a pointer variable, or may change through another pointer.
  Object* shadow_of(const Object* object) {
    if (!object || !object->type->is_pointer() || object->is_address_taken ||
        object->type.place() != Space::private_)
      return nullptr;
    Object*& shadow = shadows_[object];
    if (!shadow) (shadow = temporary(bounds_type(), "bounds"))->initializer = or_unlimited(nullptr);
    return shadow;
  }

  /// The pointer, with its bounds stored in `place` on the way.
  Expr* keeping_bounds(Expr* pointer, Expr* place) {
    const Tracked tracked = track(pointer);
    std::vector<Expr*> steps;
    Expr* result = hoist(tracked.code, steps);
    steps.push_back(set(place, or_unlimited(tracked.bounds)));
    return after(steps, result);
  }

  /// Rewrites an lvalue that is not itself read or written.
  Tracked locate(Expr* place) {
    if (place->kind == ExprKind::object) {
      Expr* start = unit_.make(ExprKind::address, unit_.pointer_to(place->type, where_), where_, {place});
      return {place, make_bounds(address_number(start), number(size_of(place->type)),
                                 number_of(*place->object, place->type))};
    }
    if (!place->is_lvalue) return {value(place)};
    if (place->operands.empty()) return {place};
    const Tracked base = is_part(*place) ? locate(place->operands[0]) : track(place->operands[0]);
    place->operands[0] = base.code;
    if (place->kind == ExprKind::index) place->operands[1] = value(place->operands[1]);
    return {place, place->kind == ExprKind::literal ? nullptr : base.bounds};
  }

  /// `action` reads or writes `place`, which is changed to go through a checked pointer.
  Expr* access(Expr* place, Expr* action, bool writes) {
    Expr* whole = place;  // Without vector components, which have no address.
    while (is_part(*whole) && whole->kind != ExprKind::member) whole = whole->operands[0];
    Expr* root = whole;
    while (is_part(*root)) root = root->operands[0];
    if (root->kind == ExprKind::object && root == place) return action;
    const bool is_safe = is_plainly_inside(*root);
    Expr* bounds = locate(place).bounds;
    if (is_safe || !bounds) return action;
    where_ = root->where;
    std::vector<Expr*> steps;
    Expr* original = unit_.make(root->kind, root->type, where_);
    *original = *root;
    *root = *typing_.dereference(hoist(typing_.address(original, where_), steps), where_);
    Expr* is_allowed =
        allows(address_number(typing_.address(whole, where_)), number(size_of(whole->type)), bounds, writes);
    return after(steps, guarded(is_allowed, action));
  }

  Tracked modification(Expr* expr) {
    Expr* place = expr->operands[0];
    if (place->kind == ExprKind::object) {
      Object* shadow = shadow_of(place->object);
      if (expr->kind == ExprKind::assign) {
        Expr*& right = expr->operands[1];
        right = shadow && expr->text == "=" ? keeping_bounds(right, use(shadow)) : value(right);
      }
      return {expr, shadow ? use(shadow) : nullptr};
    }
    // The right side runs even if the store is refused: it may hold a barrier.
    std::vector<Expr*> steps;
    if (expr->kind == ExprKind::assign) expr->operands[1] = hoist(value(expr->operands[1]), steps);
    return {after(steps, access(place, expr, true))};
  }

  Tracked call(Expr* expr) {
    std::vector<Expr*> steps;
    std::vector<Expr*> added;
    for (Expr*& argument : expr->operands) {
      if (argument->type->is_pointer()) {
        added.push_back(use(temporary(bounds_type(), "bounds")));
        argument = hoist(keeping_bounds(argument, added.back()), steps);
      } else {
        argument = value(argument);
      }
    }
    ++checks_;
    barriers_ += expr->function->effects.synchronizes ? 1 : 0;
    expr->operands.insert(expr->operands.end(), added.begin(), added.end());
    expr->operands.push_back(use(checker_));
    if (!expr->type->is_pointer()) return {after(steps, expr)};
    Expr* result = hoist(expr, steps);
    Expr* bounds = hoist(returned(), steps);
    return {after(steps, result), bounds};
  }

  /// Whether a built-in function may make its access through argument `i`. The arguments are variables by
  /// now.
  Expr* allows_argument(const Expr& call, std::size_t i, Expr* bounds) {
    Expr* address = address_number(call.operands[i]);
    const Type element = call.operand(i).type->element;
    const auto bytes = [&](int count) {
      return number(static_cast<std::uint64_t>(count) * size_of(element));
    };
    if (const auto name = split_builtin_name(call.text)) {
      address = arithmetic("+", address, arithmetic("*", call.operands[i - 1], bytes(name->stride())));
      return allows(address, bytes(name->lanes), bounds, name->is_store());
    }
    if (!call.text.starts_with("async_")) return allows(address, bytes(1), bounds, true);
    Expr* count = call.operands[2];
    if (call.text.ends_with("strided_copy") && element.space == Space::global) {
      Expr* span =
          arithmetic("+", arithmetic("*", arithmetic("-", count, number(1)), call.operands[3]), number(1));
      count = guarded(count, span);
    }
    return allows(address, arithmetic("*", count, bytes(1)), bounds, i == 0);
  }

  Expr* builtin(Expr* expr) {
    barriers_ += expr->traits.synchronizes ? 1 : 0;
    std::vector<Expr*> bounds;
    for (Expr*& argument : expr->operands) {
      const Tracked tracked = track(argument);
      argument = tracked.code;
      bounds.push_back(argument->type->is_pointer() ? tracked.bounds : nullptr);
    }
    if (is_one_of(expr->text, "printf prefetch wait_group_events") ||
        std::ranges::count(bounds, nullptr) == std::ssize(bounds))
      return expr;
    where_ = expr->where;
    std::vector<Expr*> steps;
    for (Expr*& argument : expr->operands) {
      if (argument->type->kind != TypeKind::event) argument = hoist(argument, steps);
    }
    Expr* is_allowed = nullptr;
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      if (!bounds[i]) continue;
      Expr* test = allows_argument(*expr, i, bounds[i]);
      is_allowed = is_allowed ? arithmetic("&&", is_allowed, test) : test;
    }
    if (!expr->text.starts_with("async_")) return after(steps, guarded(is_allowed, expr));
    expr->operands[2] = guarded(is_allowed, expr->operands[2]);  // The whole group must still make the call.
    return after(steps, expr);
  }

  Tracked track(Expr* expr) {
    where_ = expr->where;
    const bool is_pointer = expr->type->is_pointer();
    if (expr->kind == ExprKind::object) {
      Object* shadow = shadow_of(expr->object);
      return {expr, shadow ? use(shadow) : nullptr};
    }
    if (expr->type->is_array() && expr->is_lvalue) return locate(expr);
    if (expr->is_lvalue) return {access(expr, expr, false)};
    if (expr->kind == ExprKind::assign || expr->kind == ExprKind::postfix ||
        (expr->kind == ExprKind::unary && expr->text.size() == 2)) {
      return modification(expr);
    }
    if (expr->kind == ExprKind::call) return call(expr);
    if (expr->kind == ExprKind::builtin) return {builtin(expr)};
    if (is_pointer && expr->kind == ExprKind::convert && is_null_constant(expr->operand())) {
      return {expr, make_bounds(number(0), number(0), 0)};
    }
    if (is_pointer && expr->kind == ExprKind::conditional) {
      Object* bounds = temporary(bounds_type(), "bounds");
      expr->operands = {value(expr->operands[0]), keeping_bounds(expr->operands[1], use(bounds)),
                        keeping_bounds(expr->operands[2], use(bounds))};
      return {expr, use(bounds)};
    }
    Expr* bounds = nullptr;
    for (Expr*& operand : expr->operands) {
      if (!operand) continue;
      const bool is_place = expr->kind == ExprKind::address || operand->type->is_array();
      const Tracked tracked = is_place && operand->is_lvalue ? locate(operand) : track(operand);
      operand = tracked.code;
      if (is_place || operand->type->is_pointer()) bounds = tracked.bounds;
    }
    return {expr, is_pointer ? bounds : nullptr};
  }

  Expr* value(Expr* expr) { return track(expr).code; }

  void rewrite(Stmt& stmt) {
    for (Object* object : stmt.objects) {
      if (!object->initializer || object->type.space == Space::constant) continue;
      Object* shadow = shadow_of(object);
      object->initializer =
          shadow ? keeping_bounds(object->initializer, use(shadow)) : value(object->initializer);
    }
    if (stmt.setup) rewrite(*stmt.setup);
    const auto checks_before = checks_;
    const auto barriers_before = barriers_;
    if (stmt.value) {
      const bool returns_pointer = stmt.kind == StmtKind::return_ && stmt.value->type->is_pointer();
      stmt.value = returns_pointer ? keeping_bounds(stmt.value, returned()) : value(stmt.value);
    }
    if (stmt.step) stmt.step = value(stmt.step);
    for (Stmt* inner : stmt.body) rewrite(*inner);
    if (stmt.is_loop() && checks_ != checks_before && barriers_ == barriers_before) {
      Expr* goes_on = helper("__kw_goes_on", {});
      stmt.value = stmt.value ? arithmetic("&&", stmt.value, goes_on) : goes_on;
      stmt.unroll.reset();
    }
  }

  /// Gives each pointer parameter its shadow, and the function its checker.
  std::vector<Expr*> receive_bounds(Function& function) {
    const Function& start = *helpers_.at("__kw_start");
    std::vector<Expr*> steps;
    auto& added = function.is_kernel ? function.check_parameters : function.parameters;
    for (Object* parameter : std::vector{function.parameters}) {
      if (!parameter->type->is_pointer()) continue;
      Expr* given =
          use(added.emplace_back(new_object(function.is_kernel ? size_type() : bounds_type(), "given")));
      if (function.is_kernel)
        given = make_bounds(address_number(use(parameter)), given,
                            number_of(*parameter, parameter->type->element));
      if (Object* shadow = shadow_of(parameter)) steps.push_back(set(use(shadow), given));
    }
    const Type checker = start.parameters[0]->type;
    if (!function.is_kernel) {
      checker_ = added.emplace_back(new_object(checker, "checker"));
      return steps;
    }
    Object* state = temporary(checker->element, "state");
    checker_ = temporary(checker, "checker");
    checker_->initializer = typing_.address(use(state), where_);
    steps.push_back(
        helper("__kw_start", {use(added.emplace_back(new_object(start.parameters[1]->type, "report")))}));
    function.effects.needs_launch = true;
    return steps;
  }

  void rewrite(Function& function) {
    function_ = &function;
    where_ = function.where;
    const std::vector<Expr*> steps = receive_bounds(function);
    rewrite(*function.body);
    std::vector<Stmt*> opening{unit_.statement(StmtKind::declaration, function.where)};
    opening[0]->objects = std::exchange(temporaries_, {});
    for (Expr* step : steps) opening.push_back(unit_.statement(StmtKind::expression, function.where, step));
    auto& body = function.body->body;
    const bool starts_with_pragma = !body.empty() && body[0]->kind == StmtKind::pragma;
    body.insert(body.begin() + (starts_with_pragma ? 1 : 0), opening.begin(), opening.end());
  }

  Unit& unit_;
  Typing typing_;
  Translation& translation_;
  std::unordered_map<std::string_view, Function*> helpers_;
  std::unordered_map<const Object*, Object*> shadows_;
  std::unordered_map<const Object*, std::uint64_t> numbers_;
  std::size_t objects_ = 0;
  std::size_t checks_ = 0;
  int barriers_ = 0;

  Function* function_ = nullptr;
  Object* checker_ = nullptr;
  std::vector<Object*> temporaries_;
  Location where_;
};

}  // namespace

void add_bounds_checks(Unit& unit, Translation& translation) { BoundsChecker{unit, translation}.run(); }

}  // namespace kernwerk::lang
