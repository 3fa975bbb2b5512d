// The instructions that neither jump nor call.

#include <algorithm>

#include "lang/from_cuda/llvm/arithmetic.hpp"
#include "lang/from_cuda/llvm/reader.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

std::size_t lanes_of(const LlvmType& type) { return type.kind == LlvmType::Kind::vector ? type.count : 1; }

void append(Value& all, const Value& part) { all.insert(all.end(), part.begin(), part.end()); }

/// The same bits, divided another way.
Value regroup(Builder& out, const Value& from, const std::vector<LlvmType::Scalar>& to) {
  Value all;
  int start = 0;
  for (const auto& [offset, type] : to) {
    Operand bits = constant(integer_type(64), 0);
    int at = -start;
    for (const Operand& part : from) {
      if (at < type.bits && at + part.type.bits > 0) {
        bits = out.compute(bits.type, fmt::format("$0 | $1 {} {}", at < 0 ? ">>" : "<<", std::abs(at)),
                           {bits, out.reinterpret(part, bits.type)});
      }
      at += part.type.bits;
    }
    all.push_back(out.reinterpret(bits, type));
    start += type.bits;
  }
  return all;
}

}  // namespace

Value Reader::operation(std::string_view opcode, Cursor& cursor) {
  bool cannot_overflow = false, is_volatile = false;
  while (is_one_of(
      cursor.peek(),
      "nsw nuw exact disjoint nneg samesign volatile atomic contract fast nnan ninf nsz arcp afn reassoc")) {
    const std::string_view flag = cursor.next();
    cannot_overflow |= flag == "nsw";
    is_volatile |= flag == "volatile" || flag == "atomic";
  }
  if (opcode == "getelementptr") return element_address(cursor);
  if (is_one_of(opcode, "load store alloca")) return memory_operation(opcode, cursor, is_volatile);
  if (is_one_of(opcode, "icmp fcmp")) return comparison(cursor.next(), cursor);
  if (is_one_of(opcode,
                "bitcast addrspacecast ptrtoint ptrtoaddr inttoptr trunc zext sext fpext fptrunc fptosi "
                "fptoui sitofp uitofp"))
    return cast(opcode, cursor);
  if (is_one_of(opcode, "extractvalue insertvalue")) return member_operation(opcode, cursor);
  if (is_one_of(opcode, "extractelement insertelement shufflevector")) return lane_operation(opcode, cursor);
  if (opcode == "fence") {
    if (cursor.rest().find("singlethread") == npos) out_.emit(Op::compute, {}, "kw_fence()");
    return {};
  }
  if (!is_one_of(opcode,
                 "add sub mul udiv sdiv urem srem and or xor shl lshr ashr fadd fsub fmul fdiv frem fneg "
                 "select freeze")) {
    refuse(out_.where, is_one_of(opcode, "atomicrmw cmpxchg") ? "an atomic operation other than CUDA's own"
                                                              : fmt::format("the operation '{}'", opcode));
  }

  const Typed first = typed(cursor);
  if (opcode == "freeze") return first.value;
  Value all;
  if (opcode == "fneg") {
    for (const Operand& part : first.value) all.push_back(out_.compute(part.type, "-$0", {part}));
  } else if (opcode == "select") {
    const Value yes = typed(cursor).value, no = typed(cursor).value;
    for (std::size_t i = 0; i < yes.size(); ++i) {
      const Operand& condition = first.value[i * first.value.size() / yes.size()];
      all.push_back(out_.emit(Op::select, yes[i].type, {condition, yes[i], no[i]}));
    }
  } else {
    const Typed second = second_operand(cursor, first);
    for (std::size_t i = 0; i < lanes_of(*first.type); ++i)
      append(all, binary(out_, opcode, cannot_overflow, first.lane(i), second.lane(i)));
  }
  return all;
}

/// Only a constant repeats the type.
Reader::Typed Reader::second_operand(Cursor& cursor, const Typed& first) {
  cursor.expect(",");
  return constant_depth_ > 0 ? typed(cursor) : Typed{first.type, value(cursor, *first.type)};
}

Value Reader::comparison(std::string_view predicate, Cursor& cursor) {
  const Typed first = typed(cursor), second = second_operand(cursor, first);
  Value all;
  for (std::size_t i = 0; i < lanes_of(*first.type); ++i)
    all.push_back(compare(out_, predicate, first.lane(i), second.lane(i)));
  return all;
}

Value Reader::memory_operation(std::string_view opcode, Cursor& cursor, bool is_volatile) {
  const std::uint64_t alignment = number_after(cursor.rest(), ", align ", 1);
  const Typed subject = opcode == "store" ? typed(cursor) : Typed{&module_.type(cursor)};
  if (opcode == "alloca") {
    if (cursor.accept(",") && cursor.peek() != "align") refuse(out_.where, "memory from alloca");
    return {stack_object(subject.type->bytes, alignment)};
  }
  const Operand address = typed(cursor).value.at(0);
  Value loaded;
  std::size_t next = 0;
  for (const auto& [offset, type] : subject.type->scalars()) {
    const Operand place = out_.offset(address, offset);
    if (opcode == "load") loaded.push_back(out_.load(place, type, alignment | offset, is_volatile));
    if (opcode == "store") out_.store(place, subject.value[next++], alignment | offset, is_volatile);
  }
  return loaded;
}

Value Reader::element_address(Cursor& cursor) {
  const LlvmType* type = &module_.type(cursor);
  Operand address = typed(cursor).value.at(0);
  for (bool is_first = true; cursor.accept(",") && !cursor.peek().starts_with('!'); is_first = false) {
    const Operand index = typed(cursor).value.at(0);
    const bool is_field = !is_first && type->kind == LlvmType::Kind::record;
    if (is_field) address = out_.offset(address, type->offset(index.bits));
    if (!is_first) type = &type->member(index.bits);
    if (!is_field) address = out_.offset(address, index, type->bytes);
  }
  return {address};
}

Value Reader::cast(std::string_view opcode, Cursor& cursor) {
  const Typed from = typed(cursor);
  const LlvmType& type = module_.type(cursor);
  const auto scalars = type.scalars();
  if (opcode == "bitcast") {
    const bool is_simple = scalars.size() == 1 && from.value.size() == 1;
    return is_simple ? Value{out_.reinterpret(from.value[0], scalars[0].type)}
                     : regroup(out_, from.value, scalars);
  }
  std::vector<ValueType> lane;
  for (std::size_t i = 0; i < scalars.size() / lanes_of(type); ++i) lane.push_back(scalars[i].type);
  Value all;
  for (std::size_t i = 0; i < lanes_of(type); ++i) append(all, convert(out_, opcode, from.lane(i), lane));
  return all;
}

Value Reader::member_operation(std::string_view opcode, Cursor& cursor) {
  Typed whole = typed(cursor);
  const Value inserted = opcode == "insertvalue" ? typed(cursor).value : Value{};
  const LlvmType* type = whole.type;
  auto first = whole.value.begin();
  while (cursor.accept(",") && !cursor.peek().starts_with('!')) {
    const std::uint64_t index = cursor.number();
    for (std::uint64_t i = 0; i < index; ++i) first += std::ssize(type->member(i).scalars());
    type = &type->member(index);
  }
  if (opcode == "extractvalue") return {first, first + std::ssize(type->scalars())};
  std::ranges::copy(inserted, first);
  return whole.value;
}

Value Reader::lane_operation(std::string_view opcode, Cursor& cursor) {
  Value lanes = typed(cursor).value;
  const Value second = opcode == "extractelement" ? Value{} : typed(cursor).value;
  const Value indices = typed(cursor).value;
  const auto if_lane = [&](const Operand& index, std::size_t lane, const Operand& yes, const Operand& no) {
    if (!index.is_variable()) return index.bits == lane ? yes : no;
    return out_.emit(Op::select, yes.type,
                     {compare(out_, "eq", {index}, {constant(index.type, lane)}), yes, no});
  };
  if (opcode == "insertelement") {
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = if_lane(indices[0], i, second[0], lanes[i]);
    return lanes;
  }
  append(lanes, second);
  Value picked(indices.size(), lanes[0]);
  for (std::size_t k = 0; k < indices.size(); ++k) {
    for (std::size_t i = 1; i < lanes.size(); ++i) picked[k] = if_lane(indices[k], i, lanes[i], picked[k]);
  }
  return picked;
}

}  // namespace kernwerk::lang::from_cuda
