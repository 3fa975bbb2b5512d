#pragma once

#include <kernwerk/ct/camera.hpp>

#include "vectors.hpp"

namespace kernwerk::ct {

/// A vector's value at the top left pixel, and its change per column and per row.
using PerPixel = std::array<Vector, 3>;

/// A pixel's ray is point + t direction, for t from `nearest` on. Points lie in the plane through a chosen
/// centre and are relative to it, which keeps them small enough for floats however far away the source is.
struct Rays {
  PerPixel point;
  PerPixel direction;  ///< It advances by a millimetre along `forward`.
  double nearest = 0;
  Vector forward;
};

Rays rays_of(const Projection& projection, const Vector& centre);

}  // namespace kernwerk::ct
