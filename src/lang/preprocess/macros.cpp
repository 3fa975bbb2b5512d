#include "lang/preprocess/macros.hpp"

#include <optional>

namespace kernwerk::lang {

std::string spell(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.after_space && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

void Macros::define(std::span<const Token> line, Location directive) {
  if (line.empty() || line[0].kind != TokenKind::identifier || line[0].is("defined")) {
    fail_at(directive, "expected a macro name");
  }
  const auto at = [&](std::size_t i) {
    return i < line.size() ? line[i] : Token{.where = line.back().where};
  };
  auto macro = std::make_shared<Macro>();
  std::unordered_map<std::string_view, int> parameters;
  std::size_t i = 1;
  macro->is_function = at(1).is("(") && !at(1).after_space;
  if (macro->is_function) {
    for (i = 2; !at(i).is(")");) {
      if (macro->is_variadic || (!parameters.empty() && !at(i++).is(","))) {
        fail_at(at(i).where, "expected ')' after the parameters of macro '{}'", line[0].text);
      }
      const Token name = at(i).is("...") ? Token{"__VA_ARGS__", at(i).where, TokenKind::identifier} : at(i++);
      if (name.kind != TokenKind::identifier || !parameters.emplace(name.text, parameters.size()).second) {
        fail_at(name.where, "expected a new parameter name in macro '{}'", line[0].text);
      }
      macro->is_variadic = at(i).is("...");
      if (macro->is_variadic) ++i;
    }
    ++i;
  }
  macro->parameters = parameters.size();
  for (const Token& token : line.subspan(i)) {
    const auto parameter = parameters.find(token.text);
    macro->body.push_back(token);
    macro->parameter_of.push_back(parameter == parameters.end() ? -1 : parameter->second);
  }
  const auto& body = macro->body;
  for (std::size_t k = 0; k < body.size(); ++k) {
    const bool is_last = k + 1 == body.size();
    if (body[k].is("##") && (k == 0 || is_last)) fail_at(body[k].where, "'##' needs a token on each side");
    if (body[k].is("#") && macro->is_function && (is_last || macro->parameter_of[k + 1] < 0)) {
      fail_at(body[k].where, "'#' must be followed by a macro parameter");
    }
  }
  macros_[line[0].text] = std::move(macro);
}

bool Macros::is_defined(std::string_view name) const {
  return macros_.contains(name) || is_one_of(name, "__LINE__ __FILE__ __COUNTER__");
}

void Macros::spend(std::size_t tokens, Location where) {
  if (tokens > budget_) {
    fail_at(where, "macros and includes expand to more than {} tokens plus {} times the source",
            limits::expanded_tokens, limits::expansion_factor);
  }
  budget_ -= tokens;
}

Token Macros::next_unexpanded() {
  for (; !pending_.empty(); pending_.pop_back()) {
    Pending& top = pending_.back();
    if (top.position < top.tokens.size()) return top.tokens[top.position++];
    if (top.is_isolated) return {};
    if (top.macro) top.macro->is_expanding = false;
  }
  return read_source_();
}

Token Macros::next() {
  for (;;) {
    Token token = next_unexpanded();
    if (token.kind != TokenKind::identifier || token.never_expands) return token;
    const auto found = macros_.find(token.text);
    if (found == macros_.end()) {
      if (!token.text.starts_with("__") || !is_defined(token.text)) return token;
      token.kind = token.is("__FILE__") ? TokenKind::string : TokenKind::number;
      token.text = pool_.keep(token.is("__FILE__")
                                  ? quote(*token.where.file)
                                  : std::to_string(token.is("__LINE__") ? token.where.line : counter_++));
      return token;
    }
    const auto macro = found->second;  // A copy, since a directive among the arguments may undefine it.
    if (macro->is_expanding) {
      token.never_expands = true;
      return token;
    }
    Arguments arguments;
    if (macro->is_function) {
      if (const Token following = next_unexpanded(); !following.is("(")) {
        if (following.kind != TokenKind::end) pending_.push_back({{following}});
        return token;
      }
      arguments = read_arguments(*macro, token);
    }
    auto expansion = substitute(*macro, token, arguments);
    macro->is_expanding = true;
    pending_.push_back({std::move(expansion), 0, macro});
  }
}

std::vector<Token> Macros::expand(std::vector<Token> tokens, bool is_condition) {
  if (tokens.empty()) return tokens;
  const NestingGuard guard{depth_, tokens[0].where};
  pending_.push_back({.tokens = std::move(tokens), .is_isolated = true});
  std::vector<Token> result;
  for (Token token = next(); token.kind != TokenKind::end; token = next()) {
    result.push_back(is_condition && token.is("defined") ? read_defined(token) : token);
  }
  pending_.pop_back();
  return result;
}

Token Macros::read_defined(Token keyword) {
  Token name = next_unexpanded();
  const bool has_brackets = name.is("(");
  if (has_brackets) name = next_unexpanded();
  if (name.kind != TokenKind::identifier || (has_brackets && !next_unexpanded().is(")"))) {
    fail_at(keyword.where, "'defined' needs one macro name");
  }
  keyword.kind = TokenKind::number;
  keyword.text = is_defined(name.text) ? "1" : "0";
  return keyword;
}

Macros::Arguments Macros::read_arguments(const Macro& macro, const Token& name) {
  Arguments arguments(1);
  for (int open = 0;;) {
    Token token = next_unexpanded();
    spend(1, name.where);
    if (token.kind == TokenKind::end)
      fail_at(name.where, "the call of macro '{}' is never closed", name.text);
    if (token.is("(")) ++open;
    if (token.is(")") && open-- == 0) break;
    if (token.is(",") && open == 0 && !(macro.is_variadic && arguments.size() == macro.parameters)) {
      arguments.emplace_back();
      continue;
    }
    if (token.kind == TokenKind::identifier && !pending_.empty()) {
      const auto found = macros_.find(token.text);
      if (found != macros_.end() && found->second->is_expanding) token.never_expands = true;
    }
    arguments.back().push_back(token);
  }
  if (macro.parameters == 0 && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
  if (macro.is_variadic && arguments.size() + 1 == macro.parameters) arguments.emplace_back();
  if (arguments.size() != macro.parameters) {
    fail_at(name.where, "macro '{}' takes {} arguments, not {}", name.text, macro.parameters,
            arguments.size());
  }
  return arguments;
}

std::vector<Token> Macros::substitute(const Macro& macro, const Token& name, const Arguments& arguments) {
  std::vector<std::optional<std::vector<Token>>> expanded(arguments.size());
  std::vector<Token> result;
  bool pasting = false;
  bool left_is_empty = false;
  for (std::size_t i = 0; i < macro.body.size(); ++i) {
    Token own = macro.body[i];
    own.where = name.where;
    if (own.is("##")) {
      pasting = true;
      continue;
    }
    const bool after_space = own.after_space;
    std::span<const Token> piece{&own, 1};
    if (own.is("#") && macro.is_function) {
      own = stringize(arguments[static_cast<std::size_t>(macro.parameter_of[++i])], name.where);
    } else if (macro.parameter_of[i] >= 0) {
      const auto parameter = static_cast<std::size_t>(macro.parameter_of[i]);
      piece = arguments[parameter];
      if (pasting && !left_is_empty && result.back().is(",") && macro.is_variadic &&
          parameter + 1 == macro.parameters) {
        // GNU's ", ## __VA_ARGS__" drops the comma when nothing follows it.
        if (piece.empty()) result.pop_back();
        pasting = false;
      } else if (!pasting && !(i + 1 < macro.body.size() && macro.body[i + 1].is("##"))) {
        auto& cached = expanded[parameter];
        if (!cached) cached = expand(arguments[parameter]);
        piece = *cached;
      }
    }
    spend(piece.size() + 1, name.where);
    const bool joins = pasting && !left_is_empty;
    left_is_empty = piece.empty() && !joins;
    pasting = false;
    if (piece.empty()) continue;
    if (joins) {
      result.back() = paste(result.back(), piece[0]);
    } else {
      result.emplace_back(piece[0]).after_space = after_space;
    }
    result.insert(result.end(), piece.begin() + 1, piece.end());
  }
  if (!result.empty()) result[0].after_space = name.after_space;
  return result;
}

Token Macros::stringize(std::span<const Token> tokens, Location where) {
  for (const Token& token : tokens) spend(token.text.size() / 4, where);
  return {pool_.keep(quote(spell(tokens))), where, TokenKind::string};
}

Token Macros::paste(Token left, const Token& right) {
  const std::string text = std::string{left.text}.append(right.text);
  spend(text.size() / 4, left.where);
  const auto tokens = text.starts_with("/*") ? std::vector<Token>{} : tokenize(text, left.where.file, pool_);
  if (tokens.size() != 1)
    fail_at(left.where, "pasting '{}' and '{}' does not give one token", left.text, right.text);
  left.text = tokens[0].text;
  left.kind = tokens[0].kind;
  left.never_expands = false;
  return left;
}

}  // namespace kernwerk::lang
