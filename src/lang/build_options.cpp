#include "lang/build_options.hpp"

#include <utility>

#include "lang/basics.hpp"

namespace kernwerk::lang {
namespace {

/// Splits at white space outside double quotes, as OpenCL's drivers do.
std::vector<std::string> option_words(const std::vector<std::string>& flags) {
  std::vector<std::string> words;
  for (const std::string& flag : flags) {
    bool is_quoted = false;
    words.emplace_back();
    for (const char c : flag) {
      if (c == '"') {
        is_quoted = !is_quoted;
      } else if (!is_quoted && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
        words.emplace_back();
      } else {
        words.back() += c;
      }
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

Source with_plain_flags(Source source) {
  const std::vector<std::string> words = option_words(std::exchange(source.flags, {}));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string option = words[i].substr(0, 2);
    if (option != "-D" && option != "-I") {
      source.flags.push_back(words[i]);
      continue;
    }
    const bool is_apart = words[i] == option;
    if (is_apart && i + 1 == words.size())
      fail(ErrorKind::build, "{}:1:1: error: the build option '{}' needs a value", source.file_name, option);
    const std::string value = is_apart ? words[++i] : words[i].substr(2);
    if (option == "-I") {
      source.include_paths.emplace_back(value);
    } else {
      const std::size_t equals = value.find('=');
      source.defines.emplace_back(value.substr(0, equals),
                                  equals == std::string::npos ? "1" : value.substr(equals + 1));
    }
  }
  return source;
}

}  // namespace kernwerk::lang
