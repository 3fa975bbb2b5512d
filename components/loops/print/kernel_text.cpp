// A kernel's frame: its parameters, variables and the functions that it calls.

#include <algorithm>

#include "loops/print/exact_division.hpp"
#include "loops/print/kernel_writer.hpp"

namespace kernwerk::loops {

KernelText KernelWriter::write() {
  const std::string body = style_.finishes ? finishing_body() : main_body();
  for (const Object* variable : outer_variables()) {
    if (uses_.variables.contains(variable)) pass_as_parameter(*variable);
  }
  const Definitions definitions = definitions_for(model_.routine, uses_.expressions);

  KernelText kernel{
      .name = (task_.name.starts_with("kw_") ? "c_" : "") + task_.name + (style_.finishes ? "_finish" : ""),
      .slots = uses_.slots,
      .sets_flag = uses_.variables.contains(&plan_.flag),
      .needs_exact_division = needs_exact_division(plan_, task_, uses_.expressions, definitions)};
  // Helpers are plain C: they have no variables in memory, and their `return` does not end the kernel.
  kernel.text = CPrinter{unit_, true, style_.is_checked}.file_scope(definitions);
  for (const std::string& function : uses_.functions) kernel.text += function + '\n';
  std::string prologue;
  for (const std::string& array : uses_.team_arrays) prologue += array;
  if (kernel.sets_flag) prologue += memory_name(plan_.flag) + "[0] = 0;\n";
  kernel.text +=
      braced(fmt::format("__kernel void {}({})", kernel.name, lang::join(uses_.parameters)), prologue + body);
  return kernel;
}

bool KernelWriter::is_in_memory(const Object& object) const {
  const auto variable = model_.variables.find(&object);
  return &object == &plan_.flag || object.type->is_pointer() ||
         (variable != model_.variables.end() && variable->second.role == Variable::Role::local &&
          !task_.own.contains(&object));
}

std::string KernelWriter::memory_name(const Object& object) {
  uses_.variables.insert(&object);
  if (&object == &plan_.flag) return "kw_flag";
  const std::size_t node = model_.variables.at(&object).node;
  return node == 0 ? name(object.name) : fmt::format("kw_{}_{}", object.name, node);
}

std::string KernelWriter::parameter(const Slot& slot, const std::string& type, const std::string& word) {
  const std::string declared = type + ' ' + word;
  if (std::ranges::count(uses_.parameters, declared) > 0) return word;
  uses_.parameters.push_back(declared);
  uses_.slots.push_back(slot);
  return word;
}

std::string KernelWriter::axis_parameter(Slot::Kind kind, std::string_view word, std::size_t axis) {
  return parameter({kind, nullptr, axis}, "ulong", fmt::format("kw_{}{}", word, axis));
}

std::vector<const Object*> KernelWriter::outer_variables() const {
  std::vector<const Object*> variables{model_.routine.parameters.begin(), model_.routine.parameters.end()};
  for (const Node& node : model_.nodes) {
    if (node.stmt->kind == StmtKind::declaration && is_in_memory(*node.stmt->objects[0]))
      variables.push_back(node.stmt->objects[0]);
    if (node.counting && uses_.host_iterators.contains(node.counting->iterator))
      variables.push_back(node.counting->iterator);
  }
  variables.push_back(&plan_.flag);
  return variables;
}

void KernelWriter::pass_as_parameter(const Object& variable) {
  if (!is_in_memory(variable)) {
    const auto kind = uses_.host_iterators.contains(&variable) ? Slot::Kind::iterator : Slot::Kind::value;
    const std::string type = variable.type->scalar == Scalar::boolean ? "uchar" : type_text(variable.type);
    parameter({kind, &variable}, type, name(variable.name));
    return;
  }
  const auto writes_it = [&](std::size_t index) {
    return model_.accesses[index].variable == &variable && model_.accesses[index].writes;
  };
  const bool is_written = &variable == &plan_.flag || std::ranges::any_of(task_.accesses, writes_it);
  const std::string type =
      fmt::format("__global {}{}* restrict", is_written ? "" : "const ", type_text(element_of(variable)));
  parameter({Slot::Kind::memory, &variable}, type, memory_name(variable));
}

lang::Code KernelWriter::expression(const Expr& expr) {
  if (const auto stand_in = accumulators_.find(&expr); stand_in != accumulators_.end())
    return {stand_in->second->name()};
  if (const auto target = accumulators_.find(target_of(expr)); target != accumulators_.end()) {
    const std::string update =
        target->second->update(expr, [&](const Expr& part) { return converted(part); });
    if (!update.empty()) return {update};
  }
  uses_.expressions.insert(&expr);
  if (expr.kind != ExprKind::object) return CPrinter::expression(expr);
  uses_.variables.insert(expr.object);
  if (!is_in_memory(*expr.object)) return CPrinter::expression(expr);
  const std::string word = memory_name(*expr.object);
  const Type type = expr.object->type;
  if (!type->is_pointer() && !type->is_array()) return {word + "[0]"};
  if (!type->element->is_array()) return {word};
  return {fmt::format("((__global {}){})", declare(type->element, "(*)"), word)};
}

std::string KernelWriter::declaration(const Object& object) {
  if (!is_in_memory(object)) return variable(object);
  if (!object.initializer) return "";
  const std::string word = memory_name(object);
  const bool is_list = object.initializer->kind == ExprKind::list;
  if (!is_list) return word + "[0] = " + operand(*object.initializer);
  // In a struct, an array can be assigned too.
  return fmt::format(
      "{{ struct kw_box {{ {}; }} kw_start = {{{}}}; *(__global struct kw_box*){} = kw_start; }}",
      declare(object.type, "all"), text(*object.initializer), word);
}

std::string KernelWriter::outward_jump(const Stmt& jump) {
  const char* word = jump.kind == StmtKind::break_      ? "break"
                     : jump.kind == StmtKind::continue_ ? "continue"
                                                        : "return";
  return fmt::format("{}[0] = {};  // {}\nreturn;\n", memory_name(plan_.flag), static_cast<int>(jump.kind),
                     word);
}

KernelText write_kernel(const Plan& plan, const Task& task, const Style& style) {
  return KernelWriter{plan, task, style}.write();
}

}  // namespace kernwerk::loops
