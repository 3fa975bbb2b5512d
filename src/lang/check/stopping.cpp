#include "lang/check/stopping.hpp"

#include <algorithm>
#include <utility>

namespace kernwerk::lang {
namespace {

template <class Node, class Test>
bool holds(const Node& node, const Test& test) {
  bool found = false;
  walk(node, [&](const Expr& expr) { found = found || test(expr); });
  return found;
}

/// Each check is a call, and a user's function may hold some.
bool may_refuse(const Expr& expr) { return expr.kind == ExprKind::call; }

bool synchronizes(const Expr& expr) {
  return expr.kind == ExprKind::call ? expr.function->effects.synchronizes
                                     : expr.kind == ExprKind::builtin && expr.traits.synchronizes;
}

/// Whether a counter ends the loop, and no value in memory.
bool is_counted(const Stmt& loop) {
  return loop.step && loop.value && loop.value->kind == ExprKind::binary &&
         is_one_of(loop.value->text, "< <= > >=") && !holds(*loop.value, may_refuse) &&
         !holds(*loop.step, may_refuse);
}

}  // namespace

Expr* LoopStopper::goes_on(bool has_barrier) {
  stops_groups_ |= has_barrier;
  return helper(has_barrier ? "__kw_group_goes_on" : "__kw_goes_on", {});
}

/// A jump back becomes `if (goes on) goto label;`.
void LoopStopper::stop_jump(Stmt& jump) {
  const auto label = labels_.find(jump.text);
  if (label == labels_.end()) return;
  Stmt* block = unit_.statement(StmtKind::block, jump.where);
  block->end = jump.where;
  block->body.push_back(unit_.statement(StmtKind::goto_, jump.where));
  block->body[0]->text = jump.text;
  jump.kind = StmtKind::if_;
  jump.value = goes_on(label->second != barriers_);
  jump.body = {block};
}

void LoopStopper::stop_loops(Stmt& stmt) {
  if (stmt.kind == StmtKind::label) labels_[stmt.text] = barriers_;
  if (stmt.setup) stop_loops(*stmt.setup);
  Stmt head = stmt;
  head.setup = nullptr;
  head.body.clear();
  const int checks_before = checks_, barriers_before = barriers_;
  checks_ += holds(head, may_refuse) ? 1 : 0;
  barriers_ += holds(head, synchronizes) ? 1 : 0;
  for (Stmt* inner : stmt.body) stop_loops(*inner);
  where_ = stmt.where;
  if (stmt.kind == StmtKind::goto_) stop_jump(stmt);
  const bool has_barrier = barriers_ != barriers_before;
  // Stopping a group takes local memory, which most tiled kernels are thus spared.
  if (!stmt.is_loop() || checks_ == checks_before || (has_barrier && is_counted(stmt))) return;
  stmt.value = both(stmt.value, goes_on(has_barrier));
  stmt.unroll.reset();
}

/// A group stops at a number of barriers, which its work-items agree on in a local variable.
void LoopStopper::count_barriers() {
  std::vector<Expr*> barriers;
  walk(*function_->body, [&](const Expr& expr) {
    if (expr.kind == ExprKind::builtin && expr.text == "barrier")
      barriers.push_back(const_cast<Expr*>(&expr));
  });
  for (Expr* barrier : barriers) {
    Expr* original = unit_.make(barrier->kind, barrier->type, barrier->where);
    *original = *barrier;
    *barrier = *after({helper("__kw_count_barrier", {})}, original);
  }
  if (!function_->is_kernel || !function_->effects.synchronizes) return;
  Object* stop = temporary(numeric_type(Scalar::u32), "stop");
  stop->type.space = Space::local;
  std::vector<Stmt*>& body = function_->body->body;
  const auto starts_checker = [&](const Stmt* stmt) {
    return stmt->value && stmt->value->function == helpers_.at("__kw_start");
  };
  Expr* start = helper("__kw_start_group", {typing_.address(use(stop), where_)});
  body.insert(std::ranges::find_if(body, starts_checker) + 1,
              unit_.statement(StmtKind::expression, where_, start));
}

void LoopStopper::stop_loops(const std::vector<Function*>& functions,
                             const std::unordered_map<const Function*, Object*>& checkers) {
  const auto change_each = [&](const auto& change) {
    for (Function* function : functions) {
      function_ = function;
      checker_ = checkers.at(function);
      where_ = function->where;
      std::vector<Stmt*>& body = function->body->body;
      change(body);
      Stmt& opening = **std::ranges::find(body, StmtKind::declaration, &Stmt::kind);
      std::ranges::copy(std::exchange(temporaries_, {}), std::back_inserter(opening.objects));
    }
  };
  change_each([&](std::vector<Stmt*>& body) {
    labels_.clear();
    stop_loops(*function_->body);
    // A jump that is not taken may lead to the function's end.
    if (!labels_.empty() && !function_->result->is_void())
      body.push_back(unit_.statement(StmtKind::return_, function_->body->end, zero(function_->result)));
  });
  if (stops_groups_) change_each([&](std::vector<Stmt*>&) { count_barriers(); });
}

}  // namespace kernwerk::lang
