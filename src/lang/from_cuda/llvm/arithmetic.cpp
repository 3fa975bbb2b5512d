#include "lang/from_cuda/llvm/arithmetic.hpp"

#include <map>

namespace kernwerk::lang::from_cuda {
namespace {

constexpr ValueType truth = integer_type(1), word = integer_type(64);

// In these tables S0 and S1 are the operands as signed numbers, BITS is their width, HELD that of their
// variables, and SPARE the difference. SIGNED is the signed type of the variables.
using Table = std::map<std::string_view, std::string_view>;

std::string spell(const Builder& out, const Table& table, std::string_view name, ValueType type) {
  const auto row = table.find(name);
  if (row == table.end()) refuse(out.where, fmt::format("the operation '{}' on this type", name));
  std::string text{row->second};
  const auto replace = [&](std::string_view key, const std::string& value) {
    for (std::size_t at = 0; (at = text.find(key, at)) != npos;) text.replace(at, key.size(), value);
  };
  replace("S0", as_signed(0, type));
  replace("S1", as_signed(1, type));
  replace("BITS", std::to_string(type.bits));
  replace("HELD", std::to_string(type.held_bits()));
  replace("SPARE", std::to_string(type.held_bits() - type.bits));
  replace("SIGNED", type.bits > 32 ? "long" : "int");
  return text;
}

/// With all 128 bits, so that it can be an operand of the functions in support.clh.
Value widened(Builder& out, const Value& value, bool is_signed) {
  const Operand& top = value.back();
  const Operand full = out.compute(word, is_signed ? as_signed(0, top.type) : "$0", {top});
  if (value.size() == 2) return {value[0], full};
  return {full, is_signed ? out.compute(word, "(long)$0 >> 63", {full}) : constant(word, 0)};
}

Value wide_binary(Builder& out, std::string_view opcode, const Value& a, const Value& b) {
  const bool is_signed = is_one_of(opcode, "ashr sdiv srem");
  const Value x = widened(out, a, is_signed), y = widened(out, b, is_signed);
  const std::string_view sign = opcode == "and" ? "&" : opcode == "or" ? "|" : opcode == "xor" ? "^" : "";
  const std::string whole = sign.empty()
                                ? fmt::format("kw_wide_{}((ulong2)($0, $1), (ulong2)($2, $3))", opcode)
                                : fmt::format("((ulong2)($0, $1) {} (ulong2)($2, $3))", sign);
  const Value operands{x[0], x[1], y[0], y[1]};
  return {out.compute(word, whole + ".x", operands), out.compute(a[1].type, whole + ".y", operands)};
}

/// The test of llvm.is.fpclass. Its bits run from the two kinds of NaN, through minus infinity, to infinity.
std::string class_test(ValueType type, std::uint64_t classes) {
  const std::string_view least_normal = type.bits == 32 ? "FLT_MIN" : "DBL_MIN";
  const std::string kinds[] = {"isinf($0)", "isnormal($0)",
                               fmt::format("$0 != 0 && fabs($0) < {}", least_normal), "$0 == 0"};
  std::string text = classes & 3 ? "isnan($0)" : "0";
  for (int i = 0; i < 8; ++i) {
    if (classes >> (2 + i) & 1)
      text += fmt::format(" || ({}signbit($0) && {})", i < 4 ? "" : "!", kinds[i < 4 ? i : 7 - i]);
  }
  return text;
}

}  // namespace

Value binary(Builder& out, std::string_view opcode, bool cannot_overflow, const Value& a, const Value& b) {
  static const auto& plain =
      *new Table{{"add", "$0 + $1"},   {"sub", "$0 - $1"},      {"mul", "$0 * $1"},  {"udiv", "$0 / $1"},
                 {"sdiv", "S0 / S1"},  {"urem", "$0 % $1"},     {"srem", "S0 % S1"}, {"and", "$0 & $1"},
                 {"or", "$0 | $1"},    {"xor", "$0 ^ $1"},      {"shl", "$0 << $1"}, {"lshr", "$0 >> $1"},
                 {"ashr", "S0 >> $1"}, {"fadd", "$0 + $1"},     {"fsub", "$0 - $1"}, {"fmul", "$0 * $1"},
                 {"fdiv", "$0 / $1"},  {"frem", "fmod($0, $1)"}};
  // Signed arithmetic tells the driver that an index does not wrap, which its vectoriser needs to know.
  static const auto& signed_forms = *new Table{{"add", "S0 + S1"}, {"sub", "S0 - S1"}, {"mul", "S0 * S1"}};
  static const auto& long_shifts = *new Table{{"shl", "$1 < HELD ? $0 << $1 : 0"},
                                              {"lshr", "$1 < HELD ? $0 >> $1 : 0"},
                                              {"ashr", "S0 >> ($1 < HELD ? $1 : HELD - 1)"}};
  if (a.size() == 2) return wide_binary(out, opcode, a, b);
  const ValueType type = a[0].type;
  cannot_overflow &= type.bits == type.held_bits();
  if (cannot_overflow && opcode == "shl" && b[0].is_constant() && b[0].bits < 31)
    return binary(out, "mul", true, a, {constant(type, std::uint64_t{1} << b[0].bits)});
  const Table& table = cannot_overflow && signed_forms.contains(opcode)      ? signed_forms
                       : !b[0].is_constant() && long_shifts.contains(opcode) ? long_shifts
                                                                             : plain;
  return {out.compute(type, spell(out, table, opcode, type), {a[0], b[0]})};
}

Operand compare(Builder& out, std::string_view predicate, const Value& a, const Value& b) {
  static const auto& integers = *new Table{
      {"eq", "$0 == $1"},  {"ne", "$0 != $1"}, {"ugt", "$0 > $1"},  {"uge", "$0 >= $1"}, {"ult", "$0 < $1"},
      {"ule", "$0 <= $1"}, {"sgt", "S0 > S1"}, {"sge", "S0 >= S1"}, {"slt", "S0 < S1"},  {"sle", "S0 <= S1"}};
  static const auto& reals = *new Table{{"oeq", "$0 == $1"},
                                        {"ogt", "$0 > $1"},
                                        {"oge", "$0 >= $1"},
                                        {"olt", "$0 < $1"},
                                        {"ole", "$0 <= $1"},
                                        {"une", "$0 != $1"},
                                        {"ugt", "!($0 <= $1)"},
                                        {"uge", "!($0 < $1)"},
                                        {"ult", "!($0 >= $1)"},
                                        {"ule", "!($0 > $1)"},
                                        {"true", "1"},
                                        {"false", "0"},
                                        {"one", "($0 < $1) | ($0 > $1)"},
                                        {"ueq", "!(($0 < $1) | ($0 > $1))"},
                                        {"ord", "($0 == $0) & ($1 == $1)"},
                                        {"uno", "($0 != $0) | ($1 != $1)"}};
  const ValueType type = a[0].type;
  const std::string unsigned_form =
      predicate.size() == 3 ? 'u' + std::string{predicate.substr(1)} : std::string{predicate};
  if (type.is_pointer()) {
    const std::string test = spell(out, integers, unsigned_form, word);
    return out.emit(Op::compare_pointers, truth, {a[0], b[0]}, test.substr(3, test.size() - 6));
  }
  if (a.size() == 2) {
    return out.compute(truth, "$0 ? $1 : $2",
                       {compare(out, "eq", {a[1]}, {b[1]}), compare(out, unsigned_form, {a[0]}, {b[0]}),
                        compare(out, predicate, {a[1]}, {b[1]})});
  }
  return out.compute(truth, spell(out, type.is_real() ? reals : integers, predicate, type), {a[0], b[0]});
}

Value convert(Builder& out, std::string_view opcode, const Value& from, const std::vector<ValueType>& to) {
  const Operand& low = from[0];
  const ValueType type = to[0];
  if (is_one_of(opcode, "zext sext trunc") && to.size() == 2) {
    const Value whole = widened(out, from, opcode == "sext");
    return {whole[0], out.reinterpret(whole[1], to[1])};
  }
  if (is_one_of(opcode, "zext trunc ptrtoint ptrtoaddr inttoptr addrspacecast"))
    return {out.reinterpret(low, type)};
  if (from.size() == 2 || to.size() == 2)
    refuse(out.where, "a conversion between a real and a 128-bit integer");
  if (is_one_of(opcode, "sext sitofp")) return {out.compute(type, as_signed(0, low.type), {low})};
  if (!is_one_of(opcode, "fptosi fptoui")) return {out.compute(type, "$0", {low})};
  const std::string helper = fmt::format("kw_{}_to_{}{}($0)", low.type.bits == 32 ? "float" : "double",
                                         opcode == "fptoui" ? "u" : "", type.bits > 32 ? "long" : "int");
  return {out.compute(type, helper, {low})};
}

Value intrinsic(Builder& out, std::string_view name, ValueType result, const Value& arguments) {
  static const auto& forms = *new Table{
      {"fmuladd", "$0 * $1 + $2"},
      {"fma", "fma($0, $1, $2)"},
      {"minnum", "fmin($0, $1)"},
      {"maxnum", "fmax($0, $1)"},
      {"minimumnum", "fmin($0, $1)"},
      {"maximumnum", "fmax($0, $1)"},
      {"copysign", "copysign($0, $1)"},
      {"pow", "pow($0, $1)"},
      {"nearbyint", "rint($0)"},
      {"umin", "$0 < $1 ? $0 : $1"},
      {"umax", "$0 > $1 ? $0 : $1"},
      {"smin", "S0 < S1 ? $0 : $1"},
      {"smax", "S0 > S1 ? $0 : $1"},
      {"ucmp", "($0 > $1) - ($0 < $1)"},
      {"scmp", "(S0 > S1) - (S0 < S1)"},
      {"abs", "S0 < 0 ? -$0 : $0"},
      {"ctpop", "popcount($0)"},
      {"ctlz", "clz($0) - SPARE"},
      {"cttz", "$0 ? popcount(($0 - 1) & ~$0) : BITS"},
      {"bswap", "kw_reverse_bytes($0) >> (64 - BITS)"},
      {"bitreverse", "kw_reverse_bits($0) >> (64 - BITS)"},
      {"fshl", "$2 % BITS ? $0 << $2 % BITS | $1 >> (BITS - $2 % BITS) : $0"},
      {"fshr", "$2 % BITS ? $1 >> $2 % BITS | $0 << (BITS - $2 % BITS) : $1"},
      {"uadd.sat", "add_sat($0 << SPARE, $1 << SPARE) >> SPARE"},
      {"usub.sat", "$0 > $1 ? $0 - $1 : 0"},
      {"sadd.sat", "add_sat((SIGNED)($0 << SPARE), (SIGNED)($1 << SPARE)) >> SPARE"},
      {"ssub.sat", "sub_sat((SIGNED)($0 << SPARE), (SIGNED)($1 << SPARE)) >> SPARE"},
      // Operand 2 is the result that wrapped.
      {"uadd.with.overflow", "$2 < $0"},
      {"usub.with.overflow", "$0 < $1"},
      {"umul.with.overflow", "mul_hi($0 << SPARE, $1) != 0"},
      {"sadd.with.overflow", "(($0 ^ $2) & ($1 ^ $2)) >> (BITS - 1)"},
      {"ssub.with.overflow", "(($0 ^ $1) & ($0 ^ $2)) >> (BITS - 1)"},
      {"smul.with.overflow", "mul_hi((SIGNED)($0 << SPARE), S1) != (SIGNED)($2 << SPARE) >> (HELD - 1)"}};
  if (is_one_of(name, "fabs sqrt floor ceil trunc rint round sin cos exp exp2 log log2 log10"))
    return {out.compute(result, fmt::format("{}($0)", name), arguments)};
  if (arguments.empty()) refuse(out.where, fmt::format("the built-in function '{}'", name));
  const ValueType type = arguments[0].type;
  if (name == "is.fpclass") return {out.compute(truth, class_test(type, arguments[1].bits), arguments)};
  if (!name.ends_with("overflow")) return {out.compute(result, spell(out, forms, name, type), arguments)};
  const Operand wrapped = binary(out, name.substr(1, 3), false, {arguments[0]}, {arguments[1]})[0];
  return {wrapped, out.compute(truth, spell(out, forms, name, type), {arguments[0], arguments[1], wrapped})};
}

}  // namespace kernwerk::lang::from_cuda
