#include "lang/from_cuda/builder.hpp"

#include <algorithm>
#include <bit>

namespace kernwerk::lang::from_cuda {
namespace {

constexpr std::size_t most_instructions = 500'000;
constexpr std::uint64_t most_unrolled_pieces = 32;

std::uint64_t bytes_of(ValueType type) { return (static_cast<std::uint64_t>(type.bits) + 7) / 8; }
ValueType piece_type(std::uint64_t bytes) { return integer_type(static_cast<int>(8 * bytes)); }

/// The widest access that is aligned and divides the size.
std::uint64_t piece_bytes(std::uint64_t size, std::uint64_t alignment) {
  return std::uint64_t{1} << std::countr_zero(size | alignment | 8);
}

}  // namespace

std::string as_signed(int position, ValueType type) {
  const std::string_view name = type.bits > 32 ? "long" : "int";
  const int spare = type.held_bits() - type.bits;
  return spare == 0 ? fmt::format("({})${}", name, position)
                    : fmt::format("(({0})(${1} << {2}) >> {2})", name, position, spare);
}

Builder::Builder(Location start) : where{start} {
  kernel.where = start;
  new_block();
}

Operand Builder::variable(ValueType type) {
  kernel.variables.push_back(type);
  return {Operand::Kind::variable, type, kernel.variables.size() - 1};
}

Operand Builder::add(Object object) {
  kernel.objects.push_back(std::move(object));
  return {Operand::Kind::address, pointer_type, kernel.objects.size() - 1};
}

Instruction& Builder::emit(Op op, std::vector<Operand> operands, std::string text) {
  if (++instructions_ > most_instructions)
    refuse(where, fmt::format("a kernel of more than {} instructions, once its calls are inlined,",
                              most_instructions));
  return kernel.blocks[block].instructions.emplace_back(
      Instruction{.op = op, .operands = std::move(operands), .text = std::move(text), .where = where});
}

Operand Builder::emit(Op op, ValueType type, std::vector<Operand> operands, std::string text) {
  return emit(op, std::move(operands), std::move(text)).result.emplace(variable(type));
}

Operand Builder::compute(ValueType type, std::string text, std::vector<Operand> operands) {
  return emit(Op::compute, type, std::move(operands), std::move(text));
}

void Builder::assign(const Operand& variable, const Operand& value) {
  if (value.kind != Operand::Kind::undefined) emit(Op::copy, {value}).result = variable;
}

Operand Builder::reinterpret(const Operand& value, ValueType type) {
  if (value.type == type) return value;
  if (value.kind == Operand::Kind::undefined) return {.type = type};
  if (value.is_constant()) return constant(type, value.bits);
  if (value.type.is_pointer()) return reinterpret(emit(Op::to_integer, integer_type(64), {value}), type);
  if (value.type.is_real()) {
    const int bits = value.type.bits;
    return reinterpret(compute(integer_type(bits), bits == 32 ? "as_uint($0)" : "as_ulong($0)", {value}),
                       type);
  }
  if (type.kind == ValueType::Kind::integer) return compute(type, "$0", {value});
  const Operand word = reinterpret(value, integer_type(type.bits));
  if (type.is_pointer()) return emit(Op::from_integer, type, {word});
  return compute(type, type.bits == 32 ? "as_float($0)" : "as_double($0)", {word});
}

Operand Builder::offset(const Operand& pointer, std::uint64_t bytes) {
  return offset(pointer, constant(integer_type(64), bytes), 1);
}

Operand Builder::offset(const Operand& pointer, const Operand& signed_index, std::uint64_t stride) {
  if (!signed_index.is_constant()) {
    const std::string index = as_signed(1, signed_index.type);
    return emit(Op::offset, pointer_type, {pointer, signed_index}, fmt::format("{} * {}L", index, stride));
  }
  const int spare = 64 - signed_index.type.bits;
  const auto bytes =
      static_cast<std::uint64_t>(static_cast<std::int64_t>(signed_index.bits << spare) >> spare) * stride;
  if (bytes != 0 && pointer.is_variable())
    return emit(Op::offset, pointer_type, {pointer}, fmt::format("{}L", static_cast<std::int64_t>(bytes)));
  Operand moved = pointer;
  moved.bits += bytes;
  return moved;
}

Operand Builder::load(const Operand& address, ValueType type, std::uint64_t alignment, bool is_volatile) {
  const std::uint64_t bytes = bytes_of(type), piece = piece_bytes(bytes, alignment);
  if (piece == bytes) {
    const Operand value = emit(Op::load, type, {address});
    kernel.blocks[block].instructions.back().is_volatile = is_volatile;
    return value;
  }
  Operand whole = constant(integer_type(64), 0);
  for (std::uint64_t at = 0; at < bytes; at += piece) {
    const Operand part = load(offset(address, at), piece_type(piece), piece, is_volatile);
    whole = compute(whole.type, fmt::format("$0 | (ulong)$1 << {}", 8 * at), {whole, part});
  }
  return reinterpret(whole, type);
}

void Builder::store(const Operand& address, const Operand& value, std::uint64_t alignment, bool is_volatile) {
  if (value.kind == Operand::Kind::undefined) return;
  const std::uint64_t bytes = bytes_of(value.type), piece = piece_bytes(bytes, alignment);
  if (piece == bytes) {
    emit(Op::store, {address, value}).is_volatile = is_volatile;
    return;
  }
  const Operand whole = reinterpret(value, integer_type(64));
  for (std::uint64_t at = 0; at < bytes; at += piece)
    store(offset(address, at), compute(piece_type(piece), fmt::format("$0 >> {}", 8 * at), {whole}), piece,
          is_volatile);
}

template <class Body>
void Builder::repeat(const Operand& count, Body body) {
  const Operand index = variable(integer_type(64));
  const std::size_t head = new_block(), inside = new_block(), after = new_block();
  assign(index, constant(index.type, 0));
  jump(head);
  block = head;
  branch(compute(integer_type(1), "$0 < $1", {index, count}), {1}, {after, inside});
  block = inside;
  body(index);
  assign(index, compute(index.type, "$0 + 1", {index}));
  jump(head);
  block = after;
}

void Builder::move(const Operand& to, const Operand& from, const Operand& bytes, std::uint64_t alignment) {
  const std::uint64_t piece = bytes.is_constant() ? piece_bytes(bytes.bits, alignment) : 1;
  if (bytes.is_constant() && bytes.bits / piece <= most_unrolled_pieces) {
    Value parts;
    for (std::uint64_t at = 0; at < bytes.bits; at += piece)
      parts.push_back(load(offset(from, at), piece_type(piece), piece));
    for (std::size_t i = 0; i < parts.size(); ++i) store(offset(to, i * piece), parts[i], piece);
    return;
  }
  const Operand count = compute(integer_type(64), fmt::format("$0 / {}", piece), {bytes});
  const Operand backwards = emit(Op::compare_pointers, integer_type(1), {to, from}, ">");
  repeat(count, [&](const Operand& step) {
    const Operand index = compute(step.type, "$0 ? $1 - 1 - $2 : $2", {backwards, count, step});
    store(offset(to, index, piece), load(offset(from, index, piece), piece_type(piece), piece), piece);
  });
}

void Builder::fill(const Operand& to, const Operand& byte, const Operand& bytes, std::uint64_t alignment) {
  const std::uint64_t piece = bytes.is_constant() ? piece_bytes(bytes.bits, alignment) : 1;
  const Operand pattern = compute(piece_type(piece), "$0 * 0x0101010101010101UL", {byte});
  if (bytes.is_constant() && bytes.bits / piece <= most_unrolled_pieces) {
    for (std::uint64_t at = 0; at < bytes.bits; at += piece) store(offset(to, at), pattern, piece);
    return;
  }
  repeat(compute(integer_type(64), fmt::format("$0 / {}", piece), {bytes}),
         [&](const Operand& index) { store(offset(to, index, piece), pattern, piece); });
}

std::size_t Builder::new_block() {
  kernel.blocks.push_back({.where = where});
  return kernel.blocks.size() - 1;
}

void Builder::branch(const Operand& condition, std::vector<std::uint64_t> cases,
                     std::vector<std::size_t> targets) {
  Block& ending = kernel.blocks[block];
  ending.condition = condition;
  ending.cases = std::move(cases);
  ending.targets = std::move(targets);
  ending.where = where;
}

}  // namespace kernwerk::lang::from_cuda
