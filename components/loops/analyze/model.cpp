#include "loops/analyze/model.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

using Role = Variable::Role;

constexpr std::size_t most_statements = 5000;
constexpr std::size_t most_levels = 12;
constexpr double guessed_trips = 1000;
constexpr double guessed_uncounted_trips = 30;

/// The first jump that leads out of the statement, of those whose kind is not caught, or the first swap.
const Stmt* escape_from(const Stmt& stmt, bool catches_break, bool catches_continue) {
  if (stmt.kind == StmtKind::return_ || is_swap(stmt) || (stmt.kind == StmtKind::break_ && !catches_break) ||
      (stmt.kind == StmtKind::continue_ && !catches_continue)) {
    return &stmt;
  }
  for (const Stmt* inner : stmt.body) {
    const bool ends_here = stmt.is_loop() || stmt.kind == StmtKind::switch_;
    if (const Stmt* jump =
            escape_from(*inner, catches_break || ends_here, catches_continue || stmt.is_loop()))
      return jump;
  }
  return nullptr;
}

bool may_jump(const Stmt& stmt) {
  return stmt.kind == StmtKind::break_ || stmt.kind == StmtKind::continue_ ||
         stmt.kind == StmtKind::return_ ||
         std::ranges::any_of(stmt.body, [](const Stmt* inner) { return may_jump(*inner); });
}

void add_swapped(const Stmt& stmt, std::set<const Object*>& objects) {
  if (is_swap(stmt)) objects.insert(stmt.objects.begin(), stmt.objects.end());
  for (const Stmt* inner : stmt.body) add_swapped(*inner, objects);
}

class Builder {
 public:
  explicit Builder(Model& model) : model_{model}, integers_{model.integers} {}

  void build() {
    const Routine& routine = model_.routine;
    add_swapped(*routine.body, written_);
    for_each_expression(*routine.body, [&](const Expr& expr) {
      if (const Expr* target = target_of(expr)) written_.insert(root_of(*target));
    });
    for (const Object* constant : routine.constants) model_.variables[constant] = {};
    for (const Object* parameter : routine.parameters) {
      model_.variables[parameter] = {.role = parameter->type->is_pointer() ? Role::buffer : Role::given,
                                     .is_written = written_.contains(parameter)};
    }
    const Scope& everywhere = integers_.scopes.emplace_back();
    for (const Object* parameter : routine.parameters) {
      if (!routine.shapes.contains(parameter)) continue;
      for (const Expr* length : routine.shapes.at(parameter))
        model_.shapes[parameter].push_back(integers_.value(*length, everywhere));
    }
    integers_.assumptions.clear();
    add(*routine.body, everywhere, 1);
  }

 private:
  std::size_t add(const Stmt& stmt, const Scope& scope, double weight) {
    const std::size_t index = model_.nodes.size();
    if (index == most_statements)
      lang::fail_at(stmt.where, "the function has more than {} statements", most_statements);
    Node& node =
        model_.nodes.emplace_back(Node{.stmt = &stmt, .parent = current_, .scope = &scope, .weight = weight});
    if (index > 0) model_.nodes[current_].children.push_back(index);
    node.exit = escape_from(stmt, false, false);
    node.escapes = node.exit != nullptr;
    const std::size_t outer = std::exchange(current_, index);
    const std::size_t first_access = model_.accesses.size();
    const bool is_work = fill(node);
    current_ = outer;
    node.is_work = is_work && !node.is_open;
    node.end = model_.nodes.size();
    node.has_loop |= stmt.is_loop();
    model_.nodes[outer].has_loop |= node.has_loop;

    const Update update = update_in(stmt);
    for (Access& access : std::span{model_.accesses}.subspan(first_access)) {
      if (std::ranges::count(update.places, access.place) > 0) access.update = update.operation;
    }
    return index;
  }

  /// False if the statement needs no place in a kernel.
  bool fill(Node& node) {
    const Stmt& stmt = *node.stmt;
    if (stmt.kind == StmtKind::declaration) return declaration(*stmt.objects[0], *node.scope);
    if (stmt.kind == StmtKind::block) {
      block(node);
    } else if (stmt.kind == StmtKind::if_) {
      branch(node);
    } else if (stmt.is_loop()) {
      loop(node);
    } else if (stmt.kind == StmtKind::switch_) {
      forget_assigned(stmt);
      visit(*stmt.value, *node.scope);
      add(*stmt.body[0], integers_.uncertain(*node.scope), node.weight);
      forget_assigned(stmt);
    } else if (stmt.kind == StmtKind::case_) {
      forget_assigned(*model_.nodes[node.parent].stmt);
    } else if (stmt.kind == StmtKind::expression) {
      expression(*stmt.value, *node.scope);
    }
    return true;
  }

  void block(Node& node) {
    const Scope* scope = node.scope;
    for (const Stmt* inner : node.stmt->body) {
      if (inner->kind == StmtKind::case_) scope = node.scope;
      const Node& added = model_.nodes[add(*inner, *scope, node.weight)];
      if (!added.escapes || !may_jump(*inner)) continue;
      const bool surely_jumps = inner->kind == StmtKind::if_ && inner->body.size() == 1 &&
                                inner->body[0]->body.back()->body.empty() &&
                                may_jump(*inner->body[0]->body.back());
      scope = surely_jumps ? &integers_.narrowed(*scope, added.test.negated()) : &integers_.uncertain(*scope);
    }
    node.is_open = !node.escapes && model_.nodes[node.parent].stmt->kind != StmtKind::switch_;
  }

  void branch(Node& node) {
    const Stmt& stmt = *node.stmt;
    forget_assigned(*stmt.value);
    visit(*stmt.value, *node.scope);
    node.test = integers_.condition(*stmt.value, *node.scope);
    auto other_values = integers_.values;
    add(*stmt.body[0], integers_.narrowed(*node.scope, node.test), node.weight);
    std::swap(other_values, integers_.values);
    if (stmt.body.size() == 2)
      add(*stmt.body[1], integers_.narrowed(*node.scope, node.test.negated()), node.weight);
    std::erase_if(integers_.values, [&](const auto& entry) { return !other_values.contains(entry.first); });
    for (auto& [object, value] : integers_.values)
      value = integers_.choice(node.test, other_values[object], value);

    // The host would run a `while` in a branch that it cannot tell is not taken.
    const bool has_closed_loop =
        std::any_of(model_.nodes.begin() + static_cast<std::ptrdiff_t>(current_), model_.nodes.end(),
                    [](const Node& inner) { return inner.stmt->is_loop() && !inner.is_open; });
    node.is_open = !node.escapes && model_.is_formula(*stmt.value) &&
                   (integers_.algebra.traits(node.test).is_known || !has_closed_loop);
  }

  void loop(Node& node) {
    const Stmt& stmt = *node.stmt;
    node.exit = escape_from(*stmt.body[0], false, true);
    const Object* iterator = stmt.setup && !stmt.setup->objects.empty() ? stmt.setup->objects[0] : nullptr;
    const auto values = integers_.values;
    if (iterator && iterator->initializer && iterator->type->is_integer()) {
      const Polynomial start = integers_.value(*iterator->initializer, *node.scope);
      forget_assigned(stmt);
      node.counting = count_loop(integers_, stmt, current_, start, *node.scope);
    }
    if (node.counting) {
      counted_loop(node, *node.counting);
    } else {
      integers_.values = values;
      if (stmt.setup) add(*stmt.setup, *node.scope, node.weight);
      uncounted_loop(node);
    }
    forget_assigned(stmt);
  }

  void counted_loop(Node& node, const Counting& counting) {
    const Stmt& stmt = *node.stmt;
    if (node.level() == most_levels)
      lang::fail_at(stmt.where, "loops are nested more than {} deep", most_levels);
    model_.variables[counting.iterator] = {Role::iterator, current_, node.level()};
    const Expr& start = *counting.iterator->initializer;
    visit(start, *node.scope);
    visit(*stmt.value, *counting.body);
    if (stmt.step->kind == ExprKind::assign) visit(stmt.step->operand(1), *counting.body);
    node.is_open = !node.exit && has_steady_head(stmt);
    node.trips = guessed_trips;
    for (const Limit& limit : counting.body->limits) {
      const std::optional<Number> room = limit.room.constant();
      if (!room) continue;
      const Number trips = std::max<Number>(*room, 0) / limit.rate + 1;
      node.trips = static_cast<double>(trips);
    }
    const bool may_end_early = node.exit && may_jump(*stmt.body[0]);
    add(*stmt.body[0], may_end_early ? integers_.uncertain(*counting.body) : *counting.body,
        node.weight * node.trips);
  }

  bool has_steady_head(const Stmt& loop) const {
    std::set<const Object*> changed;
    for_each_expression(*loop.body[0], [&](const Expr& expr) {
      if (const Expr* target = target_of(expr)) changed.insert(root_of(*target));
    });
    bool is_steady = true;
    for (const Expr* part : {loop.setup->objects[0]->initializer, loop.value, loop.step}) {
      for_each_expression(*part, [&](const Expr& expr) { is_steady &= !changed.contains(expr.object); });
    }
    return is_steady;
  }

  void uncounted_loop(Node& node) {
    const Stmt& stmt = *node.stmt;
    node.trips = guessed_uncounted_trips;
    forget_assigned(stmt);
    const Scope* inside = &integers_.uncertain(*node.scope);
    if (stmt.value) visit(*stmt.value, *inside);
    add(*stmt.body[0], *inside, node.weight * node.trips);
    forget_assigned(stmt);
    if (stmt.step) {
      add(model_.steps.emplace_back(
              Stmt{.kind = StmtKind::expression, .where = stmt.where, .value = stmt.step}),
          *inside, node.weight * node.trips);
    }
  }

  bool declaration(const Object& object, const Scope& scope) {
    if (object.type->is_pointer()) {
      scratch(object, scope);
      return false;
    }
    const Expr* initializer = object.initializer;
    const bool is_formula = initializer && !written_.contains(&object) && model_.is_formula(*initializer);
    model_.variables[&object] = {is_formula ? Role::formula : Role::local, current_, scope.loops.size(),
                                 !is_formula};
    if (initializer) {
      forget_assigned(*initializer);
      visit(*initializer, scope);
      if (steers(object)) integers_.values[&object] = integers_.value(*initializer, scope);
    }
    if (!is_formula)
      model_.accesses.push_back({.variable = &object, .node = current_, .scope = &scope, .writes = true});
    return !is_formula;
  }

  /// All iterations share one buffer for it.
  void scratch(const Object& object, const Scope& scope) {
    Polynomial size = 1;
    for (const Expr* length : model_.routine.shapes.at(&object))
      size = size * integers_.exact(*length, scope);
    if (integers_.algebra.traits(size).varies()) {
      lang::fail_at(object.where, "the size of '{}' must follow from the function's parameters", object.name);
    }
    model_.variables[&object] = {.role = Role::buffer, .node = current_, .is_written = true};
    model_.scratch_sizes[&object] = size;
  }

  void expression(const Expr& expr, const Scope& scope) {
    const Object* target = target_of(expr) ? target_of(expr)->object : nullptr;
    if (!target) forget_assigned(expr);
    for (const Expr* operand : expr.operands) forget_assigned(*operand);
    visit(expr, scope);
    if (target && steers(*target)) integers_.values[target] = integers_.assigned(expr, scope);
  }

  /// Whether its value may reach a subscript, a condition or a size. Others are not followed: a hash would
  /// only bring assumptions that fail.
  bool steers(const Object& object) {
    if (steering_.empty()) {
      const auto note = [&](const Expr& expr) { steering_.insert(expr.object); };
      steering_.insert(nullptr);
      for (const auto& shape : model_.routine.shapes) {
        for (const Expr* length : shape.second) for_each_expression(*length, note);
      }
      for (std::size_t known = 0; std::exchange(known, steering_.size()) != steering_.size();)
        find_steering(*model_.routine.body);
    }
    return object.type->is_integer() && steering_.contains(&object);
  }

  void find_steering(const Stmt& stmt) {
    const auto note = [&](const Expr* whole) {
      if (whole) for_each_expression(*whole, [&](const Expr& expr) { steering_.insert(expr.object); });
    };
    const auto look_into = [&](const Expr& expr) {
      const bool sets_steering =
          target_of(expr) && target_of(expr)->object && steering_.contains(target_of(expr)->object);
      if (expr.kind == ExprKind::index || sets_steering) note(&expr);
      if (expr.kind == ExprKind::conditional || lang::is_logical(expr.text)) note(&expr.operand());
    };
    for (auto inner = stmt.body.rbegin(); inner != stmt.body.rend(); ++inner) find_steering(**inner);
    if (!stmt.body.empty()) note(stmt.value);
    note(stmt.step);
    if (stmt.setup) find_steering(*stmt.setup);
    if (stmt.kind == StmtKind::declaration && steering_.contains(stmt.objects[0]))
      note(stmt.objects[0]->initializer);
    if (stmt.body.empty()) for_each_expression(stmt, look_into);
  }

  template <class Tree>
  void forget_assigned(const Tree& tree) {
    for_each_expression(tree, [&](const Expr& expr) {
      if (const Expr* target = target_of(expr)) integers_.values.erase(target->object);
    });
  }

  void visit(const Expr& expr, const Scope& scope) {
    if (const Expr* target = target_of(expr)) {
      if (expr.kind == ExprKind::assign) visit(expr.operand(1), scope);
      access(*target, scope, expr.text != "=", true);
    } else if (root_of(expr)) {
      access(expr, scope, true, false);
    } else if (expr.kind == ExprKind::conditional ||
               (expr.kind == ExprKind::binary && lang::is_logical(expr.text))) {
      visit(expr.operand(), scope);
      const Condition test = integers_.condition(expr.operand(), scope);
      visit(expr.operand(1), integers_.narrowed(scope, expr.text == "||" ? test.negated() : test));
      if (expr.kind == ExprKind::conditional)
        visit(expr.operand(2), integers_.narrowed(scope, test.negated()));
    } else {
      for (const Expr* operand : expr.operands) {
        if (operand) visit(*operand, scope);
      }
    }
  }

  void access(const Expr& place, const Scope& scope, bool reads, bool writes) {
    const Object* object = root_of(place);
    if (!object) lang::fail_at(place.where, "only a variable or a buffer's element can be changed");
    if (place.kind == ExprKind::object && model_.variables.at(object).role != Role::local) return;
    std::vector<const Expr*> path;
    for (const Expr* part = &place; part->kind != ExprKind::object; part = &part->operand()) {
      if (part->kind == ExprKind::index) visit(part->operand(1), scope);
      path.insert(path.begin(), part);
    }
    Access found{&place, object, current_, &scope, {}, reads, writes};
    bool is_in_union = false;
    for (const Expr* part : path) {
      const Type whole = part->operand().type;
      const bool is_member = part->kind == ExprKind::member;
      const Polynomial subscript =
          is_member ? Polynomial{part->value} : integers_.subscript(part->operand(1), scope);
      is_in_union |= is_member && whole->record->is_union;
      if (!is_in_union) found.subscripts.push_back(subscript);
      if (!is_member)
        model_.bounds.push_back({model_.accesses.size(), subscript,
                                 whole->is_array() ? std::optional{whole->count} : std::nullopt});
    }
    model_.accesses.push_back(std::move(found));
  }

  Model& model_;
  Integers& integers_;
  std::set<const Object*> written_;
  std::set<const Object*> steering_;
  std::size_t current_ = 0;
};

}  // namespace

bool Node::has_pragma(std::string_view word) const {
  return std::ranges::any_of(stmt->loop_pragmas,
                             [&](std::string_view pragma) { return pragma.ends_with(word); });
}

Model::Model(const Routine& routine, const Premises& premises)
    : routine{routine}, integers{routine, premises} {
  Builder{*this}.build();
}

bool Model::is_formula(const Expr& expr) const {
  bool is_steady = !has_side_effects(expr);
  for_each_expression(expr, [&](const Expr& part) {
    const auto variable = variables.find(part.object);
    is_steady &= !part.object || (variable != variables.end() && !variable->second.is_written);
  });
  return is_steady;
}

}  // namespace kernwerk::loops
