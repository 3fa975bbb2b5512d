#pragma once

// Small scenes and labels on disk, and what GDAL reads back from a map.

#include <gdal.h>

#include <kernwerk/classify/files.hpp>

#include "support/devices.hpp"

namespace kernwerk::test {

using Words = std::vector<std::string>;

/// Pixels of 30 m in EPSG:32615, in four upright stripes of equal width that any method tells apart.
struct Stripes {
  explicit Stripes(int width = 48, int height = 40);

  int stripe_at(int x) const { return 4 * x / width; }
  float& at(int band, int x, int y);

  /// What a right map holds, if the stripes have these codes.
  std::vector<int> truth(const std::array<int, 4>& codes = {1, 2, 3, 4}) const;

  /// A GeoTIFF of Int16, unless gdal_translate's `options` say otherwise.
  std::string save(const std::string& path, const Words& options = {}) const;

  static constexpr int bands = 7;
  int width, height;
  std::vector<float> values;
};

/// A GeoJSON feature that covers those pixels. `label` is JSON.
std::string box(const std::string& label, int x, int y, int width, int height);

/// Two boxes of 8 x 10 pixels in each of the default stripes.
Words boxes_in_stripes(const std::array<std::string, 4>& labels = {"1", "2", "3", "4"});

std::string geojson(const Words& features);

/// As gdal_translate, gdalbuildvrt -separate and ogr2ogr. Each returns `to`.
std::string translate(const std::string& from, const std::string& to, const Words& options);
std::string stack(const Words& from, const std::string& to);
std::string convert_shapes(const std::string& from, const std::string& to, const Words& options);

std::vector<int> band_of(const std::string& path, int band = 1);

/// As gdalinfo.
std::string info(const std::string& path);

std::string bytes_in(const std::string& path);

/// Sorted.
Words names_in(const std::filesystem::path& folder);

}  // namespace kernwerk::test
