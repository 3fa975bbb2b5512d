#include "loops/run/call.hpp"

#include <algorithm>

namespace kernwerk::loops {

detail::ElementType element_type_of(Type type) { return {type->scalar, 1, size_of(type)}; }

Call::Call(detail::LoopState& loop, const Queue& queue, std::span<const detail::Argument> arguments,
           const detail::LoopResult& result)
    : loop{loop},
      arguments{arguments},
      verdict{loop.judge(loop.sizes_of(queue, arguments))},
      plan{*verdict->plan},
      bindings{verdict->sizes.values},
      result_{result} {
  const Object* returned = loop.routine.result;
  if (result.value && !(returned && returned->type->scalar == result.element.scalar &&
                        size_of(returned->type) == result.element.size)) {
    fail(ErrorKind::invalid_argument, "{} returns {}, which is not the type asked for",
         loop.routine.signature.name, returned ? to_string(returned->type) : "void");
  }
}

void Call::refuse_overlaps(const std::function<bool(std::size_t, std::size_t)>& overlap) const {
  const std::vector<Object*>& parameters = loop.routine.parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!plan.model.variables.at(parameters[i]).is_written) continue;
    for (std::size_t j = 0; j < parameters.size(); ++j) {
      if (j == i || verdict->sizes.elements[i] == 0 || verdict->sizes.elements[j] == 0 || !overlap(i, j))
        continue;
      fail(ErrorKind::invalid_argument, "{}: '{}' is written, and overlaps '{}'", loop.routine.signature.name,
           parameters[i]->name, parameters[j]->name);
    }
  }
}

std::size_t Call::elements_in(const Object& variable) const {
  if (variable.type->is_pointer()) return scratch_elements(plan.model, variable, bindings.parameters);
  return size_of(variable.type) / size_of(element_of(variable));
}

void Call::execute() {
  perform(plan.steps);
  if (result_.value) read(*loop.routine.result, result_.value);
}

bool Call::is_reached(std::size_t node) const {
  Bindings inside = bindings;
  return plan.model.algebra().enter(*plan.node(node).scope, inside);
}

int Call::flag_after(const Task& task) {
  int flag = 0;
  const bool runs = !task.axes.empty() ||
                    std::ranges::any_of(task.pieces, [&](std::size_t piece) { return is_reached(piece); });
  if (runs && start(task)) read(plan.flag, &flag);
  return flag;
}

bool Call::holds(const Step& step) {
  if (step.task) return flag_after(*step.task) != 0;
  return plan.model.algebra().truth(plan.node(step.node).test, bindings).most == 1;
}

StmtKind Call::perform(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (const StmtKind jump = perform(step); jump != StmtKind::empty) return jump;
  }
  return StmtKind::empty;
}

StmtKind Call::perform(const Step& step) {
  if (step.kind == Step::Kind::launch) return static_cast<StmtKind>(flag_after(*step.task));
  if (!is_reached(step.node)) return StmtKind::empty;
  if (step.kind == Step::Kind::branch) return perform(holds(step) ? step.body : step.other);
  if (step.kind == Step::Kind::loop)
    return repeat(step) == StmtKind::return_ ? StmtKind::return_ : StmtKind::empty;
  const std::vector<Object*>& pair = plan.node(step.node).stmt->objects;
  swap(*pair[0], *pair[1]);
  return StmtKind::empty;
}

StmtKind Call::repeat(const Step& step) {
  const Node& node = plan.node(step.node);
  StmtKind jump = StmtKind::empty;
  const auto iterate = [&] {
    jump = perform(step.body);
    return jump != StmtKind::break_ && jump != StmtKind::return_;
  };
  if (node.counting) {
    const Number trips = plan.model.algebra().trips(*node.counting->body, bindings);
    bindings.counters.emplace_back();
    for (Number counter = 0; counter < trips; ++counter) {
      bindings.counters.back() = {counter, counter};
      if (!iterate()) break;
    }
    bindings.counters.pop_back();
  } else if (node.stmt->kind == StmtKind::do_ || holds(step)) {
    while (iterate() && perform(step.other) == StmtKind::empty && holds(step)) {
    }
  }
  return jump;
}

}  // namespace kernwerk::loops
