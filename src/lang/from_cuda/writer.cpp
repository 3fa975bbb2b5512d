#include "lang/from_cuda/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace kernwerk::lang::from_cuda {
namespace {

// As support.clh lays out its scratch memory.
constexpr std::size_t tally_bytes = 64;
constexpr std::size_t warp_array_bytes = 32 * sizeof(std::uint32_t);

std::string_view held_type(ValueType type) {
  if (type.is_real()) return type.bits == 32 ? "float" : "double";
  return type.bits > 32 ? "ulong" : "uint";
}

std::string_view word_type(std::uint64_t bytes) {
  return bytes <= 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : "ulong";
}

std::string integer_literal(std::uint64_t bits, ValueType type) {
  const std::string_view suffix = type.bits > 32 ? "UL" : "u";
  return bits < 65536 ? fmt::format("{}{}", bits, suffix) : fmt::format("{:#x}{}", bits, suffix);
}

std::string real_literal(std::uint64_t bits, ValueType type) {
  const auto single = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const double number = type.bits == 32 ? single : std::bit_cast<double>(bits);
  if (!std::isfinite(number)) return fmt::format("as_{}({})", held_type(type), integer_literal(bits, type));
  std::string text = type.bits == 32 ? fmt::format("{}", single) : fmt::format("{}", number);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (type.bits == 32) text += 'f';
  return std::signbit(number) ? '(' + text + ')' : text;
}

/// The jumps back that can be written as do loops, which must nest. Drivers treat those as they do the loops
/// of hand-written code; PoCL unrolls any other, which takes it twice as long.
std::map<std::size_t, std::size_t> nested_loops(const Kernel& kernel) {
  std::map<std::size_t, std::size_t> loops;
  for (std::size_t last = 0; last < kernel.blocks.size(); ++last) {
    if (kernel.blocks[last].cases.size() != 1) continue;
    const std::size_t first = std::ranges::min(kernel.blocks[last].targets);
    const auto starts_before = [&](const auto& inner) { return inner.second < first; };
    if (first <= last && std::none_of(loops.lower_bound(first), loops.end(), starts_before))
      loops[last] = first;
  }
  return loops;
}

}  // namespace

std::string identifier_part(std::string_view name) {
  constexpr std::size_t longest = 40;  // PoCL names a file after each kernel.
  std::string part;
  for (const char c : name.substr(0, longest))
    part += (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ? c : '_';
  return part;
}

Writer::Writer(const Kernel& kernel, const Origins& origins, Manifest& manifest, KernelEntry& entry)
    : kernel_{kernel}, origins_{origins}, manifest_{manifest}, entry_{entry}, where_{kernel.where} {
  bool has_warps = false, counts = false;
  kernel.for_each_instruction([&](const Instruction& each) {
    if (!waits(each.op)) return;
    has_warps |= waits_for_warp(each.op);
    counts |= each.op == Op::count;
    const bool is_whole =
        !each.operands.empty() && each.operands[0].is_constant() && each.operands[0].bits == UINT32_MAX;
    waiting_ = std::max(waiting_, !waits_for_warp(each.op) ? Waiting::for_blocks
                                  : is_whole               ? Waiting::for_whole_warps
                                                           : Waiting::for_any_lanes);
  });
  if (waiting_ != Waiting::never && waits_uniformly(kernel, origins)) waiting_ = Waiting::together;
  if (has_warps || counts || waiting_ > Waiting::together) entry.scratch_bytes = tally_bytes;
  if (has_warps) entry.scratch_bytes_per_warp = (waiting_ == Waiting::together ? 1 : 6) * warp_array_bytes;
}

std::string Writer::value(const Operand& operand) {
  if (operand.type.is_pointer()) return as_integer(operand);
  if (operand.is_variable()) return fmt::format("v{}", operand.index);
  return operand.type.is_real() ? real_literal(operand.bits, operand.type)
                                : integer_literal(operand.bits, operand.type);
}

std::vector<std::string> Writer::values(const Instruction& instruction) {
  std::vector<std::string> texts;
  texts.reserve(instruction.operands.size());
  for (const Operand& operand : instruction.operands) texts.push_back(value(operand));
  return texts;
}

std::string Writer::expand(std::string_view text, const std::vector<std::string>& operands) const {
  std::string code;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto number = text[i] == '$' ? static_cast<std::size_t>(text.at(++i) - '0') : SIZE_MAX;
    if (number != SIZE_MAX && number >= operands.size()) fail_at(where_, "inline assembly lacks an operand");
    code += number == SIZE_MAX ? text.substr(i, 1) : operands[number];
  }
  return code;
}

std::string Writer::assignment(const Instruction& instruction, const std::string& expression) {
  if (!instruction.result) return expression + ';';
  const ValueType type = instruction.result->type;
  if (type.is_pointer()) {
    return fmt::format(
        fmt::runtime(parts_of(*instruction.result).tagged ? "g{0} = (global uchar*)(t{0} = {1});"
                                                          : "g{0} = (global uchar*)({1});"),
        instruction.result->index, expression);
  }
  const bool is_clean =
      type.bits == type.held_bits() || instruction.op == Op::copy || instruction.op == Op::select;
  const std::string name = fmt::format("v{}", instruction.result->index);
  return is_clean ? fmt::format("{} = {};", name, expression)
                  : fmt::format("{} = ({}) & {};", name, expression, integer_literal(type.mask(), type));
}

void Writer::write(const Instruction& instruction) {
  where_ = instruction.where;
  const auto& operands = instruction.operands;
  const bool makes_pointer = instruction.result && instruction.result->type.is_pointer();
  switch (instruction.op) {
    case Op::compute:
    case Op::compute_per_thread:

      return put(assignment(instruction, expand(instruction.text, values(instruction))));
    case Op::copy:
    case Op::select:
    case Op::offset:
    case Op::to_integer:
      if (makes_pointer) return derive_pointer(instruction);
      return put(
          assignment(instruction, expand(operands.size() == 1 ? "$0" : "$0 ? $1 : $2", values(instruction))));
    case Op::from_integer:
      return put(assignment(instruction, value(operands[0])));
    case Op::compare_pointers: {
      const auto base = origins_.of(operands[0]).base();
      const bool is_shared = base && base == origins_.of(operands[1]).base();
      const auto side = [&](const Operand& each) { return is_shared ? offset_part(each) : as_integer(each); };
      return put(assignment(instruction,
                            fmt::format("{} {} {}", side(operands[0]), instruction.text, side(operands[1]))));
    }
    case Op::load:
    case Op::store:
    case Op::atomic:
      return write_access(instruction);
    case Op::print:
      return write_print(instruction);
    case Op::fault:
      entry_.faults.push_back(instruction.text);
      return put(fmt::format("atomic_cmpxchg(kw_fault, 0u, {}u);", entry_.faults.size()));
    default:
      return write_wait(instruction);
  }
}

void Writer::write_wait(const Instruction& instruction) {
  struct Forms {
    std::string_view together, arrival, result;
  };
  static constexpr Forms all_forms[] = {
      {"kw_barrier()", "0, 0", ""},
      {"kw_count_together(kw_scratch, $0)", "0, $0", "kw_self.count"},
      {"kw_shuffle_together(kw_scratch, $1, $2)", "$0, $1", "kw_shuffled(&kw_self, kw_scratch, $2)"},
      {"kw_match_together(kw_scratch, $0, $1, $2)", "$0, $1", "kw_matched(&kw_self, kw_scratch, $2)"},
      {"kw_barrier()", "$0, 0", ""},
      {"(kw_barrier(), kw_whole_warp())", "1u << kw_lane(), 0", "kw_converged(&kw_self, kw_scratch)"}};
  const Forms& forms = all_forms[static_cast<int>(instruction.op) - static_cast<int>(Op::barrier)];
  const std::vector<std::string> operands = values(instruction);
  if (waiting_ == Waiting::together) return put(assignment(instruction, expand(forms.together, operands)));
  put(fmt::format("kw_arrive(&kw_self, {0}, {1}); goto kw_wait; site{0}:;", ++sites_,
                  expand(forms.arrival, operands)));
  if (instruction.result) put(assignment(instruction, expand(forms.result, operands)));
}

void Writer::write_ending(std::size_t index) {
  const Block& block = kernel_.blocks[index];
  if (block.targets.empty()) return put("goto kw_end;");
  where_ = block.where;
  if (block.cases.size() == 1) {
    const Operand wanted = constant(block.condition.type, block.cases[0]);
    if (const auto loop = loops_.find(index); loop != loops_.end()) {
      const bool repeats_if_equal = block.targets[1] == loop->second;
      put(fmt::format("}} while ({} {} {}); goto block{};", value(block.condition),
                      repeats_if_equal ? "==" : "!=", value(wanted),
                      block.targets[repeats_if_equal ? 0 : 1]));
      return;
    }
    const bool falls_in = block.targets[1] == index + 1;
    put(fmt::format("if ({} {} {}) goto block{};", value(block.condition),
                    falls_in ? "!=" : "==", value(wanted), block.targets[falls_in ? 0 : 1]));
    if (falls_in) return;
  } else if (!block.cases.empty()) {
    put(fmt::format("switch ({}) {{", value(block.condition)));
    for (std::size_t i = 0; i < block.cases.size(); ++i)
      put(fmt::format("case {}: goto block{};", integer_literal(block.cases[i], block.condition.type),
                      block.targets[i + 1]));
    put("}");
  }
  if (block.targets[0] != index + 1) put(fmt::format("goto block{};", block.targets[0]));
}

std::string Writer::head() {
  std::string types;
  std::vector<std::string> parameters;
  // Another thread's write is seen after a barrier, which `restrict` would deny.
  const auto buffer = [&](std::size_t index) {
    const Object& object = kernel_.objects[index];
    const bool is_alone = object.is_constant || (object.is_restrict && waiting_ == Waiting::never);
    return fmt::format("global uchar* {}{}", is_alone ? "restrict " : "", identifier(index));
  };
  for (const Operand& parameter : kernel_.parameters) {
    if (parameter.is_variable()) {
      const auto bytes = static_cast<std::uint64_t>(parameter.type.bits / 8);
      parameters.push_back(fmt::format(
          "{} passed{}", bytes < 4 ? word_type(bytes) : held_type(parameter.type), parameter.index));
    } else if (const Object& object = kernel_.objects[parameter.index]; object.kind == Object::Kind::buffer) {
      parameters.push_back(buffer(parameter.index));
    } else {
      const std::uint64_t word = std::uint64_t{1} << std::countr_zero(object.alignment | object.bytes | 8);
      const std::string& name = identifier(parameter.index);
      types += fmt::format("typedef struct {{ {} words[{}]; }} {}_t; ", word_type(word), object.bytes / word,
                           name);
      parameters.push_back(fmt::format("{0}_t {0}_passed", name));
    }
  }
  std::string dynamic;
  for (const auto& [index, name] : identifiers_) {
    const Object& object = kernel_.objects[index];
    // A driver aligns local memory for the parameter's type.
    if (object.kind == Object::Kind::dynamic_shared) dynamic = "local ulong2* " + name;
    if (object.kind != Object::Kind::variable) continue;
    parameters.push_back(buffer(index));
    entry_.variables.push_back(object.symbol);
  }
  entry_.has_dynamic_shared = !dynamic.empty();
  if (entry_.has_dynamic_shared) parameters.push_back(dynamic);
  if (entry_.scratch_bytes > 0) parameters.emplace_back("local uint* kw_scratch");
  if (!entry_.faults.empty()) parameters.emplace_back("global uint* kw_fault");
  return fmt::format("{}kernel void {}({}) {{", types, entry_.entry, fmt::join(parameters, ", "));
}

std::string Writer::declarations() {
  std::string text;
  for (const auto& [index, name] : identifiers_) {
    const Object& object = kernel_.objects[index];
    if (object.kind == Object::Kind::by_value) {
      text += fmt::format("{0}_t {0} __attribute__((aligned({1}))) = {0}_passed; ", name, object.alignment);
    } else if (object.kind == Object::Kind::shared || object.kind == Object::Kind::stack) {
      // On a GPU, arrays are aligned for vectors even where their type does not say so.
      const bool is_shared = object.kind == Object::Kind::shared;
      text +=
          fmt::format("{}uchar {}[{}] __attribute__((aligned({}))); ", is_shared ? "local " : "", name,
                      std::max<std::uint64_t>(object.bytes, 1),
                      std::max<std::uint64_t>(object.alignment, is_shared && object.bytes >= 16 ? 16 : 1));
    }
  }
  std::map<std::size_t, Operand> used;
  const auto note = [&](const Operand& operand) {
    if (operand.is_variable()) used[operand.index] = operand;
  };
  kernel_.for_each_instruction([&](const Instruction& each) {
    if (each.result) note(*each.result);
    std::ranges::for_each(each.operands, note);
  });
  for (const Block& block : kernel_.blocks) note(block.condition);
  std::ranges::for_each(kernel_.parameters, note);
  std::map<std::string_view, std::vector<std::string>> by_type;
  for (const auto& [index, variable] : used) {
    const Parts parts = variable.type.is_pointer() ? parts_of(variable) : Parts{};
    if (parts.global) by_type["global uchar"].push_back(fmt::format("*g{}", index));
    if (parts.tagged) by_type["ulong"].push_back(fmt::format("t{}", index));
    if (parts.offset) by_type["long"].push_back(fmt::format("o{}", index));
    if (!variable.type.is_pointer()) by_type[held_type(variable.type)].push_back(fmt::format("v{}", index));
  }
  for (const auto& [type, names] : by_type) text += fmt::format("{} {}; ", type, fmt::join(names, ", "));
  for (const Operand& parameter : kernel_.parameters) {
    if (parameter.is_variable()) text += fmt::format("v{0} = passed{0}; ", parameter.index);
  }
  return text;
}

std::string Writer::text() {
  loops_ = nested_loops(kernel_);
  body_.indent();
  for (std::size_t b = 0; b < kernel_.blocks.size(); ++b) {
    put(fmt::format("block{}:;", b));
    for (const auto& [last, first] : loops_) {
      if (first == b) put("do {");
    }
    for (const Instruction& instruction : kernel_.blocks[b].instructions) write(instruction);
    write_ending(b);
  }
  put("kw_end:;");

  LineWriter opening;
  opening.write(kernel_.where, head());
  opening.indent();
  opening.write(kernel_.where, declarations());
  if (waiting_ > Waiting::together) {
    opening.write(kernel_.where, "kw_thread kw_self; kw_start(&kw_self, kw_scratch);");
    opening.write(kernel_.where, "do { if (!kw_self.goes) goto kw_wait; switch (kw_self.site) {");
    for (std::size_t site = 1; site <= sites_; ++site)
      opening.append(fmt::format(" case {0}: goto site{0};", site));
    opening.append(" }");
    const std::string_view kind = waiting_ == Waiting::for_blocks        ? "KW_BLOCKS"
                                  : waiting_ == Waiting::for_whole_warps ? "KW_WHOLE_WARPS"
                                                                         : "KW_ANY_LANES";
    put(fmt::format(
        "kw_arrive(&kw_self, KW_ENDED, 0, 0); kw_wait:; }} while (kw_meet(&kw_self, kw_scratch, {}));",
        kind));
  }
  body_.line("}");
  return opening.finish() + body_.finish();
}

}  // namespace kernwerk::lang::from_cuda
