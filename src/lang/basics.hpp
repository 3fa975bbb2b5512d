#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/fail.hpp"

namespace kernwerk::lang {

struct Location {
  const std::string* file = nullptr;
  int line = 0;
  int column = 0;
};

template <class... Args>
[[noreturn]] void fail_at(Location where, fmt::format_string<const Args&...> format, const Args&... args) {
  fail(ErrorKind::build, "{}:{}:{}: error: {}", where.file ? *where.file : "<source>", where.line,
       where.column, fmt::vformat(format, fmt::make_format_args(args...)));
}

/// Past these a program is refused, so that no input exhausts the stack, the memory or the user's patience.
namespace limits {
inline constexpr int nesting = 1000;           ///< Of brackets, statements, declarators and macro calls.
inline constexpr int expression_depth = 4000;  ///< Of operators applied to the results of operators.
inline constexpr int type_depth = 100;
inline constexpr int include_depth = 64;
inline constexpr int includes = 10'000;
inline constexpr std::size_t expanded_tokens =
    2'000'000;  ///< Plus `expansion_factor` for each token of source.
inline constexpr std::size_t expansion_factor = 16;
inline constexpr std::uint64_t object_bytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t initializer_elements = 1 << 22;
}  // namespace limits

/// Counts one level of recursion for as long as it lives.
class NestingGuard {
 public:
  NestingGuard(int& depth, Location where) : depth_{depth} {
    if (depth >= limits::nesting) fail_at(where, "nested more than {} levels deep", limits::nesting);
    ++depth;
  }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;
  ~NestingGuard() { --depth_; }

 private:
  int& depth_;
};

/// Whether `word` is one of the space-separated `words`.
inline bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

/// Calls `visit` with each of the space-separated `words`.
template <class Visit>
void for_each_word(std::string_view words, Visit visit) {
  while (!words.empty()) {
    const auto word = words.substr(0, words.find(' '));
    if (!word.empty()) visit(word);
    words.remove_prefix(word.size() < words.size() ? word.size() + 1 : word.size());
  }
}

}  // namespace kernwerk::lang
