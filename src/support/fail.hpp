#pragma once

#include <fmt/core.h>

#include <kernwerk/error.hpp>

namespace kernwerk {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> format, const Args&... args) {
  throw Error{kind, fmt::vformat(format, fmt::make_format_args(args...))};
}

}  // namespace kernwerk
