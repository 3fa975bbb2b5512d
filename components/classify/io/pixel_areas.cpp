#include "io/pixel_areas.hpp"

#include <algorithm>
#include <cmath>

namespace kernwerk::classify {
namespace {

using Point3 = std::array<double, 3>;

/// In metres from the centre. Unlike longitudes, these do not jump at a pole or at the 180th meridian.
Point3 on_ellipsoid(double longitude, double latitude, double major, double minor) {
  const double normal = major * major / std::hypot(major * std::cos(latitude), minor * std::sin(latitude));
  return {normal * std::cos(latitude) * std::cos(longitude),
          normal * std::cos(latitude) * std::sin(longitude),
          normal * std::pow(minor / major, 2) * std::sin(latitude)};
}

/// Of the parallelogram whose sides run from the first point to the second, and from the third to the fourth.
double spanned_area(const std::array<Point3, 4>& ends) {
  Point3 a{}, b{};
  std::ranges::transform(ends[1], ends[0], a.begin(), std::minus{});
  std::ranges::transform(ends[3], ends[2], b.begin(), std::minus{});
  return std::hypot(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]);
}

}  // namespace

PixelAreas::PixelAreas(const Grid& grid) : largest_{NAN} {
  const GdalMessages quiet;
  const Crs crs = make_crs(grid.crs);
  if (!crs || !grid.placed) return;
  if (!OSRIsGeographic(crs.get())) {
    largest_ = grid.pixel_area() * std::pow(OSRGetLinearUnits(crs.get(), nullptr), 2) / 1e4;
    if (OSRIsProjected(crs.get())) measure(grid, crs.get(), 9);
    const bool distorted =
        std::ranges::any_of(lattice_, [&](double area) { return std::abs(area / largest_ - 1) > 0.005; });
    lattice_.clear();
    if (!distorted) return;
  }
  measure(grid, crs.get(), 257);
  largest_ = 0;
  for (const double area : lattice_) largest_ = std::fmax(largest_, area);
}

void PixelAreas::measure(const Grid& grid, OGRSpatialReferenceH crs, int most_per_side) {
  // In degrees, areas change from row to row only, unless the grid is rotated.
  const bool rows_are_even = OSRIsGeographic(crs) && grid.transform[4] == 0;
  nodes_ = {0, 0, std::clamp(grid.width, 2, rows_are_even ? 2 : most_per_side),
            std::clamp(grid.height, 2, most_per_side)};
  step_x_ = std::max(grid.width - 1, 1) / (nodes_.width - 1.0);
  step_y_ = std::max(grid.height - 1, 1) / (nodes_.height - 1.0);

  // A cross through each node's pixel, half as wide as it.
  constexpr std::array<std::array<double, 2>, 4> cross{{{0.25, 0.5}, {0.75, 0.5}, {0.5, 0.25}, {0.5, 0.75}}};
  std::array<double, 6> transform = grid.transform;
  std::vector<double> x, y;
  for (int row = 0; row < nodes_.height; ++row) {
    for (int column = 0; column < nodes_.width; ++column) {
      for (const auto& [across, down] : cross) {
        GDALApplyGeoTransform(transform.data(), column * step_x_ + across, row * step_y_ + down,
                              &x.emplace_back(), &y.emplace_back());
      }
    }
  }
  const Crs angles{OSRCloneGeogCS(crs)};
  std::vector<int> placed(x.size(), OSRIsGeographic(crs));
  if (!OSRIsGeographic(crs)) {
    OSRSetAxisMappingStrategy(angles.get(), OAMS_TRADITIONAL_GIS_ORDER);
    const Owned<OCTDestroyCoordinateTransformation> inverse{
        OCTNewCoordinateTransformation(crs, angles.get())};
    if (inverse)
      OCTTransformEx(inverse.get(), static_cast<int>(x.size()), x.data(), y.data(), nullptr, placed.data());
  }
  const double radians = OSRGetAngularUnits(angles.get(), nullptr);
  const double major = OSRGetSemiMajor(crs, nullptr), minor = OSRGetSemiMinor(crs, nullptr);
  for (std::size_t at = 0; at < x.size();) {
    std::array<Point3, 4> ends{};
    for (Point3& end : ends) {
      end = on_ellipsoid(placed[at] ? radians * x[at] : NAN, radians * y[at], major, minor);
      ++at;
    }
    lattice_.push_back(4 * spanned_area(ends) / 1e4);
  }
}

double PixelAreas::at(double x, double y) const {
  if (uniform()) return largest_;
  const double across = x / step_x_, down = y / step_y_;
  const int left = std::min(static_cast<int>(across), nodes_.width - 2),
            top = std::min(static_cast<int>(down), nodes_.height - 2);
  double area = 0, weights = 0;
  for (const int row : {top, top + 1}) {
    for (const int column : {left, left + 1}) {
      const double node = lattice_[nodes_.index(column, row)];
      if (std::isnan(node)) continue;
      const double weight = (1 - std::abs(across - column)) * (1 - std::abs(down - row));
      area += weight * node;
      weights += weight;
    }
  }
  return weights > 0 ? area / weights : 0;
}

double PixelAreas::sum(int row, int first, int end) const {
  if (uniform()) return largest_ * (end - first);
  // Between two nodes the area is linear, so a piece's middle stands for it.
  double area = 0;
  for (int length = 0; first < end; first += length) {
    length = std::clamp(static_cast<int>(step_x_), 1, end - first);
    area += length * at(first + (length - 1) / 2.0, row);
  }
  return area;
}

}  // namespace kernwerk::classify
