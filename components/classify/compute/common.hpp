#pragma once

#include <fmt/core.h>

#include <span>

#include <kernwerk/classify/model.hpp>

#include "support/arithmetic.hpp"

namespace kernwerk::classify {

[[noreturn]] void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> format, const Args&... args) {
  throw_formatted(kind, format, fmt::make_format_args(args...));
}

/// For a mistake of the caller's.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<const Args&...> format, const Args&... args) {
  throw_formatted(ErrorKind::invalid_argument, format, fmt::make_format_args(args...));
}

/// "band 8" or "band 8 (B8A)"; "class 2" or "class 2 (water)".
std::string describe(const Band& band);
std::string describe(const Class& item);

/// The first few, with commas between them.
std::string listed(const std::vector<std::string>& items);

/// With ASCII letters in lower case.
std::string lowered(std::string_view text);

/// The cores that this process may use.
std::size_t core_count();

/// The numbers below `count`, from the middle on, in an order whose first few already lie all over the range.
std::vector<std::size_t> spread_order(std::size_t count);

/// SplitMix64. Unlike the standard's distributions, it draws the same numbers with any library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_{seed} {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  std::size_t below(std::size_t bound) { return next() % bound; }
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

}  // namespace kernwerk::classify
