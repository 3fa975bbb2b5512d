#include "loops/read/c_file.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "lang/parse/parse.hpp"
#include "lang/preprocess/preprocessor.hpp"
#include "lang/print/printer.hpp"

namespace kernwerk::loops {

const std::map<std::string_view, std::string_view>& embedded_files();

namespace {

using namespace lang;

constexpr std::string_view standard_headers =
    "assert.h errno.h float.h inttypes.h limits.h math.h omp.h stdbool.h stddef.h stdint.h stdio.h stdlib.h "
    "string.h sys/time.h sys/types.h time.h unistd.h";

/// The parameters, with T for float or double, and the functions that have them.
constexpr std::pair<std::string_view, std::string_view> math_functions[] = {
    {"T",
     "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log "
     "log10 "
     "log1p log2 logb rint round sin sinh sqrt tan tanh tgamma trunc"},
    {"T, T", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"},
    {"T, T, T", "fma"},
    {"T, int", "ldexp"}};

std::string prelude() {
  std::string text = predefined_macros();
  for (const auto& [type, suffix] : {std::pair{"float", "f"}, std::pair{"double", ""}}) {
    text += fmt::format("#define T {}\n", type);
    for (const auto& row : math_functions) {
      for_each_word(row.second, [&, suffix = suffix](std::string_view name) {
        text += fmt::format("T {}{}({});\n", name, suffix, row.first);
      });
    }
  }
  return text.append("#undef T\n").append(embedded_files().at("loops/read/c_library.clh"));
}

bool is_built_in(Location where) { return *where.file == "<built-in>"; }

/// A declaration or definition outside functions.
struct Piece {
  std::span<const Token> tokens;
  std::string_view function;  ///< Empty if it declares something else.

  bool defines_own_function() const {
    return !function.empty() && tokens.back().is("}") && !is_built_in(tokens[0].where);
  }
  bool calls(std::string_view callee) const {
    const auto is_call = [&](const Token& a, const Token& b) { return a.is(callee) && b.is("("); };
    return function != callee && std::ranges::adjacent_find(tokens, is_call) != tokens.end();
  }
};

Piece first_piece(std::span<const Token> tokens) {
  std::string_view function;
  bool is_data = false;
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (depth == 0 && function.empty() && !is_data) {
      is_data = token.is("=") || token.is("typedef");
      const bool follows_name = i > 0 && tokens[i - 1].kind == TokenKind::identifier;
      if (token.is("(") && follows_name && !tokens[i - 1].text.starts_with("__"))
        function = tokens[i - 1].text;
    }
    if (token.is("(") || token.is("{") || token.is("[")) ++depth;
    if (token.is(")") || token.is("}") || token.is("]")) --depth;
    if (depth == 0 && (token.is(";") || (token.is("}") && !function.empty())))
      return {tokens.first(i + 1), function};
  }
  return {tokens};  // The parser will say what is left open.
}

class File {
 public:
  File(const Source& source, TextPool& pool)
      : tokens_{preprocess(prelude(), source, pool, standard_headers)} {
    for (std::span rest{std::as_const(tokens_)}; !rest.empty();
         rest = rest.subspan(pieces_.back().tokens.size())) {
      pieces_.push_back(first_piece(rest));
    }
  }

  std::vector<std::string> functions(bool outermost_only) const {
    std::vector<std::string> names;
    for (const Piece& piece : pieces_) {
      if (!piece.defines_own_function() || piece.function == "main") continue;
      const auto calls_it = [&](const Piece& other) {
        return other.defines_own_function() && other.function != "main" && other.calls(piece.function);
      };
      if (!outermost_only || std::ranges::none_of(pieces_, calls_it)) names.emplace_back(piece.function);
    }
    return names;
  }

  /// All but the functions that `name` does not reach.
  std::vector<Token> tokens_for(std::string_view name) const {
    std::set<std::string_view> mentioned{name, ""};
    for (std::size_t known = 0; std::exchange(known, mentioned.size()) != mentioned.size();) {
      for (const Piece& piece : pieces_) {
        if (!mentioned.contains(piece.function)) continue;
        for (const Token& token : piece.tokens) mentioned.insert(token.text);
      }
    }
    std::vector<Token> kept;
    for (const Piece& piece : pieces_) {
      if (mentioned.contains(piece.function))
        kept.insert(kept.end(), piece.tokens.begin(), piece.tokens.end());
    }
    return kept;
  }

 private:
  std::vector<Token> tokens_;
  std::vector<Piece> pieces_;
};

void parse_for(Unit& unit, const File& file, std::string_view name) {
  ParseOptions options;
  options.is_plain_c = true;
  parse(unit, file.tokens_for(name), options);
}

std::vector<std::string> outermost_functions(Unit& unit, const File& file, const Source& source) {
  std::vector<std::string> names = file.functions(true);
  if (names.empty()) names = file.functions(false);
  if (!names.empty()) return names;
  parse_for(unit, file, "");
  fail(ErrorKind::not_found, "{} defines no function to run", source.file_name);
}

}  // namespace

std::vector<std::string> outermost_functions(const Source& source) {
  Unit unit;
  return outermost_functions(unit, File{source, unit.pool}, source);
}

const Function& parse_function(Unit& unit, const Source& source, std::string name) {
  const File file{source, unit.pool};
  if (name.empty()) {
    const std::vector<std::string> names = outermost_functions(unit, file, source);
    if (names.size() > 1) {
      fail(ErrorKind::invalid_argument, "{} has several functions; name one of {}", source.file_name,
           join(names));
    }
    name = names[0];
  }
  parse_for(unit, file, name);
  const auto found = std::ranges::find(unit.functions, name, &Function::name);
  if (found != unit.functions.end()) return **found;
  const std::string names = join(file.functions(false));
  fail(ErrorKind::not_found, "{} has no function '{}'; it has {}", source.file_name, name,
       names.empty() ? "none" : names);
}

std::string_view math_name(const Function& function) {
  if (function.body || !is_built_in(function.where)) return {};
  return function.name.substr(0, function.name.size() - (function.result->scalar == Scalar::f32 ? 1 : 0));
}

}  // namespace kernwerk::loops
