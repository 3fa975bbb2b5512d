#pragma once

#include <cstddef>

namespace kernwerk {

/// How many steps cover `count`.
constexpr std::size_t divide_up(std::size_t count, std::size_t step) {
  return count / step + (count % step != 0 ? 1 : 0);
}

/// The least multiple of `step` that is not below `count`.
constexpr std::size_t round_up(std::size_t count, std::size_t step) { return divide_up(count, step) * step; }

}  // namespace kernwerk
