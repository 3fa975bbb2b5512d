// A kernel's frame: its parameters, variables and the functions that it calls.

#include <algorithm>

#include "loops/print/kernel_writer.hpp"
#include "loops/read/c_file.hpp"

namespace kernwerk::loops {

KernelText KernelWriter::write() {
  kernel_.name =
      (task_.name.starts_with("kw_") ? "c_" : "") + task_.name + (style_.finishes ? "_finish" : "");
  std::string body = style_.finishes ? finish() : main_part();
  kernel_.sets_flag = used_.contains(&plan_.flag);
  if (kernel_.sets_flag) body.insert(0, memory_name(plan_.flag) + "[0] = 0;\n");
  for (const std::string& array : team_arrays_) body.insert(0, array);
  add_variables();
  const std::string head = fmt::format("__kernel void {}({})", kernel_.name, lang::join(parameters_));
  kernel_.text = preamble() + braced(head, body);
  kernel_.needs_exact_division = divides_outside_sums_ || (divides_ && rounds_);
  return kernel_;
}

bool KernelWriter::is_in_memory(const Object& object) const {
  const auto variable = model_.variables.find(&object);
  return &object == &plan_.flag || object.type->is_pointer() ||
         (variable != model_.variables.end() && variable->second.role == Variable::Role::local &&
          !task_.own.contains(&object));
}

std::string KernelWriter::memory_name(const Object& object) {
  used_.insert(&object);
  if (&object == &plan_.flag) return "kw_flag";
  const std::size_t node = model_.variables.at(&object).node;
  return node == 0 ? name(object.name) : fmt::format("kw_{}_{}", object.name, node);
}

std::string KernelWriter::parameter(const Slot& slot, const std::string& type, const std::string& word) {
  const std::string declared = type + ' ' + word;
  if (std::ranges::count(parameters_, declared) > 0) return word;
  parameters_.push_back(declared);
  kernel_.slots.push_back(slot);
  return word;
}

std::string KernelWriter::number(Slot::Kind kind, std::string_view word, std::size_t axis) {
  return parameter({kind, nullptr, axis}, "ulong", fmt::format("kw_{}{}", word, axis));
}

void KernelWriter::add_variables() {
  std::vector<const Object*> objects{model_.routine.parameters.begin(), model_.routine.parameters.end()};
  for (const Node& node : model_.nodes) {
    if (node.stmt->kind == StmtKind::declaration && is_in_memory(*node.stmt->objects[0]))
      objects.push_back(node.stmt->objects[0]);
    if (node.counting && host_iterators_.contains(node.counting->iterator))
      objects.push_back(node.counting->iterator);
  }
  objects.push_back(&plan_.flag);
  for (const Object* object : objects) {
    if (!used_.contains(object)) continue;
    if (is_in_memory(*object)) {
      const bool is_written =
          object == &plan_.flag || std::ranges::any_of(task_.accesses, [&](std::size_t index) {
            return model_.accesses[index].variable == object && model_.accesses[index].writes;
          });
      const std::string element = type_text(element_of(*object));
      parameter({Slot::Kind::memory, object},
                fmt::format("__global {}{}* restrict", is_written ? "" : "const ", element),
                memory_name(*object));
    } else {
      const std::string type = object->type->scalar == Scalar::boolean ? "uchar" : type_text(object->type);
      parameter({host_iterators_.contains(object) ? Slot::Kind::iterator : Slot::Kind::value, object}, type,
                name(object->name));
    }
  }
}

std::string KernelWriter::preamble() {
  std::string text;
  is_in_helper_ = true;
  is_in_sum_ = !calls_outside_sums_;
  for (auto helper = model_.routine.helpers.rbegin(); helper != model_.routine.helpers.rend(); ++helper) {
    if (called_.contains(*helper)) text.insert(0, definition(**helper) + '\n');
  }
  for (auto constant = model_.routine.constants.rbegin(); constant != model_.routine.constants.rend();
       ++constant) {
    if (used_.contains(*constant)) text.insert(0, "__constant " + variable(**constant) + ";\n\n");
  }
  for (const std::string& function : functions_) text += function + '\n';
  return record_definitions_ + (record_definitions_.empty() ? "" : "\n") + text;
}

lang::Code KernelWriter::expression(const Expr& expr) {
  if (const auto stand_in = accumulators_.find(&expr); stand_in != accumulators_.end())
    return {stand_in->second->name()};
  if (const auto target = accumulators_.find(target_of(expr)); target != accumulators_.end()) {
    const std::string update =
        target->second->update(expr, [&](const Expr& part) { return converted(part); });
    if (!update.empty()) return {update};
  }
  note_arithmetic(expr);
  if (expr.kind != ExprKind::object) return CPrinter::expression(expr);
  used_.insert(expr.object);
  if (!is_in_memory(*expr.object)) return CPrinter::expression(expr);
  const std::string word = memory_name(*expr.object);
  const Type type = expr.object->type;
  if (!type->is_pointer() && !type->is_array()) return {word + "[0]"};
  if (!type->element->is_array()) return {word};
  return {fmt::format("((__global {}){})", declare(type->element, "(*)"), word)};
}

void KernelWriter::note_arithmetic(const Expr& expr) {
  const std::string_view math = expr.kind == ExprKind::call ? math_name(*expr.function) : "";
  if (expr.kind == ExprKind::call && math.empty()) {
    called_.insert(expr.function);
    calls_outside_sums_ |= !is_in_sum_;
  }
  const bool is_division =
      (expr.text == "/" || expr.text == "/=") && expr.operand(1).type->scalar == Scalar::f32;
  if (is_division || (math == "sqrt" && expr.type->scalar == Scalar::f32)) {
    divides_ = true;
    divides_outside_sums_ |= !is_in_sum_;
  }
  rounds_ |= lang::is_one_of(math, "floor ceil round rint trunc fmod remainder acos asin") ||
             (expr.kind == ExprKind::convert && expr.type->is_integer() && expr.operand().type->has_floats());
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
  if (is_in_helper_) return CPrinter::outward_jump(jump);
  const char* word = jump.kind == StmtKind::break_      ? "break"
                     : jump.kind == StmtKind::continue_ ? "continue"
                                                        : "return";
  return fmt::format("{}[0] = {};  // {}\nreturn;\n", memory_name(plan_.flag), static_cast<int>(jump.kind),
                     word);
}

std::string KernelWriter::origin(lang::Location where) {
  return style_.is_checked && where.file ? fmt::format("#line {} {}\n", where.line, lang::quote(*where.file))
                                         : "";
}

KernelText write_kernel(const Plan& plan, const Task& task, const Style& style) {
  return KernelWriter{plan, task, style}.write();
}

}  // namespace kernwerk::loops
