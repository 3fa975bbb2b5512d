#pragma once

#include "io/gdal.hpp"

namespace kernwerk::classify {

/// The hectares that a grid's pixels cover on the ground; NaN if it has no CRS or no place. Where a
/// projection's own areas are within 0.5% of the ellipsoid's all over the grid, as in UTM, they are taken, as
/// a GIS does.
class PixelAreas {
 public:
  explicit PixelAreas(const Grid& grid);

  bool uniform() const { return lattice_.empty(); }
  double largest() const { return largest_; }
  double at(double x, double y) const;

  /// Of the pixels of a row from `first` up to `end`.
  double sum(int row, int first, int end) const;

 private:
  /// Measures pixels at even steps, from the first to the last. NaN for those that are off the earth.
  void measure(const Grid& grid, OGRSpatialReferenceH crs, int most_per_side);

  double largest_ = 0;
  std::vector<double> lattice_;
  Window nodes_;
  double step_x_ = 1, step_y_ = 1;  ///< In pixels.
};

}  // namespace kernwerk::classify
