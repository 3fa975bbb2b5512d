#pragma once

// QGIS shows a raster of two bands as red and green, whatever its colour table. A style file beside it, which
// QGIS loads unasked, says otherwise.

#include "io/legend.hpp"

namespace kernwerk::classify {

std::string style_path(const std::string& map);

/// Whether there is such a file, and someone else wrote it.
bool is_foreign_style(const std::string& path);

/// Shows band 1 in the legend's colours.
std::string qgis_style(const Legend& legend, bool any_unclassified);

}  // namespace kernwerk::classify
