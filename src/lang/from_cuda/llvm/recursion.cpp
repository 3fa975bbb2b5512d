// OpenCL C has no recursion. A recursive call puts its function's variables away in private memory and jumps
// to the function's start, and a return that belongs to such a call fetches them again.

#include <algorithm>

#include "lang/from_cuda/llvm/reader.hpp"
#include "support/arithmetic.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

constexpr std::uint64_t deepest_recursion = 64;

/// From `first` on, those that occur in several blocks. No other can outlive a call, which ends its block.
Value lasting_variables(const Kernel& kernel, std::size_t first) {
  std::map<std::size_t, std::set<const Block*>> places;
  for (const Block& block : kernel.blocks) {
    const auto note = [&](const Operand& operand) {
      if (operand.is_variable() && operand.index >= first) places[operand.index].insert(&block);
    };
    for (const Instruction& each : block.instructions) {
      note(each.result.value_or(Operand{}));
      std::ranges::for_each(each.operands, note);
    }
    note(block.condition);
  }
  Value lasting;
  for (const auto& [index, blocks] : places) {
    if (blocks.size() > 1) lasting.push_back({Operand::Kind::variable, kernel.variables[index], index});
  }
  return lasting;
}

}  // namespace

Operand Reader::stack_object(std::uint64_t bytes, std::uint64_t alignment) {
  if (std::ranges::none_of(frames_, [](const Frame& each) { return each.recursion.is_possible; }))
    return out_.add({.kind = Object::Kind::stack, .bytes = bytes, .alignment = alignment});
  const std::uint64_t stride = round_up(bytes, alignment);
  const Object levels{
      .kind = Object::Kind::stack, .bytes = stride * (deepest_recursion + 1), .alignment = alignment};
  return out_.offset(out_.add(levels), depth_, stride);
}

void Reader::prepare_recursion(std::vector<Value>& arguments) {
  Recursion& recursion = frame().recursion;
  recursion.is_possible = true;
  recursion.first_variable = out_.kernel.variables.size();
  recursion.caller = out_.emit(Op::copy, depth_.type, {constant(depth_.type, 0)});
  for (Value& argument : arguments) {
    for (Operand& part : argument)
      recursion.parameters.push_back(part = out_.emit(Op::copy, part.type, {part}));
  }
  recursion.start = out_.new_block();
  out_.jump(recursion.start);
  out_.block = recursion.start;
}

Value Reader::recursive_call(Frame& callee, const std::vector<Value>& arguments) {
  if (!callee.recursion.is_possible) {
    recursive_.insert(callee.function);
    return callee.result;
  }
  Recursion::Call call{.where = out_.where,
                       .saving = out_.new_block(),
                       .entering = out_.new_block(),
                       .restoring = out_.new_block(),
                       .after = out_.new_block()};
  const std::size_t too_deep = out_.new_block();
  out_.branch(depth_, {deepest_recursion}, {call.saving, too_deep});
  out_.block = too_deep;
  fault(fmt::format("a recursion is more than {} calls deep", deepest_recursion));

  out_.block = call.entering;
  Value passed;  // Copies, since one parameter may be passed as another.
  for (const Value& argument : arguments) {
    for (const Operand& part : argument) passed.push_back(out_.emit(Op::copy, part.type, {part}));
  }
  Recursion& recursion = callee.recursion;
  for (std::size_t i = 0; i < passed.size(); ++i) out_.assign(recursion.parameters.at(i), passed[i]);
  recursion.calls.push_back(call);
  out_.assign(recursion.caller, constant(depth_.type, recursion.calls.size()));
  out_.assign(depth_, out_.compute(depth_.type, "$0 + 1", {depth_}));
  out_.jump(recursion.start);

  out_.block = call.after;
  Value returned;
  for (const Operand& part : callee.result) returned.push_back(out_.emit(Op::copy, part.type, {part}));
  return returned;
}

void Reader::finish_recursion() {
  const Recursion& recursion = frame().recursion;
  std::vector<std::uint64_t> cases;
  std::vector<std::size_t> targets{out_.new_block()};
  for (const Recursion::Call& call : recursion.calls) {
    cases.push_back(targets.size());
    targets.push_back(call.restoring);
  }
  out_.branch(recursion.caller, cases, targets);

  const Location outermost = out_.where;
  const Value kept = lasting_variables(out_.kernel, recursion.first_variable);
  const auto bytes_held = [](const Operand& each) {
    return static_cast<std::uint64_t>(each.type.held_bits() / 8);
  };
  Value homes;
  for (const Operand& each : kept) {
    homes.push_back(out_.add(
        {.kind = Object::Kind::stack, .bytes = bytes_held(each) * deepest_recursion, .alignment = 8}));
  }
  const auto place_of = [&](std::size_t i) { return out_.offset(homes[i], depth_, bytes_held(kept[i])); };
  for (const Recursion::Call& call : recursion.calls) {
    out_.where = call.where;
    out_.block = call.saving;
    for (std::size_t i = 0; i < kept.size(); ++i) out_.store(place_of(i), kept[i], bytes_held(kept[i]));
    out_.jump(call.entering);
    out_.block = call.restoring;
    out_.assign(depth_, out_.compute(depth_.type, "$0 - 1", {depth_}));
    for (std::size_t i = 0; i < kept.size(); ++i)
      out_.assign(kept[i], out_.load(place_of(i), kept[i].type, bytes_held(kept[i])));
    out_.jump(call.after);
  }
  out_.where = outermost;
  out_.block = targets[0];
}

}  // namespace kernwerk::lang::from_cuda
