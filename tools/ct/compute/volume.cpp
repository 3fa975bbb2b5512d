#include "common.hpp"

namespace kernwerk::ct {

std::array<Vector, 3> Grid::inverse_steps() const {
  const auto& [i, j, k] = steps;
  const double determinant = dot(i, cross(j, k));
  // Written so that NaN fails too.
  if (!(std::abs(determinant) > 1e-6 * length(i) * length(j) * length(k))) {
    throw Error{ErrorKind::invalid_argument, "the voxels' axes do not span three dimensions"};
  }
  return {scaled(cross(j, k), 1 / determinant), scaled(cross(k, i), 1 / determinant),
          scaled(cross(i, j), 1 / determinant)};
}

}  // namespace kernwerk::ct
