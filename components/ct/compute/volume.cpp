#include <algorithm>

#include "vectors.hpp"

namespace kernwerk::ct {

Vector Grid::position(const Vector& index) const {
  return origin + index[0] * steps[0] + index[1] * steps[1] + index[2] * steps[2];
}

Vector Grid::centre() const { return position(0.5 * (size_of(*this) - Vector{1, 1, 1})); }

void Grid::check() const {
  require(
      std::ranges::min(size) > 0 && std::ranges::max(size) <= max_volume_side && voxel_count() <= max_voxels,
      "a volume needs 1 to " + std::to_string(max_volume_side) + " voxels a side and at most " +
          std::to_string(max_voxels) + " in all, not " + std::to_string(size[0]) + " x " +
          std::to_string(size[1]) + " x " + std::to_string(size[2]));
  require(span_space(steps), "the voxels' axes do not span three dimensions");
  for (const Vector& step : steps) {
    require(length(step) >= 1e-6 && length(step) <= 1e6, "a voxel's sides must be from 1e-6 to 1e6 mm");
  }
  require(length(origin) < 1e9, "the volume's origin is not a finite position");
}

}  // namespace kernwerk::ct
