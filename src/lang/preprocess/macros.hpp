#pragma once

#include <functional>
#include <memory>
#include <span>
#include <unordered_map>

#include "lang/preprocess/lexer.hpp"

namespace kernwerk::lang {

/// The tokens as text, with one space wherever the source had any.
std::string spell(std::span<const Token> tokens);

/// The macros of one translation, and their expansion.
class Macros {
 public:
  /// `read_source` gives the next token of the files, after obeying any directives before it.
  Macros(TextPool& pool, std::function<Token()> read_source)
      : pool_{pool}, read_source_{std::move(read_source)} {}

  /// `line` is what follows "#define".
  void define(std::span<const Token> line, Location directive);
  void undefine(std::string_view name) { macros_.erase(name); }
  bool is_defined(std::string_view name) const;

  /// The next token of the fully expanded source.
  Token next();

  /// Expands `tokens` on their own. In a condition, `defined` is an operator.
  std::vector<Token> expand(std::vector<Token> tokens, bool is_condition = false);

  void allow_for_source(std::size_t tokens) { budget_ += tokens * limits::expansion_factor; }
  /// Counts tokens that the preprocessor makes against the limit.
  void spend(std::size_t tokens, Location where);

 private:
  struct Macro {
    std::vector<Token> body;
    std::vector<int> parameter_of;  ///< For each token of the body, the parameter that it names, or -1.
    std::size_t parameters = 0;
    bool is_function = false;
    bool is_variadic = false;
    bool is_expanding = false;
  };

  /// Tokens waiting to be read again: a macro's expansion, or a list that is expanded on its own.
  struct Pending {
    std::vector<Token> tokens;
    std::size_t position = 0;
    std::shared_ptr<Macro> macro;
    bool is_isolated = false;
  };

  using Arguments = std::vector<std::vector<Token>>;

  Token next_unexpanded();
  Token read_defined(Token keyword);
  Arguments read_arguments(const Macro& macro, const Token& name);
  std::vector<Token> substitute(const Macro& macro, const Token& name, const Arguments& arguments);
  Token stringize(std::span<const Token> tokens, Location where);
  Token paste(Token left, const Token& right);

  TextPool& pool_;
  std::function<Token()> read_source_;
  std::unordered_map<std::string_view, std::shared_ptr<Macro>> macros_;
  std::vector<Pending> pending_;
  std::size_t budget_ = limits::expanded_tokens;
  int depth_ = 0;
  int counter_ = 0;
};

}  // namespace kernwerk::lang
