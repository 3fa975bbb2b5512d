// A stratified random sample of a map's pixels, as a file of points to be labelled.

#include <cpl_vsi.h>
#include <ogr_api.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <queue>

#include <kernwerk/output_file.hpp>

#include "common/overwrite.hpp"
#include "io/map_file.hpp"

namespace kernwerk::classify {
namespace {

constexpr std::size_t max_sample_points = 1'000'000;

/// In proportion to area, which suits overall accuracy and areas, above a floor that suits rare classes.
void allocate_points(std::vector<Stratum>& strata, const SampleOptions& options) {
  const std::size_t floor = options.min_per_class > 0
                                ? options.min_per_class
                                : std::clamp<std::size_t>(options.count / (2 * strata.size()), 2, 50);
  std::size_t given = 0, pixels = 0;
  for (Stratum& stratum : strata) {
    given += stratum.points = std::min<std::uint64_t>(floor, stratum.pixels);
    pixels += stratum.pixels;
  }
  if (options.count > pixels)
    refuse("--count is {}, but the map has only {} pixels with data", options.count, pixels);
  if (options.count < given) {
    refuse("--count must be at least {}, to give each of the map's {} classes {} points", given,
           strata.size(), floor);
  }
  // Sainte-Laguë's rule: each further point goes to the stratum with the most area for its points.
  const auto claim = [](const Stratum& stratum) {
    const double size = std::isnan(stratum.hectares) ? static_cast<double>(stratum.pixels) : stratum.hectares;
    return stratum.points < stratum.pixels ? size / (static_cast<double>(stratum.points) + 0.5) : -1;
  };
  for (; given < options.count; ++given) ++std::ranges::max_element(strata, {}, claim)->points;
}

struct DrawnPixel {
  double lot = 0;
  std::uint64_t place_in_file = 0;
  int column = 0, row = 0;
  const Stratum* stratum = nullptr;

  bool operator<(const DrawnPixel& other) const { return lot < other.lot; }
};

/// Every pixel draws a lot, which is divided by its area, and each stratum keeps its lowest. A lot depends
/// only on the seed and the pixel's place, so the sample does not depend on how the file is stored.
std::vector<DrawnPixel> draw_pixels(const MapFile& map, const PixelAreas& areas,
                                    const std::vector<Stratum>& strata, std::uint64_t seed) {
  std::vector<std::priority_queue<DrawnPixel>> kept(strata.size());
  const std::uint64_t start = Random{seed}.next();
  map.for_each_run([&](double code, int row, int first, int end) {
    const auto stratum =
        std::ranges::lower_bound(strata, code, {}, [](const Stratum& one) { return one.item.code; });
    if (stratum == strata.end()) refuse("the map changed while it was read");
    auto& lowest = kept[static_cast<std::size_t>(stratum - strata.begin())];
    for (int column = first; column < end; ++column) {
      Random random{Random{start + map.grid().all().index(column, row)}.next()};
      double lot = random.fraction();
      if (lowest.size() == stratum->points && lot >= lowest.top().lot) continue;
      if (!areas.uniform()) lot *= areas.largest() / areas.at(column, row);
      lowest.push({lot, random.next(), column, row, &*stratum});
      if (lowest.size() > stratum->points) lowest.pop();
    }
  });
  std::vector<DrawnPixel> drawn;
  for (auto& lowest : kept) {
    for (; !lowest.empty(); lowest.pop()) drawn.push_back(lowest.top());
  }
  // Whoever labels only the first points still has a random sample.
  std::ranges::sort(drawn, {}, &DrawnPixel::place_in_file);
  return drawn;
}

std::array<double, 2> centre_of(const DrawnPixel& pixel, const Grid& grid) {
  std::array<double, 6> transform = grid.transform;
  std::array<double, 2> centre{};
  GDALApplyGeoTransform(transform.data(), pixel.column + 0.5, pixel.row + 0.5, &centre[0], &centre[1]);
  return centre;
}

std::string points_as_csv(const std::vector<DrawnPixel>& drawn, const Grid& grid) {
  std::string text = fmt::format("id,x,y,{},{},{}\n", stratum_field, stratum_name_field, label_field);
  for (std::size_t id = 0; const DrawnPixel& pixel : drawn) {
    const auto [x, y] = centre_of(pixel, grid);
    const Class& item = pixel.stratum->item;
    text += fmt::format("{},{},{},{},{},\n", ++id, x, y, item.code, tools::csv_field(item.name));
  }
  return text;
}

bool add_points_layer(GDALDatasetH dataset, const std::vector<DrawnPixel>& drawn, const Grid& grid,
                      bool geojson) {
  // GeoJSON's standard asks for degrees.
  std::vector<std::string> options;
  if (geojson && !grid.crs.empty()) options = {"RFC7946=YES", "COORDINATE_PRECISION=10"};
  OGRLayerH layer = GDALDatasetCreateLayer(dataset, "points", make_crs(grid.crs).get(), wkbPoint,
                                           option_list(options).data());
  if (!layer) return false;
  for (const auto& [name, type] :
       {std::pair{stratum_field, OFTInteger}, {stratum_name_field, OFTString}, {label_field, OFTString}}) {
    const Owned<OGR_Fld_Destroy> field{OGR_Fld_Create(name, type)};
    if (OGR_L_CreateField(layer, field.get(), FALSE) != OGRERR_NONE) return false;
  }
  if (OGR_L_StartTransaction(layer) != OGRERR_NONE) return false;
  for (const DrawnPixel& pixel : drawn) {
    const Owned<OGR_F_Destroy> feature{OGR_F_Create(OGR_L_GetLayerDefn(layer))};
    OGR_F_SetFieldInteger(feature.get(), 0, pixel.stratum->item.code);
    OGR_F_SetFieldString(feature.get(), 1, pixel.stratum->item.name.c_str());
    OGR_F_SetFieldNull(feature.get(), 2);
    const auto [x, y] = centre_of(pixel, grid);
    OGRGeometryH point = OGR_G_CreateGeometry(wkbPoint);
    OGR_G_SetPoint_2D(point, 0, x, y);
    OGR_F_SetGeometryDirectly(feature.get(), point);
    if (OGR_L_CreateFeature(layer, feature.get()) != OGRERR_NONE) return false;
  }
  return OGR_L_CommitTransaction(layer) == OGRERR_NONE;
}

/// GDAL's drivers want to create their file, so it is made in memory.
std::string points_as_layer(const std::vector<DrawnPixel>& drawn, const Grid& grid, const std::string& path,
                            const std::string& ending) {
  const GdalMessages messages;
  const std::string draft = fmt::format("/vsimem/kernwerk-{}{}", static_cast<const void*>(&drawn), ending);
  const bool geojson = ending == ".geojson";
  Dataset dataset{GDALCreate(GDALGetDriverByName(geojson ? "GeoJSON" : "GPKG"), draft.c_str(), 0, 0, 0,
                             GDT_Unknown, nullptr)};
  const bool written = dataset && add_points_layer(dataset.get(), drawn, grid, geojson);
  dataset.reset();
  vsi_l_offset size = 0;
  const Owned<VSIFree> bytes{VSIGetMemFileBuffer(draft.c_str(), &size, TRUE)};
  messages.require(written && bytes, "write", path);
  return {static_cast<const char*>(bytes.get()), size};
}

/// Labelling takes days, so a file is replaced only if it holds nothing but what this command writes.
void refuse_to_replace_labels(const std::string& path) {
  if (std::error_code missing;
      !std::filesystem::is_regular_file(path, missing) || std::filesystem::is_empty(path))
    return;
  const GdalMessages quiet;
  const Dataset dataset{GDALOpenEx(path.c_str(), GDAL_OF_VECTOR, nullptr, nullptr, nullptr)};
  bool edited = !dataset || GDALDatasetGetLayerCount(dataset.get()) != 1;
  while (!edited) {
    const Owned<OGR_F_Destroy> feature{OGR_L_GetNextFeature(GDALDatasetGetLayer(dataset.get(), 0))};
    if (!feature) return;
    for (int field = 0; field < OGR_F_GetFieldCount(feature.get()); ++field) {
      const std::string name = OGR_Fld_GetNameRef(OGR_F_GetFieldDefnRef(feature.get(), field));
      const bool is_ours =
          name == "id" || name == "x" || name == "y" || name == stratum_field || name == stratum_name_field;
      edited |= !is_ours && *OGR_F_GetFieldAsString(feature.get(), field) != '\0';
    }
  }
  refuse("{} holds labels or other data, which would be lost; write to another name, or delete it first",
         path);
}

}  // namespace

std::vector<Stratum> write_sample(const std::string& map_path, const std::string& path,
                                  const SampleOptions& options) {
  const std::string ending = lowered(std::filesystem::path{path}.extension().string());
  if (ending != ".gpkg" && ending != ".geojson" && ending != ".csv")
    refuse("{} does not end in .gpkg, .geojson or .csv", path);
  if (options.count < 1 || options.count > max_sample_points)
    refuse("--count is {}; it must be from 1 to {}", options.count, max_sample_points);
  const MapFile map{map_path};
  for (const std::string& input : map.files()) tools::refuse_to_overwrite(input, path);
  refuse_to_replace_labels(path);
  OutputFile output{path};

  const PixelAreas areas{map.grid()};
  std::vector<Stratum> strata = map.strata(areas);
  allocate_points(strata, options);
  const std::vector<DrawnPixel> drawn = draw_pixels(map, areas, strata, options.seed);
  output.write(ending == ".csv" ? points_as_csv(drawn, map.grid())
                                : points_as_layer(drawn, map.grid(), path, ending));
  output.commit();
  return strata;
}

}  // namespace kernwerk::classify
