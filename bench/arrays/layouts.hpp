#pragma once

#include <array>
#include <string>
#include <vector>

#include <kernwerk/queue.hpp>

namespace kernwerk::arrays {

/// The cases that have no peer, and sizes of their own.
inline constexpr std::array layout_cases{"strided", "axes", "host", "kernels"};

/// Prints the rows of those among `names`, and throws if a result is wrong. The first two cases are then
/// repeated for each candidate, which changes the tuning: "tile_width=32,runs=4".
void time_layouts(const Queue& queue, const std::vector<std::string>& names,
                  const std::vector<std::string>& candidates, int rounds);

}  // namespace kernwerk::arrays
