#include "lang/preprocess/condition.hpp"

#include "lang/constant.hpp"

namespace kernwerk::lang {
namespace {

struct Number {
  std::uint64_t bits = 0;
  bool is_unsigned = false;
};

/// `live` is false in operands that are not evaluated, where dividing by zero is no error.
class ConditionReader {
 public:
  ConditionReader(std::span<const Token> tokens, Location directive)
      : tokens_{tokens}, end_{.where = directive} {}

  Number whole() {
    const Number value = conditional(true);
    if (!tokens_.empty()) fail_at(peek().where, "unexpected '{}' in a preprocessor expression", peek().text);
    return value;
  }

 private:
  const Token& peek() const { return tokens_.empty() ? end_ : tokens_.front(); }

  const Token& take() {
    if (tokens_.empty()) fail_at(end_.where, "the preprocessor expression is incomplete");
    const Token& token = tokens_.front();
    tokens_ = tokens_.subspan(1);
    return token;
  }

  void expect(std::string_view text) {
    if (const Token& token = take(); !token.is(text)) fail_at(token.where, "expected '{}'", text);
  }

  Number conditional(bool live) {
    const NestingGuard guard{depth_, peek().where};
    const Number condition = binary(1, live);
    if (!peek().is("?")) return condition;
    take();
    const Number yes = conditional(live && condition.bits != 0);
    expect(":");
    const Number no = conditional(live && condition.bits == 0);
    return {condition.bits != 0 ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
  }

  Number binary(int weakest, bool live) {
    Number left = unary(live);
    while (binary_precedence(peek().text) >= weakest) {
      const Token& op = take();
      const bool decided = (op.is("&&") && left.bits == 0) || (op.is("||") && left.bits != 0);
      const Number right = binary(binary_precedence(op.text) + 1, live && !decided);
      const bool is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift(op.text));
      const auto result = apply_integer_operator(op.text, left.bits, right.bits, is_unsigned, 64);
      if (!result && live) fail_at(op.where, "division by zero in a preprocessor expression");
      left = {result.value_or(0), is_unsigned && !is_comparison(op.text) && !is_logical(op.text)};
    }
    return left;
  }

  Number unary(bool live) {
    const NestingGuard guard{depth_, peek().where};
    const Token& token = take();
    if (token.kind == TokenKind::identifier) return {token.is("true")};
    if (token.kind == TokenKind::number || token.kind == TokenKind::character) {
      const IntegerLiteral literal = read_integer(token);
      const bool has_suffix = token.text.find_first_of("uU") != std::string_view::npos;
      return {literal.value, literal.is_unsigned && (literal.is_long || has_suffix)};
    }
    if (token.is("(")) {
      const Number value = conditional(live);
      expect(")");
      return value;
    }
    if (!is_one_of(token.text, "+ - ~ !")) {
      fail_at(token.where, "unexpected '{}' in a preprocessor expression", token.text);
    }
    const Number value = unary(live);
    if (token.is("!")) return {value.bits == 0};
    return {token.is("-") ? -value.bits : token.is("~") ? ~value.bits : value.bits, value.is_unsigned};
  }

  std::span<const Token> tokens_;
  Token end_;
  int depth_ = 0;
};

}  // namespace

std::int64_t evaluate_condition(std::span<const Token> tokens, Location directive) {
  return static_cast<std::int64_t>(ConditionReader{tokens, directive}.whole().bits);
}

}  // namespace kernwerk::lang
