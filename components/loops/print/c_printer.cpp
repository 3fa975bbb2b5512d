#include "loops/print/c_printer.hpp"

#include <utility>

#include "lang/parse/builtins.hpp"
#include "loops/read/c_file.hpp"

namespace kernwerk::loops {

CPrinter::CPrinter(const lang::Unit& unit, bool is_for_device, bool marks_lines)
    : Printer{unit}, is_for_device_{is_for_device}, marks_lines_{marks_lines} {
  records();
  record_definitions_ = out_.finish();
}

bool CPrinter::is_reserved(std::string_view word) const {
  constexpr std::string_view keywords =
      "kernel global local constant private generic read_only write_only read_write vec_step pipe";
  return is_for_device_ && (word.starts_with("kw_") || lang::is_one_of(word, keywords) ||
                            lang::named_types().contains(word) || lang::is_builtin(word));
}

std::string CPrinter::qualifiers(Type type) { return type.is_const ? "const " : ""; }

std::string CPrinter::aligned(const std::string& declaration, Type type) {
  return declaration +
         (type.alignment > 0 ? fmt::format(" __attribute__((aligned({})))", type.alignment) : "");
}

void CPrinter::define(const lang::Record& record, const std::string& head) {
  std::string fields;
  for (std::size_t i = 0; i < record.fields.size(); ++i) {
    fields += aligned(field(record, i), record.fields[i].type);
    fields += record.fields[i].is_packed ? " __attribute__((packed));\n" : ";\n";
  }
  out_.append(braced(head, fields, aligned("", {.alignment = record.stated_alignment}) + ';'));
}

std::string CPrinter::list(const Expr& expr) {
  std::vector<std::string> parts;
  bool skipped = false;
  for (std::size_t i = 0; i < expr.operands.size(); ++i) {
    if (expr.operands[i]) {
      const std::string position =
          expr.type->is_array() ? fmt::format("[{}]", i) : '.' + field_name(*expr.type->record, i);
      parts.push_back((skipped ? position + " = " : "") + operand(expr.operand(i)));
    }
    skipped = !expr.operands[i];
  }
  return fmt::format("{{{}}}", parts.empty() ? "0" : lang::join(parts));
}

lang::Code CPrinter::literal(const Expr& value) {
  const std::string values = value.kind == ExprKind::list ? list(value) : '{' + operand(value) + '}';
  return {fmt::format("({}){}", type_text(value.type.unqualified()), values)};
}

lang::Code CPrinter::expression(const Expr& expr) {
  if (expr.kind == ExprKind::literal) return literal(expr.operand());
  if (expr.kind == ExprKind::builtin) return {fmt::format("{}({})", expr.text, arguments(expr, true))};
  if (expr.kind != ExprKind::call) return Printer::expression(expr);
  const std::string_view math = is_for_device_ ? math_name(*expr.function) : "";
  return {
      fmt::format("{}({})", math.empty() ? name(expr.function->name) : math, arguments(expr, !math.empty()))};
}

std::string CPrinter::braced(const std::string& head, std::string_view body, std::string_view tail) {
  std::string text = head + (head.empty() ? "{\n" : " {\n");
  for (std::size_t end = 0; !body.empty(); body.remove_prefix(end)) {
    end = body.find('\n') + 1;
    text.append("  ").append(body.substr(0, end));
  }
  return text.append("}").append(tail).append("\n");
}

std::string CPrinter::contents(const Stmt& block) {
  std::string text;
  for (const Stmt* inner : block.body) text += lines(*inner);
  return text;
}

std::string CPrinter::loop_around(const Stmt& loop, const std::function<std::string()>& body) {
  ++loops_;
  const std::string inside = body();
  --loops_;
  const auto clause = [&](const Expr* expr) { return expr ? text(*expr) : ""; };
  const std::string test = clause(loop.value);
  if (loop.kind == StmtKind::do_) return braced("do", inside, fmt::format(" while ({});", test));
  if (loop.kind == StmtKind::while_) return braced(fmt::format("while ({})", test), inside);
  const std::string setup = !loop.setup                   ? ""
                            : loop.setup->objects.empty() ? clause(loop.setup->value)
                                                          : declaration(*loop.setup->objects[0]);
  return braced(fmt::format("for ({}; {}; {})", setup, test, clause(loop.step)), inside);
}

std::string CPrinter::outward_jump(const Stmt& jump) {
  return jump.value ? "return " + text(*jump.value) + ";\n" : "return;\n";
}

std::string CPrinter::origin(lang::Location where) const {
  return marks_lines_ && where.file ? fmt::format("#line {} {}\n", where.line, lang::quote(*where.file)) : "";
}

std::string CPrinter::lines(const Stmt& stmt) {
  const std::string start = origin(stmt.where);
  switch (stmt.kind) {
    case StmtKind::block:
      return braced("", contents(stmt));
    case StmtKind::declaration: {
      const std::string declared = declaration(*stmt.objects[0]);
      return declared.empty() ? "" : start + declared + ";\n";
    }
    case StmtKind::expression:
      return start + text(*stmt.value) + ";\n";
    case StmtKind::if_: {
      const std::string first = start + braced("if (" + text(*stmt.value) + ')', contents(*stmt.body[0]));
      return stmt.body.size() == 1 ? first : first + braced("else", contents(*stmt.body[1]));
    }
    case StmtKind::switch_: {
      ++switches_;
      const std::string cases = contents(*stmt.body[0]);
      --switches_;
      return start + braced("switch (" + text(*stmt.value) + ')', cases);
    }
    case StmtKind::case_:
      return stmt.value ? "case " + operand(*stmt.value, lang::precedence::conditional) + ":;\n"
                        : "default:;\n";
    case StmtKind::break_:
      return loops_ + switches_ > 0 ? "break;\n" : outward_jump(stmt);
    case StmtKind::continue_:
      return loops_ > 0 ? "continue;\n" : outward_jump(stmt);
    case StmtKind::return_:
      return start + outward_jump(stmt);
    default:
      return stmt.is_loop() ? start + loop_around(stmt, [&] { return contents(*stmt.body[0]); }) : "";
  }
}

std::string CPrinter::definition(const lang::Function& helper) {
  std::vector<std::string> parameters;
  parameters.reserve(helper.parameters.size());
  for (const Object* parameter : helper.parameters) parameters.push_back(variable(*parameter));
  const std::string head =
      fmt::format("{}({})", name(helper.name), parameters.empty() ? "void" : lang::join(parameters));
  return braced("static " + declare(helper.result, head), contents(*helper.body));
}

std::string CPrinter::file_scope(const Definitions& definitions) {
  std::string text = record_definitions_ + (record_definitions_.empty() ? "" : "\n");
  for (const Object* constant : definitions.constants) text += "__constant " + variable(*constant) + ";\n\n";
  for (const lang::Function* helper : definitions.helpers) text += definition(*helper) + '\n';
  return text;
}

}  // namespace kernwerk::loops
