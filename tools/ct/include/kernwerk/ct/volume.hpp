#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <kernwerk/queue.hpp>

namespace kernwerk::ct {

/// In LPS millimetres: x to the patient's left, y to the back, z to the head.
using Vector = std::array<double, 3>;

/// Voxel (i, j, k) has its centre at origin + i steps[0] + j steps[1] + k steps[2]. The steps need not be
/// perpendicular.
struct Grid {
  std::array<std::size_t, 3> size{};
  Vector origin{};
  std::array<Vector, 3> steps{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  std::size_t voxel_count() const { return size[0] * size[1] * size[2]; }

  /// Row n, times a displacement in millimetres, is the change in index n. Throws if the steps span no
  /// volume.
  std::array<Vector, 3> inverse_steps() const;
};

struct Volume {
  Grid grid;
  std::vector<float> voxels;  ///< Hounsfield units, i running fastest.
};

/// A synthetic chest with ribs, spine, lungs and heart, and a metal pacemaker below the left collarbone.
Volume make_phantom(const Queue& queue);

}  // namespace kernwerk::ct
