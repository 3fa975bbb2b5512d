#pragma once

// Radiographs in float64, from the camera's own geometry and by other methods than the kernels'.

#include <algorithm>

#include <kernwerk/ct/projector.hpp>

#include "compute/vectors.hpp"

namespace kernwerk::ct {

/// In voxels from the grid's outer corner, by millimetres along the ray.
struct ReferenceRay {
  Vector start, rate;
  double enter, leave;
};

inline std::vector<ReferenceRay> reference_rays(const Grid& grid, const Camera& camera, double rim) {
  const Vector forward = camera.view.forward, up = camera.view.up, right = cross(forward, up),
               size = size_of(grid);
  const Rows to_index = dual(grid.steps);
  const auto along = [&](std::size_t side, std::size_t n) {
    return ((static_cast<double>(n) + 0.5) / static_cast<double>(camera.pixels[side]) - 0.5) *
           camera.detector[side];
  };
  std::vector<ReferenceRay> rays;
  for (std::size_t n = 0; n < camera.pixels[0] * camera.pixels[1]; ++n) {
    const Vector aside = along(0, n % camera.pixels[0]) * right - along(1, n / camera.pixels[0]) * up;
    const Vector source = camera.isocentre - camera.sad * forward + (camera.parallel ? aside : Vector{});
    const Vector direction = camera.parallel ? forward : unit(camera.sid * forward + aside);
    ReferenceRay ray{to_index * (source - grid.origin) + Vector{.5, .5, .5}, to_index * direction, 0,
                     INFINITY};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double a = (-rim - ray.start[axis]) / ray.rate[axis],
                   b = (size[axis] + rim - ray.start[axis]) / ray.rate[axis];
      ray.enter = std::max(ray.enter, std::min(a, b));
      ray.leave = std::min(ray.leave, std::max(a, b));
    }
    rays.push_back(ray);
  }
  return rays;
}

/// Of the voxel that holds the position.
inline double attenuation_at(const Volume& volume, const ProjectorOptions& options, double x, double y,
                             double z) {
  const std::size_t* size = volume.grid.size.data();
  const auto i = static_cast<std::size_t>(std::abs(x)), j = static_cast<std::size_t>(std::abs(y));
  const auto k = static_cast<std::size_t>(std::abs(z));
  if (x < 0 || y < 0 || z < 0 || i >= size[0] || j >= size[1] || k >= size[2]) return 0;
  const double hounsfield = volume.voxels[(k * size[1] + j) * size[0] + i];
  return hounsfield > options.air ? options.mu_water * (1 + hounsfield / 1000) : 0;
}

inline double interpolated_at(const Volume& volume, const ProjectorOptions& options, const Vector& at) {
  const double x = at[0] - .5, y = at[1] - .5, z = at[2] - .5;
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const double i = std::floor(x) + (corner & 1), j = std::floor(y) + (corner >> 1 & 1),
                 k = std::floor(z) + (corner >> 2);
    sum += (1 - std::abs(x - i)) * (1 - std::abs(y - j)) * (1 - std::abs(z - k)) *
           attenuation_at(volume, options, i, j, k);
  }
  return sum;
}

/// It sorts each ray's crossings of the planes between which the attenuation is constant, or a cubic that
/// Simpson's rule integrates exactly.
inline std::vector<double> reference_image(const Volume& volume, const Camera& camera,
                                           const ProjectorOptions& options = {}) {
  const bool boxes = options.method == Method::exact;
  const double rim = boxes ? 0 : 0.5;
  std::vector<double> image;
  for (const ReferenceRay& ray : reference_rays(volume.grid, camera, rim)) {
    double& sum = image.emplace_back();
    if (!(ray.enter < ray.leave)) continue;
    std::vector<double> crossings{ray.enter, ray.leave};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::size_t plane = 0; plane <= volume.grid.size[axis]; ++plane) {
        const double t = (static_cast<double>(plane) + rim - ray.start[axis]) / ray.rate[axis];
        if (t > ray.enter && t < ray.leave) crossings.push_back(t);
      }
    }
    std::sort(crossings.data(), crossings.data() + crossings.size());
    const auto at = [&](double t) {
      const Vector p = ray.start + t * ray.rate;
      return boxes ? attenuation_at(volume, options, p[0], p[1], p[2]) : interpolated_at(volume, options, p);
    };
    for (std::size_t n = 1; n < crossings.size(); ++n) {
      const double a = crossings[n - 1], b = crossings[n], middle = at((a + b) / 2);
      sum += (b - a) * (boxes ? middle : (at(a) + 4 * middle + at(b)) / 6);
    }
  }
  return image;
}

}  // namespace kernwerk::ct
