#pragma once

#include <string>

#include <fmt/core.h>

namespace kernwerk {

/// Passes a line to the handler of <kernwerk/process.hpp>. What the handler throws is dropped.
void post_notice(const std::string& line) noexcept;

template <class... Args>
void notice(fmt::format_string<Args...> format, Args&&... args) {
  post_notice(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace kernwerk
