// A raster of class codes, as runs of pixels. Its connected regions stand for polygons.

#include <cpl_string.h>

#include <cmath>

#include "io/labels.hpp"

namespace kernwerk::classify {
namespace {

std::optional<Colour> colour_of(GDALRasterBandH band, std::int32_t code) {
  GDALColorTableH table = GDALGetRasterColorTable(band);
  GDALColorEntry entry{};
  if (!table || !GDALGetColorEntryAsRGB(table, code, &entry)) return {};
  return Colour{static_cast<std::uint8_t>(entry.c1), static_cast<std::uint8_t>(entry.c2),
                static_cast<std::uint8_t>(entry.c3)};
}

}  // namespace

void join_regions(Labels& labels) {
  std::vector<Run>& runs = labels.runs;
  const auto root_of = [&](std::size_t index) {
    while (runs[index].feature != index) index = runs[index].feature = runs[runs[index].feature].feature;
    return static_cast<std::uint32_t>(index);
  };
  for (std::size_t index = 0, start = 0; index < runs.size(); ++index) {
    const Run run = runs[index];
    while (runs[start].row < run.row - 1 || (runs[start].row < run.row && runs[start].end < run.first))
      ++start;
    for (std::size_t above = start; runs[above].row < run.row && runs[above].first <= run.end; ++above) {
      if (labels.features[above].entry != labels.features[index].entry) continue;
      const std::uint32_t one = root_of(above), other = root_of(index);
      runs[std::max(one, other)].feature = std::min(one, other);
    }
  }
  // A parent comes before its children, so it has its final number by then.
  std::vector<Feature> regions;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const bool is_root = runs[index].feature == index;
    if (is_root) regions.push_back({std::ssize(regions) + 1, labels.features[index].entry});
    runs[index].feature =
        is_root ? static_cast<std::uint32_t>(regions.size() - 1) : runs[runs[index].feature].feature;
  }
  labels.features = std::move(regions);
}

std::string class_name(GDALRasterBandH band, std::int32_t code) {
  if (const char* name = GDALGetMetadataItem(band, fmt::format("CLASS_{}", code).c_str(), nullptr))
    return name;
  char** categories = GDALGetRasterCategoryNames(band);
  if (code >= 0 && code < CSLCount(categories)) return categories[code];
  GDALRasterAttributeTableH table = GDALGetDefaultRAT(band);
  const int row = table ? GDALRATGetRowOfValue(table, code) : -1,
            column = table ? GDALRATGetColOfUsage(table, GFU_Name) : -1;
  return row >= 0 && column >= 0 ? GDALRATGetValueAsString(table, row, column) : "";
}

Labels read_label_raster(const std::string& path, GDALDatasetH dataset, const Grid& grid) {
  if (GDALGetRasterCount(dataset) > 1 && !GDALGetRasterColorTable(GDALGetRasterBand(dataset, 1))) {
    refuse("{} has {} bands; a raster of labels has one", path, GDALGetRasterCount(dataset));
  }
  Labels labels{.kind = ShapeKind::raster, .noun = "region"};
  GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
  int declared = 0;
  GDALGetRasterNoDataValue(band, &declared);
  const double unlabelled = declared ? nodata_of(band) : 0,
               signed_from = has_signed_bytes(band) ? 128 : INFINITY;
  if (!declared) labels.notices.push_back(path + " declares no nodata, so 0 is taken as unlabelled");
  std::optional<Raster::Warp> warp;
  if (!Grid{dataset}.matches(grid)) {
    warp = {grid, "near"};
    labels.notices.push_back(path + " is on another grid, so each pixel takes the nearest label");
  }

  const Raster raster{path, warp};
  std::map<double, std::uint8_t> entries;
  std::vector<double> values(static_cast<std::size_t>(grid.width));
  for (int row = 0; row < grid.height; ++row) {
    raster.read({1}, {0, row, grid.width, 1}, GDT_Float64, values.data());
    for (std::size_t first = 0, end = 1; first < values.size(); first = end++) {
      while (end < values.size() && values[end] == values[first]) ++end;
      const double value = values[first] >= signed_from ? values[first] - 256 : values[first];
      if (value == unlabelled || std::isnan(value)) continue;
      if (!entries.contains(value)) {
        const std::int32_t code = std::abs(value) < 2e9 ? static_cast<std::int32_t>(value) : -1;
        entries[value] =
            labels.book.add(fmt::format("{}", value), path, class_name(band, code), colour_of(band, code));
      }
      labels.runs.push_back({row, static_cast<int>(first), static_cast<int>(end),
                             static_cast<std::uint32_t>(labels.runs.size())});
      labels.features.push_back({0, entries[value]});
    }
  }
  join_regions(labels);
  return labels;
}

}  // namespace kernwerk::classify
