#pragma once

/// @file
/// Where samples lie, and where a model was trained.
///
/// With these types, `assess` tells new samples from old ones. `read_samples` and `train` fill them in.

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace kernwerk::classify {

/// The ground that some polygons cover, as cells of a grid.
struct Footprint {
  /// The cells of a row from `first` up to `end`.
  struct Run {
    std::int32_t row = 0, first = 0, end = 0;
    std::uint64_t group = 0;  ///< Tells the polygons apart.
  };

  std::string crs;                    ///< As WKT; may be empty.
  std::array<double, 6> transform{};  ///< From column and row to coordinates, in GDAL's order.
  std::vector<Run> runs;              ///< In row-major order. No two overlap.
  bool ragged = false;                ///< Polygons reach into further cells, whose centres they miss.
};

/// Where samples lie. It is empty for samples that come from no georeferenced scene.
struct Places {
  Footprint polygons;                               ///< Whole, even if only some of their pixels are samples.
  std::vector<std::array<std::int32_t, 2>> pixels;  ///< Each sample's column and row on that grid.
  /// Converts coordinates to another CRS. Those that have no place there become infinite.
  std::function<void(const std::string& crs, std::span<double> x, std::span<double> y)> reproject;
};

/// What a model remembers of its samples. Its size has a limit, however many there were.
struct Ground {
  Footprint polygons;
  std::vector<std::uint64_t> digests;  ///< The lowest hashes of the samples' values, sorted.
  bool all_digests = true;             ///< No hash was too high to be kept.
  double repeated = 0;                 ///< The share of the samples whose values another sample has too.
};

}  // namespace kernwerk::classify
