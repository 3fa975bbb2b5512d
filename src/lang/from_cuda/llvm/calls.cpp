// Calls of functions, of pointers to them, and of LLVM's intrinsics.

#include <algorithm>

#include "lang/from_cuda/llvm/arithmetic.hpp"
#include "lang/from_cuda/llvm/reader.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

/// Of "@llvm.sadd.sat.v2i8": "sadd.sat".
std::string_view intrinsic_name(std::string_view function) {
  function.remove_prefix(function.find('.') + 1);
  const std::size_t digit = function.find_first_of("0123456789", function.find('.'));
  return digit == npos ? function : function.substr(0, function.rfind('.', digit));
}

}  // namespace

Value Reader::call(Cursor& cursor) {
  const LlvmType& result = module_.type(cursor);
  std::string_view function, code, constraints;
  Operand pointer;
  if (cursor.accept("asm")) {
    while (!(code = cursor.next()).starts_with('"')) {
    }
    cursor.expect(",");
    constraints = cursor.next();
  } else if (cursor.peek().starts_with('@')) {
    function = cursor.next();
    const std::string_view name = intrinsic_name(function);
    if (function.starts_with("@llvm.") && is_one_of(name,
                                                    "lifetime.start lifetime.end invariant.start "
                                                    "invariant.end assume experimental.noalias.scope.decl "
                                                    "donothing sideeffect var.annotation prefetch"))
      return variables(result);
  } else {
    pointer = value(cursor, {.kind = LlvmType::Kind::pointer}).at(0);
  }

  std::vector<Typed> arguments;
  Value scalars;
  for (cursor.expect("("); !cursor.accept(")"); cursor.accept(",")) {
    const Value& parts = arguments.emplace_back(typed(cursor)).value;
    scalars.insert(scalars.end(), parts.begin(), parts.end());
  }
  if (!code.empty())
    return read_assembly(out_, unquote(code), unquote(constraints), result.scalars(), scalars);
  if (function.empty()) return call_pointer(pointer, result, arguments);
  if (function.starts_with("@llvm.")) return call_intrinsic(intrinsic_name(function), result, arguments);
  if (function == "@printf") {
    // C widens floats for printf, but a device may have no doubles.
    for (const Instruction& earlier : out_.kernel.blocks[out_.block].instructions) {
      const bool widens =
          earlier.op == Op::compute && earlier.text == "$0" && earlier.operands[0].type == real_type(32);
      for (Operand& value : scalars) {
        if (widens && earlier.result && value.is_variable() && value.index == earlier.result->index &&
            value.type == real_type(64))
          value = earlier.operands[0];
      }
    }
    out_.emit(Op::print, scalars);
    return {constant(integer_type(32), scalars.size() - 1)};  // CUDA's counts the values.
  }
  if (function == "@__kw_fault") {
    const Operand& message = scalars.at(0);
    const auto text = message.is_address() ? out_.kernel.objects[message.index].text : std::nullopt;
    fault(text ? text->c_str() : "an assertion failed");
    return {};
  }
  return call_function(function, result, arguments);
}

void Reader::fault(std::string_view message) {
  out_.emit(Op::fault, {}, fmt::format("{}:{}: {}", *out_.where.file, out_.where.line, message));
  out_.block = out_.new_block();
}

Value Reader::call_function(std::string_view function, const LlvmType& result,
                            const std::vector<Typed>& arguments) {
  const LlvmFunction& callee = module_.functions.at(function);
  if (callee.body.empty()) {
    if (function.starts_with("@_Zn") || function.starts_with("@_Zd")) refuse(out_.where, "memory from new");
    if (function == "@__cxa_pure_virtual")
      return fault("a pure virtual function was called"), variables(result);
    const std::string name = debug_.name(DebugInfo::node_of(callee.head));
    fail_at(out_.where, "'{}' is declared but never defined", name.empty() ? function.substr(1) : name);
  }
  std::vector<Value> values;
  for (const Typed& argument : arguments) {
    Value& passed = values.emplace_back(argument.value);
    const std::size_t by_value = argument.attributes.find("byval(");
    if (by_value == npos) continue;
    Cursor cursor{argument.attributes.substr(by_value + 6)};
    const LlvmType& type = module_.type(cursor);
    const std::uint64_t alignment = number_after(argument.attributes, "align ", type.alignment);
    passed = {stack_object(type.bytes, alignment)};
    out_.move(passed[0], argument.value[0], constant(integer_type(64), type.bytes), alignment);
  }
  return inline_call(function, result, std::move(values));
}

/// Chooses among the functions of that type whose address is taken.
Value Reader::call_pointer(const Operand& pointer, const LlvmType& result,
                           const std::vector<Typed>& arguments) {
  const auto fits = [&](const LlvmFunction& function) {
    Cursor head{function.head}, parameters{function.parameters.substr(1)};
    if (&module_.type(head) != &result) return false;
    for (const Typed& argument : arguments) {
      if (is_one_of(parameters.peek(), ") ...") || &module_.type(parameters) != argument.type) return false;
      while (!is_one_of(parameters.peek(), ", )")) parameters.group();
    }
    return parameters.peek() == ")";
  };
  const Operand chosen = out_.reinterpret(pointer, integer_type(64));
  Value returned = variables(result);
  const std::size_t start = out_.block, after = out_.new_block();
  std::vector<std::uint64_t> cases;
  std::vector<std::size_t> targets{out_.block = out_.new_block()};
  fault("a call through a pointer reaches no function");
  for (const auto& [name, function] : module_.functions) {
    if (function.body.empty() || module_.is_kernel(name) || !fits(function) ||
        !module_.is_address_taken(name))
      continue;
    cases.push_back(address_of(name).bits);
    targets.push_back(out_.block = out_.new_block());
    const Value parts = call_function(name, result, arguments);
    for (std::size_t i = 0; i < parts.size(); ++i) out_.assign(returned[i], parts[i]);
    out_.jump(after);
  }
  out_.block = start;
  out_.branch(chosen, std::move(cases), std::move(targets));
  out_.block = after;
  return returned;
}

Value Reader::call_intrinsic(std::string_view name, const LlvmType& result,
                             const std::vector<Typed>& arguments) {
  const auto scalar = [&](std::size_t i) { return arguments.at(i).value.at(0); };
  const auto alignment = [&](std::size_t i) { return number_after(arguments.at(i).attributes, "align ", 1); };
  constexpr std::string_view registers = "nvvm.read.ptx.sreg.";
  if (name.starts_with(registers)) return {special_register(out_, name.substr(registers.size()))};
  if (is_one_of(name, "expect launder.invariant.group strip.invariant.group threadlocal.address"))
    return arguments[0].value;
  if (name == "ptrmask") {
    const Operand address = out_.reinterpret(scalar(0), integer_type(64));
    return {out_.offset(scalar(0), out_.compute(address.type, "($0 & $1) - $0", {address, scalar(1)}), 1)};
  }
  if (is_one_of(name, "memcpy memcpy.inline memmove")) {
    out_.move(scalar(0), scalar(1), scalar(2), alignment(0) | alignment(1));
  } else if (name == "memset") {
    out_.fill(scalar(0), scalar(1), scalar(2), alignment(0));
  } else if (name == "trap") {
    fault("a trap was reached");
  } else if (name.starts_with("nvvm.") || name.starts_with("stack")) {
    refuse(out_.where, fmt::format("the built-in function '{}'", name));
  } else {
    const auto results = result.scalars();
    Value all;
    for (std::size_t lane = 0; all.size() < results.size(); ++lane) {
      Value operands;
      for (const Typed& argument : arguments) {
        const Value parts = argument.lane(lane);
        if (parts.size() != 1)
          refuse(out_.where, fmt::format("the operation '{}' on a 128-bit integer", name));
        operands.push_back(parts[0]);
      }
      for (const Operand& part : intrinsic(out_, name, results[0].type, operands)) all.push_back(part);
    }
    return all;
  }
  return {};
}

}  // namespace kernwerk::lang::from_cuda
