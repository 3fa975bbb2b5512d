#pragma once

// Volumes made from formulas, and what else the CT tests share.

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <sstream>

#include <kernwerk/ct/files.hpp>
#include <kernwerk/ct/projector.hpp>
#include <kernwerk/ct/renderer.hpp>

#include "compute/vectors.hpp"
#include "support/devices.hpp"

#define SKIP_WITHOUT_SCANS() \
  if (!std::filesystem::exists(SCANS_DIR)) GTEST_SKIP() << "there is no ../shared/data/ct"

namespace kernwerk::ct {

using test::fails_with;
using test::ScratchFolder;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

using Sides = std::array<std::size_t, 3>;

inline std::string scan_path(const std::string& name) { return SCANS_DIR "/" + name; }

inline std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path, std::ios::binary}.rdbuf();
  return text.str();
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline Rows upright(double x, double y, double z) { return {{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}; }

inline Grid centred(const Sides& size, const Rows& steps = upright(1, 1, 1), const Vector& centre = {}) {
  Grid grid{size, {}, steps};
  grid.origin = centre - grid.centre();
  return grid;
}

inline Vector place_of(const Grid& grid, std::size_t voxel) {
  const std::size_t i = voxel % grid.size[0], j = voxel / grid.size[0] % grid.size[1];
  const std::size_t k = voxel / grid.size[0] / grid.size[1];
  return grid.position({static_cast<double>(i), static_cast<double>(j), static_cast<double>(k)});
}

inline Volume sampled(const Grid& grid, const std::function<double(const Vector&)>& field) {
  Volume volume{grid, std::vector<float>(grid.voxel_count())};
  for (std::size_t n = 0; n < volume.voxels.size(); ++n)
    volume.voxels[n] = static_cast<float>(field(place_of(grid, n)));
  return volume;
}

inline Volume filled(const Grid& grid, float hounsfield) {
  return {grid, std::vector(grid.voxel_count(), hounsfield)};
}

/// The same voxels in the 48 ways to store them.
inline std::vector<Grid> all_axis_orders(const Sides& size, const Vector& spacing, const Vector& centre) {
  std::vector<Grid> grids;
  Sides order{0, 1, 2};
  do {
    for (unsigned flips = 0; flips < 8; ++flips) {
      Rows steps{};
      for (std::size_t axis = 0; axis < 3; ++axis)
        steps[axis][order[axis]] = (flips >> axis & 1 ? -1 : 1) * spacing[order[axis]];
      grids.push_back(centred({size[order[0]], size[order[1]], size[order[2]]}, steps, centre));
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return grids;
}

inline Camera framed(Camera camera, const Grid& grid, std::size_t longer_side = 512) {
  camera.isocentre = grid.centre();
  frame({&camera, 1}, grid, longer_side);
  return camera;
}

inline std::vector<float> radiograph(const Queue& queue, const Projector& projector, const Camera& camera) {
  const Projection projection = projection_of(camera);
  return projector.project(queue, {&projection, 1});
}

/// The largest difference, as a share of the reference's peak. NaN and another size are infinitely wrong.
template <class Found, class Reference>
double error_of(const Found& found, const Reference& reference) {
  if (found.size() != reference.size()) return INFINITY;
  double worst = 0, peak = 1e-30;
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (std::isnan(found[n])) return INFINITY;
    worst = std::max(worst, std::abs(double{found[n]} - reference[n]));
    peak = std::max(peak, double{reference[n]});
  }
  return worst / peak;
}

/// The share of pixels in which a channel differs by more than `levels`.
inline double share_that_differs(const std::vector<Rgba>& a, const std::vector<Rgba>& b, int levels) {
  if (a.size() != b.size()) return 1;
  double count = 0;
  for (std::size_t n = 0; n < a.size(); ++n) {
    count += std::abs(a[n][0] - b[n][0]) > levels || std::abs(a[n][1] - b[n][1]) > levels ||
             std::abs(a[n][2] - b[n][2]) > levels;
  }
  return count / static_cast<double>(a.size());
}

}  // namespace kernwerk::ct
