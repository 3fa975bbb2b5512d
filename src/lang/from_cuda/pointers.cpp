// The writer's pointers, and what goes through them.

#include <algorithm>

#include "lang/from_cuda/writer.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

// A tagged pointer has 01 in its top bits, then 1 if it is private, then its object's number. Its offset is
// biased, so that a pointer before the object keeps the number.
constexpr int offset_bits = 40;
constexpr std::uint64_t tag = 1ULL << 62, private_tag = 1ULL << 61, bias = 1ULL << (offset_bits - 1);

std::string_view space_name(Space space) {
  return space == Space::global ? "global" : space == Space::local ? "local" : "private";
}

}  // namespace

Writer::Parts Writer::parts_of(const Operand& pointer) const {
  const Origin origin = origins_.of(pointer);
  if (origin.base()) return {.offset = true};
  Parts parts{.global = origin.may_be_anywhere};
  for (const std::size_t object : origin.objects)
    (kernel_.objects[object].space() == Space::global ? parts.global : parts.tagged) = true;
  parts.tagged |= !parts.global;
  return parts;
}

const std::string& Writer::identifier(std::size_t index) {
  std::string& name = identifiers_[index];
  if (!name.empty()) return name;
  const Object& object = kernel_.objects[index];
  name = fmt::format("m{}_{}", manifest_.objects.size(), identifier_part(object.name));
  manifest_.objects[name] = {.name = object.name.empty() ? "a temporary" : object.name,
                             .element_bytes = std::max<std::size_t>(object.element_bytes, 1)};
  return name;
}

std::string Writer::tag_of(std::size_t object) const {
  const bool is_private = kernel_.objects[object].space() == Space::private_;
  return fmt::format("{:#x}UL", tag | (is_private ? private_tag : 0) | object << offset_bits | bias);
}

std::string Writer::offset_part(const Operand& pointer) const {
  if (pointer.is_variable() && parts_of(pointer).offset) return fmt::format("o{}", pointer.index);
  return fmt::format("{}L", static_cast<std::int64_t>(pointer.bits));
}

std::string Writer::global_part(const Operand& pointer) {
  if (const auto base = origins_.of(pointer).base(); base && kernel_.objects[*base].space() == Space::global)
    return fmt::format("({} + {})", identifier(*base), offset_part(pointer));
  if (pointer.is_variable() && parts_of(pointer).global) return fmt::format("g{}", pointer.index);
  const bool is_number = origins_.of(pointer).may_be_number && !(pointer.is_constant() && pointer.bits == 0);
  return fmt::format("(global uchar*){}", is_number ? tagged_part(pointer) : "0");
}

std::string Writer::tagged_part(const Operand& pointer) const {
  if (const auto base = origins_.of(pointer).base())
    return kernel_.objects[*base].space() == Space::global
               ? "0UL"
               : fmt::format("({} + {})", tag_of(*base), offset_part(pointer));
  if (pointer.is_variable()) return parts_of(pointer).tagged ? fmt::format("t{}", pointer.index) : "0UL";
  return fmt::format("{}UL", pointer.bits);
}

std::string Writer::as_integer(const Operand& pointer) {
  Parts parts = parts_of(pointer);
  if (const auto base = origins_.of(pointer).base())
    parts.global = kernel_.objects[*base].space() == Space::global;
  if (!parts.global) return tagged_part(pointer);
  if (!parts.tagged) return "(ulong)" + global_part(pointer);
  return fmt::format("(t{0} >> 62 == 1 ? t{0} : (ulong)g{0})", pointer.index);
}

void Writer::derive_pointer(const Instruction& instruction) {
  const Operand result = instruction.result.value_or(Operand{});
  const auto assign = [&](char prefix, const std::function<std::string(const Operand&)>& part) {
    std::vector<std::string> operands;
    operands.reserve(instruction.operands.size());
    for (const Operand& each : instruction.operands)
      operands.push_back(each.type.is_pointer() ? part(each) : value(each));
    const std::string form = instruction.op == Op::offset   ? "$0 + " + instruction.text
                             : instruction.op == Op::select ? "$0 ? $1 : $2"
                                                            : "$0";
    put(fmt::format("{}{} = {};", prefix, result.index, expand(form, operands)));
  };
  const Parts parts = parts_of(result);
  if (parts.offset) assign('o', [&](const Operand& each) { return offset_part(each); });
  if (parts.global) assign('g', [&](const Operand& each) { return global_part(each); });
  if (parts.tagged) assign('t', [&](const Operand& each) { return tagged_part(each); });
}

void Writer::through(const Operand& pointer,
                     const std::function<std::string(std::string_view, const std::string&)>& access) {
  const auto inside = [&](std::size_t object, const std::string& offset) {
    const std::string_view space = space_name(kernel_.objects[object].space());
    const std::string_view address = kernel_.objects[object].kind == Object::Kind::by_value ? "&" : "";
    return access(space, fmt::format("(({} uchar*){}{} + {})", space, address, identifier(object), offset));
  };
  const Origin origin = origins_.of(pointer);
  if (const auto base = origin.base()) return put(inside(*base, offset_part(pointer)));
  const std::string tagged = tagged_part(pointer);
  bool is_first = true;
  for (const std::size_t object : origin.objects) {
    if (kernel_.objects[object].space() == Space::global) continue;
    put(fmt::format("{0}if ({1} >> {2} == {3} >> {2}) {{ {4} }}",
                    std::exchange(is_first, false) ? "" : "else ", tagged, offset_bits, tag_of(object),
                    inside(object, fmt::format("(long)({} - {})", tagged, tag_of(object)))));
  }
  if (is_first) return put(access("global", global_part(pointer)));
  if (parts_of(pointer).global) put(fmt::format("else {{ {} }}", access("global", global_part(pointer))));
}

void Writer::write_access(const Instruction& instruction) {
  const Operand subject =
      instruction.op == Op::store ? instruction.operands[1] : instruction.result.value_or(Operand{});
  through(instruction.operands[0], [&](std::string_view space, const std::string& address) -> std::string {
    if (instruction.op == Op::atomic) {
      if (space == "private") return ";";  // CUDA has none there either.
      std::string text = instruction.text;
      text.replace(text.find("SPACE"), 5, space);
      std::vector<std::string> operands{address};
      for (std::size_t i = 1; i < instruction.operands.size(); ++i)
        operands.push_back(value(instruction.operands[i]));
      return assignment(instruction, expand(text, operands));
    }
    // Through a union, since LLVM reads as one type what it has written as another.
    const std::string place =
        fmt::format("(({}{} kw_{}*){})->{}", instruction.is_volatile ? "volatile " : "", space,
                    (subject.type.bits + 7) / 8 * 8, address, subject.type.is_real() ? 'f' : 'u');
    return instruction.op == Op::store ? fmt::format("{} = {};", place, value(subject))
                                       : assignment(instruction, place);
  });
}

}  // namespace kernwerk::lang::from_cuda
