#include "lang/preprocess/lexer.hpp"

#include <algorithm>
#include <charconv>

namespace kernwerk::lang {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

/// Text with plain line ends, and without trigraphs and backslash-newline pairs.
struct CleanText {
  std::string text;
  std::vector<std::size_t> splices;  ///< Where a line was joined to the one before.
};

CleanText clean(std::string_view raw) {
  if (raw.starts_with("\xEF\xBB\xBF")) raw.remove_prefix(3);
  const auto at = [&](std::size_t i) { return i < raw.size() ? raw[i] : '\0'; };
  CleanText result;
  result.text.reserve(raw.size());
  for (std::size_t i = 0; i < raw.size(); ++i) {
    char c = raw[i];
    if (c == '?' && at(i + 1) == '?') {
      if (const auto trigraph = std::string_view{"=/'()!<>-"}.find(at(i + 2)); trigraph != npos) {
        c = "#\\^[]|{}~"[trigraph];
        i += 2;
      }
    }
    if (c == '\\') {
      std::size_t end = i + 1;
      while (is_blank(at(end))) ++end;
      if (at(end) == '\n' || at(end) == '\r') {
        i = at(end) == '\r' && at(end + 1) == '\n' ? end + 1 : end;
        result.splices.push_back(result.text.size());
        continue;
      }
    }
    if (c == '\r' && at(i + 1) == '\n') continue;
    result.text += c == '\r' ? '\n' : c;
  }
  return result;
}

std::size_t punctuator_length(std::string_view text) {
  const char first = text[0];
  const char second = text.size() > 1 ? text[1] : '\0';
  const char third = text.size() > 2 ? text[2] : '\0';
  switch (first) {
    case '(':
    case ')':
    case '[':
    case ']':
    case '{':
    case '}':
    case ',':
    case ';':
    case '?':
    case '~':
      return 1;
    case '.':
      return second == '.' && third == '.' ? 3 : 1;
    case '<':
    case '>':
      if (second == first) return third == '=' ? 3 : 2;
      return second == '=' || (first == '<' && (second == ':' || second == '%')) ? 2 : 1;
    case '+':
    case '-':
    case '&':
    case '|':
      return second == first || second == '=' || (first == '-' && second == '>') ? 2 : 1;
    case '*':
    case '/':
    case '^':
    case '!':
    case '=':
      return second == '=' ? 2 : 1;
    case '%':
      if (text.starts_with("%:%:")) return 4;
      return second == '=' || second == '>' || second == ':' ? 2 : 1;
    case ':':
      return second == '>' ? 2 : 1;
    case '#':
      return second == '#' ? 2 : 1;
    default:
      return 0;
  }
}

std::string_view without_digraph(std::string_view text) {
  if (text.size() == 1) return text;
  if (text == "<:") return "[";
  if (text == ":>") return "]";
  if (text == "<%") return "{";
  if (text == "%>") return "}";
  if (text == "%:") return "#";
  return text == "%:%:" ? "##" : text;
}

/// The kind and length of the token that `text` starts with.
std::pair<TokenKind, std::size_t> scan(std::string_view text) {
  const auto at = [&](std::size_t i) { return i < text.size() ? text[i] : '\n'; };
  const char first = text[0];
  std::size_t end = 1;
  if (is_letter(first)) {
    while (is_letter(at(end)) || is_digit(at(end))) ++end;
    return {TokenKind::identifier, end};
  }
  if (is_digit(first) || (first == '.' && is_digit(at(1)))) {
    const auto is_exponent_sign = [&] {
      return (at(end) == '+' || at(end) == '-') && std::string_view{"eEpP"}.find(at(end - 1)) != npos;
    };
    while (is_letter(at(end)) || is_digit(at(end)) || at(end) == '.' || is_exponent_sign()) ++end;
    return {TokenKind::number, end};
  }
  if (first == '"' || first == '\'') {
    while (at(end) != first && at(end) != '\n') end += at(end) == '\\' && at(end + 1) != '\n' ? 2U : 1U;
    if (at(end) != first) return {TokenKind::stray, end};
    return {first == '"' ? TokenKind::string : TokenKind::character, end + 1};
  }
  if (const auto length = punctuator_length(text)) return {TokenKind::punctuator, length};
  while ((at(end) & 0xC0) == 0x80) ++end;  // The rest of a UTF-8 character.
  return {TokenKind::stray, end};
}

}  // namespace

std::vector<Token> tokenize(std::string_view raw, const std::string* file, TextPool& pool) {
  if (raw.starts_with("\xFF\xFE") || raw.starts_with("\xFE\xFF")) {
    fail_at({file, 1, 1}, "the file is saved as UTF-16; save it as UTF-8");
  }
  CleanText cleaned = clean(raw);
  const std::string_view text = pool.keep(std::move(cleaned.text));
  std::vector<Token> tokens;
  tokens.reserve(text.size() / 4);
  auto splice = cleaned.splices.begin();
  int line = 1;
  std::size_t line_start = 0;
  Token token{.starts_line = true};
  for (std::size_t i = 0; i < text.size();) {
    for (; splice != cleaned.splices.end() && *splice <= i; ++splice, ++line) {
      line_start = std::max(line_start, *splice);
    }
    const std::string_view rest = text.substr(i);
    token.where = {file, line, static_cast<int>(i - line_start + 1)};
    std::size_t skipped = 0;
    if (rest[0] == '\n') {
      token.starts_line = true;
      skipped = 1;
      ++line;
      line_start = i + 1;
    } else if (is_blank(rest[0]) || rest[0] == '\0') {
      skipped = 1;
    } else if (rest[0] == '/' && rest.starts_with("//")) {
      skipped = std::min(rest.find('\n'), rest.size());
    } else if (rest[0] == '/' && rest.starts_with("/*")) {
      const auto end = rest.find("*/", 2);
      if (end == npos) fail_at(token.where, "this comment is never closed");
      skipped = end + 2;
      const auto comment = rest.substr(0, end);
      line += static_cast<int>(std::count(comment.begin(), comment.end(), '\n'));
      if (const auto last = comment.rfind('\n'); last != npos) line_start = i + last + 1;
    }
    if (skipped > 0) {
      token.after_space = true;
      i += skipped;
      continue;
    }
    const auto [kind, length] = scan(rest);
    token.kind = kind;
    token.text =
        kind == TokenKind::punctuator ? without_digraph(rest.substr(0, length)) : rest.substr(0, length);
    tokens.push_back(token);
    token = {};
    i += length;
  }
  return tokens;
}

std::string unquote(const Token& literal) {
  const std::string_view text = literal.text.substr(1, literal.text.size() - 2);
  std::string bytes;
  for (std::size_t i = 0; i < text.size();) {
    if (text[i++] != '\\') {
      bytes += text[i - 1];
    } else if (const auto simple = std::string_view{"abfnrtv\\'\"?"}.find(text[i]); simple != npos) {
      bytes += "\a\b\f\n\r\t\v\\'\"?"[simple];
      ++i;
    } else {
      const bool is_hex = text[i] == 'x';
      const auto digits = is_hex ? text.substr(i + 1) : text.substr(i, 3);
      unsigned char value = 0;
      const auto [end, error] =
          std::from_chars(digits.data(), digits.data() + digits.size(), value, is_hex ? 16 : 8);
      if (error != std::errc{}) fail_at(literal.where, "invalid escape sequence in {}", literal.text);
      bytes += static_cast<char>(value);
      i = static_cast<std::size_t>(end - text.data());
    }
  }
  return bytes;
}

std::string quote(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      text += "\\n";
    } else if (c == '"' || c == '\\' || (c == '?' && text.back() == '?')) {
      text += {'\\', c};
    } else if (byte < ' ' || byte > '~') {
      text += fmt::format("\\{:03o}", byte);
    } else {
      text += c;
    }
  }
  return text + '"';
}

bool is_floating_literal(std::string_view number) {
  return number.find_first_of(number.starts_with("0x") || number.starts_with("0X") ? ".pP" : ".eE") != npos;
}

IntegerLiteral read_integer(const Token& literal) {
  if (literal.kind == TokenKind::character) {
    const std::string bytes = unquote(literal);
    if (bytes.size() != 1) fail_at(literal.where, "{} is not a single character", literal.text);
    return {static_cast<std::uint64_t>(std::int64_t{static_cast<signed char>(bytes[0])})};
  }
  std::string_view text = literal.text;
  int base = text[0] == '0' ? 8 : 10;
  if (base == 8 && text.size() > 2 && std::string_view{"xXbB"}.find(text[1]) != npos) {
    base = text[1] == 'x' || text[1] == 'X' ? 16 : 2;
    text.remove_prefix(2);
  }
  IntegerLiteral result;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), result.value, base);
  if (error == std::errc::result_out_of_range)
    fail_at(literal.where, "{} needs more than 64 bits", literal.text);
  const auto suffix = text.substr(static_cast<std::size_t>(end - text.data()));
  if (error != std::errc{} ||
      !(suffix.empty() || is_one_of(suffix, "u U l L ul UL uL Ul lu LU lU Lu ll LL ull ULL uLL llu LLU"))) {
    fail_at(literal.where, "invalid number '{}'", literal.text);
  }
  const bool says_unsigned = suffix.find_first_of("uU") != npos;
  result.is_long = suffix.find_first_of("lL") != npos ||
                   result.value > (says_unsigned || base != 10 ? UINT32_MAX : std::uint32_t{INT32_MAX});
  result.is_unsigned =
      says_unsigned || result.value > (result.is_long ? INT64_MAX : std::uint64_t{INT32_MAX});
  return result;
}

int binary_precedence(std::string_view spelling) {
  if (spelling.size() == 1) {
    switch (spelling[0]) {
      case '*':
      case '/':
      case '%':
        return 13;
      case '+':
      case '-':
        return 12;
      case '<':
      case '>':
        return 10;
      case '&':
        return 8;
      case '^':
        return 7;
      case '|':
        return 6;
      default:
        return 0;
    }
  }
  if (spelling == "<<" || spelling == ">>") return 11;
  if (spelling == "<=" || spelling == ">=") return 10;
  if (spelling == "==" || spelling == "!=") return 9;
  if (spelling == "&&") return 5;
  return spelling == "||" ? 4 : 0;
}

}  // namespace kernwerk::lang
