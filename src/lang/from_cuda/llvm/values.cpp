// Operands, constants and the variables of the program.

#include <bit>
#include <charconv>

#include "lang/from_cuda/llvm/reader.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

bool is_operation(std::string_view word) {
  return is_one_of(
      word,
      "getelementptr bitcast addrspacecast ptrtoint ptrtoaddr inttoptr trunc zext sext add sub mul shl "
      "lshr ashr and or xor udiv sdiv urem srem icmp fcmp select uitofp sitofp");
}

bool starts_value(std::string_view token) {
  return token.empty() || std::string_view{"%@-0123456789{[<"}.find(token[0]) != npos ||
         token.starts_with("c\"") || is_operation(token) ||
         is_one_of(token, "true false null undef poison zeroinitializer splat");
}

std::uint64_t real_bits(std::string_view token, int bits) {
  double number = 0;
  if (token.starts_with("0x")) {  // The bits of a double, even for a float.
    std::uint64_t pattern = 0;
    std::from_chars(token.begin() + 2, token.end(), pattern, 16);
    number = std::bit_cast<double>(pattern);
    // Converting would change a signalling NaN.
    if (bits == 32 && number != number) return (pattern >> 32 & 0xff800000) | (pattern >> 29 & 0x7fffff);
  } else {
    std::from_chars(token.begin(), token.end(), number);
  }
  return bits == 64 ? std::bit_cast<std::uint64_t>(number)
                    : std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

/// Calls `read` for each member of a constant struct, array or vector, with the cursor at the member's type.
template <class Read>
void for_each_member(Cursor& cursor, const LlvmType& type, Read read) {
  const bool is_packed = cursor.next() == "<" && cursor.accept("{");
  for (std::uint64_t i = 0; i < type.count; ++i, cursor.accept(",")) read(i);
  cursor.next();
  if (is_packed) cursor.next();
}

}  // namespace

Value Reader::Typed::lane(std::size_t index) const {
  if (type->kind != LlvmType::Kind::vector) return value;
  const auto size = static_cast<std::ptrdiff_t>(value.size() / type->count);
  const auto first = value.begin() + static_cast<std::ptrdiff_t>(index) * size;
  return {first, first + size};
}

Reader::Typed Reader::typed(Cursor& cursor) {
  const LlvmType& type = module_.type(cursor);
  const char* attributes = cursor.rest().data();
  while (!starts_value(cursor.peek())) {
    if (cursor.group() == "align") cursor.next();
  }
  const std::string_view skipped{attributes, cursor.rest().data()};
  return {&type, value(cursor, type), skipped};
}

Value Reader::value(Cursor& cursor, const LlvmType& type) {
  Value all;
  const auto append = [&](const Value& part) { all.insert(all.end(), part.begin(), part.end()); };
  if (is_one_of(cursor.peek(), "{ [ <")) {
    for_each_member(cursor, type, [&](std::uint64_t) { append(typed(cursor).value); });
    return all;
  }
  const std::string_view token = cursor.next();
  if (token.empty()) cursor.unreadable();
  if (token[0] == '%') return frame().values.at(token);
  if (token[0] == '@') return {address_of(token)};
  if (token != "splat" && !is_operation(token)) return literal(token, type);

  std::string flags;
  while (cursor.peek() != "(") {
    const std::string_view flag = cursor.next();
    if (flag == "inrange") cursor.group();
    if (token.ends_with("cmp")) flags = flag;
  }
  const std::string_view operands = cursor.group();
  Cursor inside{operands.substr(1)};
  const NestingGuard guard{constant_depth_, out_.where};
  if (token != "splat") return token.ends_with("cmp") ? comparison(flags, inside) : operation(token, inside);
  const Value lane = typed(inside).value;
  for (std::uint64_t i = 0; i < type.count; ++i) append(lane);
  return all;
}

Value Reader::literal(std::string_view token, const LlvmType& type) {
  __extension__ unsigned __int128 bits = token == "true";
  if (type.kind == LlvmType::Kind::real) {
    bits = real_bits(token, type.bits);
  } else if (token[0] == '-' || (token[0] >= '0' && token[0] <= '9')) {
    for (const char digit : token.substr(token[0] == '-'))
      bits = 10 * bits + static_cast<unsigned>(digit - '0');
    if (token[0] == '-') bits = -bits;
  }
  const std::string text = token.starts_with("c\"") ? unquote(token) : "";
  Value all;
  for (const auto& [offset, scalar] : type.scalars()) {
    const auto part = text.empty() ? static_cast<std::uint64_t>(offset == 0 ? bits : bits >> 64)
                                   : static_cast<unsigned char>(text[offset]);
    all.push_back(is_one_of(token, "undef poison") ? Operand{.type = scalar} : constant(scalar, part));
  }
  return all;
}

Value Reader::variables(const LlvmType& type) {
  Value all;
  for (const LlvmType::Scalar& scalar : type.scalars()) all.push_back(out_.variable(scalar.type));
  return all;
}

Operand Reader::address_of(std::string_view symbol) {
  // A pointer to a function is a number that calls compare with. Pointers to members need its low bit clear.
  if (module_.functions.contains(symbol))
    return constant(pointer_type, std::hash<std::string_view>{}(symbol) >> 8 << 4);
  const LlvmGlobal& global = module_.globals.at(symbol);
  const bool is_dynamic = global.is_shared && global.is_external;
  if (global.is_external && !is_dynamic)
    fail_at(out_.where, "'{}' is declared but never defined", symbol.substr(1));
  const std::string_view key = is_dynamic ? "" : symbol;  // All such arrays start at one address.
  if (const auto known = addresses_.find(key); known != addresses_.end()) return known->second;

  Cursor cursor{global.definition};
  const LlvmType* type = &module_.type(cursor);
  const Declaration declared = debug_.variable(DebugInfo::node_of(global.line));
  Object object{
      .kind = is_dynamic         ? Object::Kind::dynamic_shared
              : global.is_shared ? Object::Kind::shared
                                 : Object::Kind::variable,
      .name = declared.name.empty() ? unquote(symbol.substr(1)) : declared.name,
      .bytes = type->bytes,
      .alignment = number_after(global.line, ", align ", type->alignment),
      .is_constant = global.is_constant || global.line.find("addrspace(4)") < global.line.find(" global "),
      .symbol = std::string{symbol}};
  while (type->kind == LlvmType::Kind::array) type = &type->member(0);
  object.element_bytes = declared.element_bytes > 0 ? declared.element_bytes : type->bytes;
  if (const std::string_view start = cursor.peek(); global.is_constant && type->bytes == 1) {
    if (start.starts_with("c\"") || start == "zeroinitializer")
      object.text = start[0] == 'c' ? unquote(start) : "";
  }
  return addresses_[key] = out_.add(std::move(object));
}

void Reader::initialize(Cursor& cursor, const LlvmType& type, const Operand& place,
                        std::vector<unsigned char>& bytes) {
  const auto put = [&](std::uint64_t at, std::uint64_t byte) {
    if (byte == 0) return;
    bytes.resize(std::max<std::size_t>(bytes.size(), place.bits + at + 1));
    bytes[place.bits + at] = static_cast<unsigned char>(byte);
  };
  const std::string_view token = cursor.peek();
  if (is_one_of(token, "zeroinitializer undef poison")) {
    cursor.next();
  } else if (token.starts_with("c\"")) {
    const std::string text = unquote(cursor.next());
    for (std::size_t i = 0; i < text.size(); ++i) put(i, static_cast<unsigned char>(text[i]));
  } else if (is_one_of(token, "{ [ <")) {
    for_each_member(cursor, type, [&](std::uint64_t i) {
      initialize(cursor, module_.type(cursor), out_.offset(place, type.offset(i)), bytes);
    });
  } else {
    const Value parts = value(cursor, type);
    const auto scalars = type.scalars();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::uint64_t at = scalars[i].offset;
      if (!parts[i].is_constant()) out_.store(out_.offset(place, at), parts[i], place.bits + at);
      for (std::uint64_t byte = 0; parts[i].is_constant() && byte < 8; ++byte)
        put(at + byte, parts[i].bits >> 8 * byte & 255);
    }
  }
}

Kernel Reader::initializer(std::string_view global, VariableEntry& variable) {
  Cursor cursor{module_.globals.at(global).definition};
  const LlvmType& type = module_.type(cursor);
  variable.bytes = type.bytes;
  const Operand place = address_of(global);
  initialize(cursor, type, place, variable.start);
  for (Object& object : out_.kernel.objects) object.is_constant = false;
  return std::move(out_.kernel);
}

}  // namespace kernwerk::lang::from_cuda
