#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace kernwerk::ct {

/// A radiograph's line integrals as greys from 0 to 1 in which bones stand out. The greys change smoothly
/// with the image, so that a series of views does not flicker, and depend neither on its scale nor on its
/// resolution.
/// `voxel_pixels` is the width of a voxel's shadow, if the image shows voxels as boxes.
std::vector<float> as_film(std::span<const float> image, std::size_t width, double voxel_pixels = 0);

}  // namespace kernwerk::ct
