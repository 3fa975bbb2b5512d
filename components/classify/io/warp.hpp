#pragma once

#include "io/gdal.hpp"

namespace kernwerk::classify {

/// A virtual raster that shows `file` on another grid, which may be rotated. It must be closed before `file`.
Dataset warp_to(GDALDatasetH file, const std::string& path, const Raster::Warp& warp, int alpha);

/// Whether resampling a window of the grid may draw on a 0 in the file's first band.
bool may_reach_zeros(GDALDatasetH file, const Grid& grid, const Window& window);

}  // namespace kernwerk::classify
