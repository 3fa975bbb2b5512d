#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "lang/basics.hpp"

namespace kernwerk::lang {

enum class TokenKind : std::uint8_t {
  end,
  identifier,
  number,
  character,
  string,
  punctuator,
  pragma,  ///< A whole #pragma; the text is what follows that word.
  stray,   ///< An error unless the preprocessor drops it.
};

struct Token {
  std::string_view text;
  Location where;
  TokenKind kind = TokenKind::end;
  bool starts_line = false;
  bool after_space = false;
  bool never_expands = false;  ///< A macro's name, met inside its own expansion.

  bool is(std::string_view spelling) const { return text == spelling && kind != TokenKind::pragma; }
};

/// Owns the text that tokens and locations point into.
class TextPool {
 public:
  const std::string& keep(std::string text) { return texts_.emplace_back(std::move(text)); }

 private:
  std::deque<std::string> texts_;
};

/// The tokens of a file's bytes, without an end token.
std::vector<Token> tokenize(std::string_view raw, const std::string* file, TextPool& pool);

/// The bytes that a string or character literal stands for.
std::string unquote(const Token& literal);

/// A C string literal for these bytes.
std::string quote(std::string_view bytes);

struct IntegerLiteral {
  std::uint64_t value = 0;
  bool is_unsigned = false;
  bool is_long = false;
};

bool is_floating_literal(std::string_view number);

/// The value of a number or character, and the first type that C allows for it.
IntegerLiteral read_integer(const Token& literal);

/// How tightly a binary operator binds, from 4 for || to 13 for *; 0 for anything else.
int binary_precedence(std::string_view spelling);

}  // namespace kernwerk::lang
