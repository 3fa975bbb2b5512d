// Functions, their blocks and the jumps between them.

#include <algorithm>

#include "lang/from_cuda/llvm/reader.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

constexpr std::size_t most_nested_calls = 200;

/// Of "(a, b(c, d))": "a" and "b(c, d)".
std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> items;
  for (Cursor cursor{list.substr(1)}; !cursor.accept(")"); cursor.accept(",")) {
    const char* start = cursor.peek().data();
    while (!is_one_of(cursor.peek(), ", )")) cursor.group();
    items.emplace_back(start, cursor.rest().data());
  }
  return items;
}

std::string_view last_word(std::string_view text) { return text.substr(text.rfind(' ') + 1); }

}  // namespace

Kernel Reader::kernel(std::string_view function) {
  const LlvmFunction& definition = module_.functions.at(function);
  const std::string_view node = DebugInfo::node_of(definition.head);
  const std::vector<Declaration> declared = debug_.parameters(node);
  std::vector<Value> arguments;
  for (const std::string_view text : split_list(definition.parameters)) {
    const Declaration& parameter = declared.at(arguments.size());
    if (debug_.holds_pointer(node, arguments.size())) {
      fail_at(out_.where,
              "the struct '{}' holds a pointer, which the host cannot give to an OpenCL device: pass the "
              "buffer as a parameter of its own",
              parameter.name);
    }
    Cursor cursor{text};
    const LlvmType& type = module_.type(cursor);
    Object object{.kind = parameter.is_pointer ? Object::Kind::buffer : Object::Kind::by_value,
                  .name = parameter.name,
                  .bytes = parameter.element_bytes,
                  .alignment = number_after(text, " align ", type.alignment),
                  .element_bytes = parameter.element_bytes,
                  .is_restrict = text.find(" noalias ") != npos};
    const auto scalars = type.scalars();
    const bool is_scalar = scalars.size() == 1 && !scalars[0].type.is_pointer();
    const Operand passed = is_scalar ? out_.variable(scalars[0].type) : out_.add(std::move(object));
    out_.kernel.parameters.push_back(passed);
    Value& argument = arguments.emplace_back();
    for (const auto& [offset, scalar] : scalars)
      argument.push_back(scalar == passed.type ? passed
                                               : out_.load(out_.offset(passed, offset), scalar, offset));
  }
  const std::size_t known_recursive = recursive_.size();
  depth_ = out_.emit(Op::copy, integer_type(32), {constant(integer_type(32), 0)});
  try {
    inline_call(function, {}, arguments);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    refuse(out_.where, error.what());
  }
  if (recursive_.size() == known_recursive) return std::move(out_.kernel);
  Reader again{module_, debug_, out_.kernel.where};
  again.recursive_ = recursive_;
  return again.kernel(function);
}

Value Reader::inline_call(std::string_view function, const LlvmType& result, std::vector<Value> arguments) {
  if (const auto running = std::ranges::find(frames_, function, &Frame::function); running != frames_.end())
    return recursive_call(*running, arguments);
  if (frames_.size() == most_nested_calls)
    refuse(out_.where, fmt::format("a chain of {} calls", most_nested_calls));
  const LlvmFunction& definition = module_.functions.at(function);
  Frame& called = frames_.emplace_back(Frame{.function = function, .result = variables(result)});
  if (recursive_.contains(function)) prepare_recursion(arguments);
  std::size_t count = 0;
  for (const std::string_view parameter : split_list(definition.parameters)) {
    if (parameter == "...") refuse(out_.where, "a function with a variable number of arguments");
    called.values[last_word(parameter)] = arguments.at(count++);
  }

  // The first block has no label of its own, and takes the number after the parameters'.
  const std::string first = fmt::format("%{}", count);
  Label* label = &called.labels[first];
  for (std::string_view body = definition.body; !body.empty();) {
    std::string_view line = take_line(body);
    while (line.starts_with("  switch ") && line.find("\n  ]") == npos)
      line = {line.begin(), take_line(body).end()};
    if (line.empty() || line[0] == ';') continue;
    if (line[0] != ' ') {
      label = &called.labels[fmt::format("%{}", line.substr(0, line.find(':')))];
    } else {
      (line.find(" = phi ") == npos ? label->instructions : label->phis).push_back(line);
    }
  }

  const Location caller = out_.where;
  called.after = out_.new_block();
  out_.jump(go_to(first));
  for (; !called.unread.empty(); called.unread.pop_front()) read_block(called.unread.front());
  out_.block = *called.after;
  out_.where = caller;
  if (called.recursion.is_possible) finish_recursion();
  Value returned = std::move(called.result);
  frames_.pop_back();
  return returned;
}

void Reader::read_block(std::string_view name) {
  const Label& label = frame().labels.find(name)->second;
  frame().label = name;
  out_.block = label.block.value_or(0);
  for (std::size_t i = 0; i < label.phis.size(); ++i) {
    // A copy, since the way back into a loop assigns the incoming value while this one is still in use.
    Value& value = frame().values[Cursor{label.phis[i]}.next()];
    for (const Operand& part : label.incoming[i]) value.push_back(out_.emit(Op::copy, part.type, {part}));
  }
  for (const std::string_view line : label.instructions) read_statement(line);
}

void Reader::read_statement(std::string_view line) {
  Cursor cursor{line};
  std::string_view opcode = cursor.next(), name;
  if (opcode.starts_with("#dbg_") || line.find("call void @llvm.dbg.") != npos)
    return name_stack_object(line);
  if (cursor.accept("=")) name = std::exchange(opcode, cursor.next());
  if (is_one_of(opcode, "tail musttail notail")) opcode = cursor.next();
  out_.where = debug_.location(DebugInfo::node_of(line), out_.where);
  if (read_terminator(opcode, cursor)) return;
  Value result = opcode == "call" ? call(cursor) : operation(opcode, cursor);
  frame().values[name] = std::move(result);
}

void Reader::name_stack_object(std::string_view line) {
  if (line.find("dbg.value") != npos || line.find("dbg_value") != npos) return;
  std::string_view place, node;
  Cursor cursor{line};
  for (std::string_view token; !(token = cursor.next()).empty();) {
    if (token[0] == '%') place = token;
    if (token[0] == '!' && node.empty()) node = token;
  }
  const auto known = frame().values.find(place);
  if (known == frame().values.end() || known->second.size() != 1 || !known->second[0].is_address()) return;
  Object& object = out_.kernel.objects[known->second[0].index];
  if (object.kind != Object::Kind::stack || !object.name.empty()) return;
  const Declaration declared = debug_.variable(node);
  object.name = declared.name;
  object.element_bytes = declared.element_bytes;
}

/// Assigns what the target's phis take from the current block.
std::size_t Reader::go_to(std::string_view name) {
  auto& [key, label] = *frame().labels.find(name);
  if (!label.block) {
    label.block = out_.new_block();
    frame().unread.push_back(key);
  }
  const std::string ending = fmt::format(", {} ]", frame().label);
  for (std::size_t i = 0; i < label.phis.size(); ++i) {
    Cursor cursor{label.phis[i].substr(label.phis[i].find('='))};
    const LlvmType& type = module_.type(cursor);
    if (i == label.incoming.size()) label.incoming.push_back(variables(type));
    std::string_view choice;
    while (!(choice = cursor.group()).ends_with(ending)) cursor.expect(",");
    Cursor inside{choice.substr(1)};
    const Value parts = value(inside, type);
    for (std::size_t k = 0; k < parts.size(); ++k) out_.assign(label.incoming[i][k], parts[k]);
  }
  return *label.block;
}

bool Reader::read_terminator(std::string_view opcode, Cursor& cursor) {
  const auto target = [&] {
    cursor.accept(",");
    cursor.expect("label");
    return go_to(cursor.next());
  };
  if (opcode == "ret") {
    const Value parts = cursor.accept("void") ? Value{} : typed(cursor).value;
    for (std::size_t i = 0; i < parts.size(); ++i) out_.assign(frame().result.at(i), parts[i]);
    out_.jump(frame().after.value_or(0));
  } else if (opcode == "br" && cursor.peek() == "label") {
    out_.jump(target());
  } else if (opcode == "br") {
    const Operand condition = typed(cursor).value.at(0);
    const std::size_t yes = target(), no = target();
    out_.branch(condition, {1}, {no, yes});
  } else if (opcode == "switch") {
    const Value condition = typed(cursor).value;
    if (condition.size() > 1) refuse(out_.where, "a switch over a 128-bit integer");
    std::vector<std::size_t> targets{target()};
    std::vector<std::uint64_t> cases;
    for (cursor.expect("["); !cursor.accept("]"); targets.push_back(target()))
      cases.push_back(typed(cursor).value[0].bits);
    out_.branch(condition[0], std::move(cases), std::move(targets));
  }
  return is_one_of(opcode, "ret br switch unreachable");
}

}  // namespace kernwerk::lang::from_cuda
