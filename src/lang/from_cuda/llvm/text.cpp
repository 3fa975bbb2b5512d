#include "lang/from_cuda/llvm/text.hpp"
#include "support/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace kernwerk::lang::from_cuda {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool in_word(char c) {
  return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || std::string_view{"_.$-+%@!#"}.find(c) != npos;
}

bool starts_type(std::string_view token) {
  return is_one_of(token, "ptr float double void half bfloat fp128 metadata label { [ <") ||
         token.starts_with('%') || (token.size() > 1 && token[0] == 'i' && is_digit(token[1]));
}

LlvmType scalar_type(LlvmType::Kind kind, int bits) {
  const std::uint64_t bytes = std::bit_ceil((static_cast<std::uint64_t>(bits) + 7) / 8);
  return {.kind = kind, .bits = bits, .bytes = bytes, .alignment = std::min<std::uint64_t>(bytes, 16)};
}

/// The first global name in a line.
std::string_view symbol_in(Cursor& cursor) {
  std::string_view token;
  while (!(token = cursor.next()).empty() && token[0] != '@') {
  }
  return token;
}

LlvmGlobal read_global(std::string_view line, Cursor cursor) {
  LlvmGlobal global{.line = line};
  for (std::string_view word; word != "global" && word != "constant" && !cursor.peek().empty();) {
    word = cursor.group();
    global.is_constant |= word == "constant";
    global.is_external |= word == "external";
    global.is_private |= word == "private";
    global.is_shared |= word == "(3)";
  }
  global.definition = cursor.rest();
  return global;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string_view Cursor::next() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
  std::size_t length = 0;
  while (length < rest_.size() && in_word(rest_[length])) ++length;
  if (length < rest_.size() && rest_[length] == '"')
    length = std::min(rest_.find('"', length + 1), rest_.size()) + 1;
  const std::string_view token = rest_.substr(0, std::max<std::size_t>(length, 1));
  rest_.remove_prefix(token.size());
  return token;
}

bool Cursor::accept(std::string_view token) {
  Cursor after = *this;
  if (after.next() != token) return false;
  *this = after;
  return true;
}

void Cursor::expect(std::string_view token) {
  if (!accept(token)) unreadable();
}

std::uint64_t Cursor::number() {
  const std::string_view token = peek();
  if (token.empty() || !is_digit(token[0])) unreadable();
  return number_after(next(), "", 0);
}

std::string_view Cursor::group() {
  const char* start = peek().data();
  int depth = 0;
  do {
    const std::string_view token = next();
    if (token.empty()) unreadable();
    depth +=
        (std::string_view{"([{<"}.find(token[0]) != npos) - (std::string_view{")]}>"}.find(token[0]) != npos);
  } while (depth > 0);
  return {start, rest_.data()};
}

void Cursor::unreadable() const {
  fail(ErrorKind::unsupported, "this Clang writes LLVM IR that kernwerk cannot read, at '{}'",
       rest_.substr(0, 80));
}

std::string unquote(std::string_view token) {
  std::string bytes;
  const std::size_t quote = token.find('"');
  if (quote == npos) return std::string{token};
  for (std::size_t i = quote + 1; i + 1 < token.size(); ++i) {
    unsigned code = static_cast<unsigned char>(token[i]);
    if (code == '\\' && token[++i] != '\\') std::from_chars(&token[i], &token[i] + 2, code, 16), ++i;
    bytes += static_cast<char>(code);
  }
  return bytes;
}

std::uint64_t number_after(std::string_view text, std::string_view key, std::uint64_t otherwise) {
  const std::size_t at = key.empty() ? 0 : text.rfind(key);
  if (at != npos) std::from_chars(text.data() + at + key.size(), text.data() + text.size(), otherwise);
  return otherwise;
}

std::vector<LlvmType::Scalar> LlvmType::scalars() const {
  if (kind == Kind::pointer) return {{0, pointer_type}};
  if (kind == Kind::real && (bits == 32 || bits == 64)) return {{0, real_type(bits)}};
  if (kind == Kind::real || bits > 128) fail(ErrorKind::unsupported, "a built-in number of {} bits", bits);
  if (kind == Kind::integer && bits > 64) return {{0, integer_type(64)}, {8, integer_type(bits - 64)}};
  if (kind == Kind::integer) return {{0, integer_type(bits)}};
  std::vector<Scalar> all;
  for (std::uint64_t i = 0; i < count; ++i) {
    for (const Scalar& part : member(i).scalars()) all.push_back({offset(i) + part.offset, part.type});
  }
  return all;
}

LlvmModule::LlvmModule(std::string_view text) : text_{text} {
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    Cursor cursor{line};
    const std::string_view first = cursor.next();
    if (first == "define" || first == "declare") {
      LlvmFunction& function = functions[symbol_in(cursor)];
      function = {line, cursor.group()};
      if (first == "declare") continue;
      function.body = text.substr(0, text.find("\n}\n"));
      text.remove_prefix(function.body.size());
    } else if (first == "attributes") {
      attributes_[cursor.next()] = line;
    } else if (!cursor.accept("=")) {
      continue;
    } else if (first[0] == '!') {
      metadata[first] = cursor.rest();
    } else if (first[0] == '%' && cursor.accept("type")) {
      named_types_[first] = cursor.rest();
    } else if (first[0] == '@' && !first.starts_with("@llvm.")) {
      globals[first] = read_global(line, cursor);
    }
  }
  for (Cursor list{metadata["!nvvm.annotations"]}; !list.peek().empty();) {
    const auto node = metadata.find(list.next());
    if (node == metadata.end()) continue;
    Cursor cursor{node->second};
    annotations_[symbol_in(cursor)].push_back(node->second);
  }
}

const LlvmType& LlvmModule::type(Cursor& cursor) {
  while (!starts_type(cursor.peek())) cursor.group();
  std::string_view spelling = cursor.group();
  // What a pointer points to is never read, so a type that refers to itself is no trouble.
  while (true) {
    if (cursor.accept("*")) {
      spelling = "ptr";
    } else if (cursor.accept("addrspace") || cursor.peek() == "(") {
      cursor.group();
    } else {
      break;
    }
  }
  if (const auto known = types_.find(spelling); known != types_.end()) return known->second;
  LlvmType type = read_type(Cursor{spelling});
  return types_[spelling] = std::move(type);
}

LlvmType LlvmModule::read_type(Cursor cursor) {
  using enum LlvmType::Kind;
  const std::string_view first = cursor.next();
  if (first == "ptr") return scalar_type(pointer, 64);
  if (first[0] == 'i') return scalar_type(integer, static_cast<int>(number_after(first, "i", 0)));
  if (is_one_of(first, "float double half bfloat fp128"))
    return scalar_type(real, first == "float" ? 32 : first == "double" ? 64 : first == "fp128" ? 128 : 16);
  if (first[0] == '%') return read_type(Cursor{named_types_.at(first)});
  const bool is_packed = first == "<" && cursor.accept("{");
  LlvmType whole;
  if (first == "{" || is_packed) {
    whole.kind = record;
    for (; !cursor.accept("}"); cursor.accept(",")) {
      const LlvmType& part = *whole.members.emplace_back(&type(cursor));
      if (!is_packed) whole.alignment = std::max(whole.alignment, part.alignment);
      whole.bytes =
          whole.offsets.emplace_back(round_up(whole.bytes, is_packed ? 1 : part.alignment)) + part.bytes;
      ++whole.count;
    }
  } else if (first == "[" || first == "<") {
    whole.kind = first == "[" ? array : vector;
    whole.count = cursor.number();
    const LlvmType& part = *whole.members.emplace_back(&type(cursor));
    whole.bytes = whole.count * part.bytes;
    whole.alignment = first == "[" ? part.alignment : std::bit_ceil(whole.bytes);
  }
  whole.bytes = round_up(whole.bytes, whole.alignment);
  return whole;
}

bool LlvmModule::is_address_taken(std::string_view function) const {
  for (std::size_t at = text_.find(function); at != npos; at = text_.find(function, at + 1)) {
    const char after = text_[at + function.size()];
    if (after != '(' && !in_word(after)) return true;
  }
  return false;
}

std::uint64_t LlvmModule::annotation(std::string_view function, std::string_view key) const {
  const auto nodes = annotations_.find(function);
  if (nodes == annotations_.end()) return 0;
  std::uint64_t value = 0;
  for (const std::string_view node : nodes->second)
    value = number_after(node, fmt::format("!\"{}\", i32 ", key), value);
  return value;
}

// Clang 20 and 21 moved both of these from annotations to the function.

bool LlvmModule::is_kernel(std::string_view function) const {
  return functions.at(function).head.find(" ptx_kernel ") != npos || annotation(function, "kernel") != 0;
}

std::uint64_t LlvmModule::most_threads(std::string_view kernel) const {
  const std::string_view head = functions.at(kernel).head;
  const auto group = attributes_.find(fmt::format("#{}", number_after(head, " #", 0)));
  return number_after(group == attributes_.end() ? "" : group->second, R"("nvvm.maxntid"=")",
                      annotation(kernel, "maxntidx"));
}

}  // namespace kernwerk::lang::from_cuda
