#pragma once

// A scene that formulas describe, so that the host can picture it without voxels: a ball of bone with a core
// of metal, in front of a wall on which its shadow falls.

#include <kernwerk/ct/renderer.hpp>

namespace kernwerk::ct {

Volume ball_and_wall();

/// From the front, with parallel rays.
Camera camera_on_ball();

RenderOptions look_of_ball(Mode mode);

/// Red, green and blue of each pixel, from 0 to 255.
std::vector<double> picture_of_ball(Mode mode);

}  // namespace kernwerk::ct
