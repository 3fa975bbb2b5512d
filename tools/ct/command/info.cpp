#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compute/vectors.hpp"
#include "inputs.hpp"

namespace kernwerk::ct {

void run_info(const Flags& flags) {
  ReadOptions options = read_options_of(flags);
  options.any_units = true;
  const Volume volume = read_volume(flags.volume, options);
  const Grid& grid = volume.grid;
  const auto [least, most] = std::ranges::minmax(volume.voxels);
  const double mean = std::accumulate(volume.voxels.begin(), volume.voxels.end(), 0.0) /
                      static_cast<double>(grid.voxel_count());
  const auto list = [&](const Vector& v) {
    // Adding zero takes the sign from -0.
    const Vector plain = v + Vector{};
    return flags.json ? fmt::format("[{}]", fmt::join(plain, ", "))
                      : fmt::format("{:.7g}", fmt::join(plain, ", "));
  };
  const auto& [i, j, k] = grid.steps;
  const std::string spacing = list({length(i), length(j), length(k)});
  const std::array directions{list(unit(i)), list(unit(j)), list(unit(k))};
  if (flags.json) {
    fmt::print(
        R"({{"size": [{}], "spacing": {}, "origin": {}, "directions": [{}], "min": {}, "max": {}, "mean": {}}})"
        "\n",
        fmt::join(grid.size, ", "), spacing, list(grid.origin), fmt::join(directions, ", "), least, most,
        mean);
    return;
  }
  fmt::print(
      "size        {} voxels\nspacing     {} mm\norigin      {} mm (LPS)\ndirections  ({})\n"
      "min         {}\nmax         {}\nmean        {:.4f}\n",
      fmt::join(grid.size, " x "), spacing, list(grid.origin), fmt::join(directions, "), ("), least, most,
      mean);
}

}  // namespace kernwerk::ct
