// Older C declares its variables at the top of the function. Were they left there, all iterations would seem
// to share them.

#include <algorithm>
#include <set>

#include "loops/read/routine.hpp"

namespace kernwerk::loops {
namespace {

using Objects = std::set<const Object*>;

void add(Objects& to, const Objects& more) { to.insert(more.begin(), more.end()); }

template <class Tree>
Objects mentioned_in(const Tree& tree) {
  Objects objects;
  for_each_expression(tree, [&](const Expr& expr) { objects.insert(expr.object); });
  return objects;
}

/// The variable of `x = ...;`, or null.
Object* plainly_assigned(const Expr* expr) {
  return expr && expr->kind == ExprKind::assign && expr->text == "=" ? expr->operand().object : nullptr;
}

void for_each_statement(Stmt& stmt, const std::function<void(Stmt&)>& visit) {
  visit(stmt);
  if (stmt.setup) for_each_statement(*stmt.setup, visit);
  for (Stmt* inner : stmt.body) for_each_statement(*inner, visit);
}

class Localizer {
 public:
  explicit Localizer(Routine& routine) : routine_{routine}, unit_{routine.unit} {}

  void run() {
    Stmt& body = *routine_.body;
    Objects written;
    for_each_expression(body, [&](const Expr& expr) {
      written.insert(target_of(expr) ? root_of(*target_of(expr)) : nullptr);
    });
    for (Object* parameter : routine_.parameters) {
      if (parameter->type->is_pointer() || !written.contains(parameter)) continue;
      Stmt* copy = redeclare(*parameter, body);
      copy->objects[0]->initializer = unit_.reference(parameter, parameter->where);
      body.body.insert(body.body.begin(), copy);
    }
    live_before(body, {routine_.result}, {}, true);
    const Objects used = mentioned_in(body);
    for_each_statement(body, [&](Stmt& stmt) {
      if (stmt.kind == StmtKind::block) tidy(stmt.body, used);
    });
  }

 private:
  /// What is live where `break` and `continue` lead.
  struct Jumps {
    Objects after_break;
    Objects after_continue;
  };

  /// Gives `scope` a variable of its own in place of `object`.
  Stmt* redeclare(const Object& object, const Stmt& scope) {
    Object* own = unit_.object(object.name, object.type, object.where);
    for_each_expression(scope, [&](const Expr& expr) {
      if (expr.object == &object) const_cast<Expr&>(expr).object = own;  // The tree is this routine's own.
    });
    Stmt* declaration = unit_.statement(StmtKind::declaration, scope.where);
    declaration->objects = {own};
    return declaration;
  }

  static Objects live_before(const Expr* expr, Objects live) {
    for (; plainly_assigned(expr); expr = &expr->operand(1)) live.erase(plainly_assigned(expr));
    if (expr) add(live, mentioned_in(*expr));
    return live;
  }

  /// The variables whose values may still be read. With `localizes` it also moves declarations.
  Objects live_before(Stmt& stmt, Objects live, const Jumps& jumps, bool localizes) {
    switch (stmt.kind) {
      case StmtKind::block:
        return live_before_block(stmt, live, jumps, localizes);
      case StmtKind::declaration:
        live.erase(stmt.objects[0]);
        return live_before(stmt.objects[0]->initializer, live);
      case StmtKind::if_: {
        Objects either = stmt.body.size() == 1 ? live : Objects{};
        for (Stmt* branch : stmt.body) add(either, live_before(*branch, live, jumps, localizes));
        return live_before(stmt.value, either);
      }
      case StmtKind::while_:
      case StmtKind::do_:
      case StmtKind::for_:
        return live_before_loop(stmt, live, localizes);
      case StmtKind::switch_:
        add(live, mentioned_in(stmt));
        add(live, jumps.after_continue);
        live.insert(routine_.result);
        return live;
      case StmtKind::break_:
        return jumps.after_break;
      case StmtKind::continue_:
        return jumps.after_continue;
      case StmtKind::return_:
        return {routine_.result};
      default:
        return live_before(stmt.value, live);
    }
  }

  Objects live_before_loop(Stmt& loop, const Objects& after, bool localizes) {
    Objects live = live_before(*loop.body[0], {}, {}, false);
    add(live, after);
    add(live, live_before(loop.value, {}));
    add(live, live_before(loop.step, {}));
    if (localizes) live_before(*loop.body[0], live, {after, live}, true);
    if (!loop.setup) return live;
    live = live_before(*loop.setup, live, {}, false);
    const Object* started = plainly_assigned(loop.setup->value);
    if (localizes && started && started != routine_.result && !live.contains(started) &&
        !after.contains(started)) {
      Expr* start = loop.setup->value->operands[1];
      loop.setup = redeclare(*started, loop);
      loop.setup->objects[0]->initializer = start;
    }
    return live;
  }

  Objects live_before_block(Stmt& block, const Objects& after, const Jumps& jumps, bool localizes) {
    Objects live = after;
    for (auto inner = block.body.rbegin(); inner != block.body.rend(); ++inner) {
      live = live_before(**inner, std::move(live), jumps, localizes);
    }
    if (!localizes) return live;
    Objects kept = live;
    kept.insert({nullptr, routine_.result});
    for (const Objects* more : {&after, &jumps.after_break, &jumps.after_continue}) add(kept, *more);
    for_each_statement(block, [&](Stmt& stmt) { kept.insert(stmt.objects.begin(), stmt.objects.end()); });
    std::vector<const Object*> own;
    for_each_expression(block, [&](const Expr& expr) {
      if (kept.insert(plainly_assigned(&expr)).second) own.push_back(plainly_assigned(&expr));
    });
    for (const Object* object : own) block.body.insert(block.body.begin(), redeclare(*object, block));
    return live;
  }

  /// Drops the declarations that nothing needs, and joins `int x;` with the `x = ...;` that first mentions
  /// it.
  void tidy(std::vector<Stmt*>& statements, const Objects& used) const {
    std::map<const Object*, Stmt*> waiting;
    for (Stmt* stmt : statements) {
      Object* assigned = stmt->kind == StmtKind::expression ? plainly_assigned(stmt->value) : nullptr;
      for (const Object* object : assigned ? mentioned_in(stmt->value->operand(1)) : mentioned_in(*stmt))
        waiting.erase(object);
      if (stmt->kind == StmtKind::case_) waiting.clear();
      if (const auto declaration = waiting.extract(assigned)) {
        declaration.mapped()->kind = StmtKind::empty;
        assigned->initializer = stmt->value->operands[1];
        *stmt = {.kind = StmtKind::declaration, .where = stmt->where, .objects = {assigned}};
      } else if (stmt->kind == StmtKind::declaration && stmt->objects[0] != routine_.result) {
        const Object* object = stmt->objects[0];
        if (!object->initializer) waiting[object] = stmt;
        if (!used.contains(object) && !(object->initializer && has_side_effects(*object->initializer)))
          stmt->kind = StmtKind::empty;
      }
    }
    std::erase_if(statements, [](const Stmt* stmt) { return stmt->kind == StmtKind::empty; });
  }

  Routine& routine_;
  lang::Unit& unit_;
};

class Namer {
 public:
  explicit Namer(Routine& routine) : unit_{routine.unit} {
    for (const Object* constant : routine.constants) visible_.push_back(constant->name);
    for (const lang::Function* helper : routine.helpers) visible_.push_back(helper->name);
  }

  void function(const std::vector<Object*>& parameters, const Stmt& body) {
    const std::size_t outer = visible_.size();
    for (Object* parameter : parameters) name(*parameter);
    statement(body);
    visible_.resize(outer);
  }

 private:
  void name(Object& object) {
    const std::string_view given = object.name;
    const auto is_taken = [&] {
      return std::ranges::count(visible_, object.name) > 0 ||
             (object.name != given && unit_.names.contains(object.name));
    };
    for (int number = 2; is_taken(); ++number)
      object.name = unit_.pool.keep(fmt::format("{}_{}", given, number));
    visible_.push_back(object.name);
  }

  void statement(const Stmt& stmt) {
    if (stmt.kind == StmtKind::declaration) return name(*stmt.objects[0]);
    const std::size_t outer = visible_.size();
    if (stmt.setup) statement(*stmt.setup);
    for (const Stmt* inner : stmt.body) statement(*inner);
    visible_.resize(outer);
  }

  lang::Unit& unit_;
  std::vector<std::string_view> visible_;
};

}  // namespace

void localize_variables(Routine& routine) {
  Localizer{routine}.run();
  Namer namer{routine};
  for (const lang::Function* helper : routine.helpers) namer.function(helper->parameters, *helper->body);
  namer.function(routine.parameters, *routine.body);
}

}  // namespace kernwerk::loops
