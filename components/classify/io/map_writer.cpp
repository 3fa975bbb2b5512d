#include "io/map_writer.hpp"

#include <cpl_vsi.h>

#include <algorithm>
#include <numeric>

#include "common/overwrite.hpp"
#include "io/qgis_style.hpp"

namespace kernwerk::classify {
namespace {

constexpr int tile_side = 256;
constexpr std::size_t tile_pixels = tile_side * tile_side;

void set_colours(GDALRasterBandH band, const Legend& legend) {
  if (legend.type == GDT_Int32) return;
  const Owned<GDALDestroyColorTable> table{GDALCreateColorTable(GPI_RGB)};
  for (const std::size_t index : legend.shown(true)) {
    const auto [red, green, blue] = legend.colours[index];
    const GDALColorEntry entry{red, green, blue, 255};
    GDALSetColorEntry(table.get(), legend.codes[index], &entry);
  }
  GDALSetRasterColorTable(band, table.get());
}

/// Where no colour table can go, an attribute table has the names and the colours.
void set_attribute_table(GDALRasterBandH band, const Legend& legend, const std::vector<std::size_t>& shown) {
  const Owned<GDALDestroyRasterAttributeTable> table{GDALCreateRasterAttributeTable()};
  GDALRATCreateColumn(table.get(), "Value", GFT_Integer, GFU_MinMax);
  GDALRATCreateColumn(table.get(), "Class", GFT_String, GFU_Name);
  GDALRATCreateColumn(table.get(), "Red", GFT_Integer, GFU_Red);
  GDALRATCreateColumn(table.get(), "Green", GFT_Integer, GFU_Green);
  GDALRATCreateColumn(table.get(), "Blue", GFT_Integer, GFU_Blue);
  for (int row = 0; const std::size_t index : shown) {
    GDALRATSetValueAsInt(table.get(), row, 0, legend.codes[index]);
    GDALRATSetValueAsString(table.get(), row, 1, legend.names[index].c_str());
    for (int column = 2; const int channel : legend.colours[index])
      GDALRATSetValueAsInt(table.get(), row, column++, channel);
    ++row;
  }
  GDALSetDefaultRAT(band, table.get());
}

/// TIFF has no place for the names that QGIS shows. GDAL keeps them in a file beside it, which is made here
/// for a stand-in of one pixel.
std::string sidecar_text(const Legend& legend, bool any_unclassified) {
  const std::string stand_in = fmt::format("/vsimem/kernwerk-{}.tif", static_cast<const void*>(&legend));
  Dataset dataset{GDALCreate(GDALGetDriverByName("GTiff"), stand_in.c_str(), 1, 1, 1, legend.type, nullptr)};
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  const std::vector<std::size_t> shown = legend.shown(any_unclassified);
  if (legend.type == GDT_Int32) {
    set_attribute_table(band, legend, shown);
  } else {
    std::vector<std::string> names(static_cast<std::size_t>(legend.codes[shown.back()]) + 1);
    for (const std::size_t index : shown)
      names[static_cast<std::size_t>(legend.codes[index])] = legend.names[index];
    GDALSetRasterCategoryNames(band, option_list(names).data());
  }
  dataset.reset();
  VSIUnlink(stand_in.c_str());
  vsi_l_offset size = 0;
  const Owned<VSIFree> bytes{VSIGetMemFileBuffer((stand_in + ".aux.xml").c_str(), &size, TRUE)};
  return bytes ? std::string{static_cast<const char*>(bytes.get()), size} : "<PAMDataset/>\n";
}

void set_place(GDALDatasetH map, const Scene& scene) {
  std::array<double, 6> transform = scene.grid.transform;
  if (scene.grid.placed) GDALSetGeoTransform(map, transform.data());
  if (!scene.grid.crs.empty()) GDALSetSpatialRef(map, make_crs(scene.grid.crs).get());
  if (scene.grid.placed) return;
  const Dataset image = open_dataset(scene.sources.front().path);
  if (const int count = GDALGetGCPCount(image.get()))
    GDALSetGCPs2(map, count, GDALGetGCPs(image.get()), GDALGetGCPSpatialRef(image.get()));
  if (char** coefficients = GDALGetMetadata(image.get(), "RPC")) GDALSetMetadata(map, coefficients, "RPC");
}

const std::string& unless_input(const std::string& output, const Scene& scene) {
  for (const std::string& input : scene.files) tools::refuse_to_overwrite(input, output);
  return output;
}

template <class T>
void look_up(const std::uint8_t* indices, const std::array<std::int32_t, 256>& codes, void* to) {
  std::transform(indices, indices + tile_pixels, static_cast<T*>(to),
                 [&](std::uint8_t index) { return static_cast<T>(codes[index]); });
}

}  // namespace

MapWriter::MapWriter(const Scene& scene, const Model& model, const std::string& path,
                     const MapOptions& options)
    : grid_{scene.grid},
      areas_{scene.grid},
      options_{options},
      legend_{model.schema.classes},
      map_{unless_input(path, scene)},
      sidecar_{path + ".aux.xml"} {
  if (options.cog) draft_.emplace(path);
  if (!options.quick_look.empty()) {
    picture_.emplace(unless_input(options.quick_look, scene));
    quick_look_.emplace(grid_.all());
  }
  if (options.confidence && is_foreign_style(style_path(path))) {
    summary_.notices.push_back(style_path(path) + " is kept as it is, and decides how QGIS shows the map");
  } else if (options.confidence) {
    style_.emplace(style_path(path));
  }
  const GdalMessages messages;
  const std::vector<std::string> creation{"TILED=YES",        "COMPRESS=DEFLATE",
                                          "ZLEVEL=1",         "INTERLEAVE=BAND",
                                          "BIGTIFF=IF_SAFER", fmt::format("NUM_THREADS={}", core_count())};
  dataset_.reset(GDALCreate(GDALGetDriverByName("GTiff"), (draft_ ? *draft_ : map_).temporary().c_str(),
                            grid_.width, grid_.height, options.confidence ? 2 : 1, legend_.type,
                            option_list(creation).data()));
  messages.require(dataset_ != nullptr, "write", path);
  set_place(dataset_.get(), scene);
  GDALRasterBandH band = GDALGetRasterBand(dataset_.get(), 1);
  GDALSetDescription(band, "class");
  if (options.confidence) GDALSetDescription(GDALGetRasterBand(dataset_.get(), 2), "confidence");
  GDALSetRasterNoDataValue(band, legend_.codes[no_data]);
  set_colours(band, legend_);
  for (const std::size_t index : legend_.shown(false)) {
    GDALSetMetadataItem(band, fmt::format("CLASS_{}", legend_.codes[index]).c_str(),
                        legend_.names[index].c_str(), nullptr);
  }
  GDALSetMetadataItem(band, "LABELS", model.schema.text_labels ? "text" : "codes", nullptr);
  GDALSetMetadataItem(band, "UNCLASSIFIED", std::to_string(legend_.codes[unclassified]).c_str(), nullptr);
  messages.require(true, "write", path);
}

MapWriter::~MapWriter() {
  const GdalMessages quiet;
  dataset_.reset();
}

void MapWriter::add(const Window& window, const std::uint8_t* results) {
  count(window, results);
  if (quick_look_) quick_look_->add(window, results);
  const std::size_t planes = options_.confidence ? 2 : 1;
  for (int row = window.y / tile_side; row * tile_side < window.y + window.height; ++row) {
    for (int column = window.x / tile_side; column * tile_side < window.x + window.width; ++column) {
      const Window whole{column * tile_side, row * tile_side, tile_side, tile_side},
          part = whole.within(window);
      Tile& tile = tiles_[{row, column}];
      tile.results.resize(planes * tile_pixels, no_data);
      for (std::size_t plane = 0; plane < planes; ++plane) {
        for (int y = part.y; y < part.y + part.height; ++y) {
          std::copy_n(results + plane * window.pixels() + window.index(part.x, y), part.width,
                      &tile.results[plane * tile_pixels + whole.index(part.x, y)]);
        }
      }
      if ((tile.filled += part.pixels()) < whole.within(grid_.all()).pixels()) continue;
      write_tile(column, row, tile);
      tiles_.erase({row, column});
    }
  }
}

void MapWriter::count(const Window& window, const std::uint8_t* classes) {
  // Neighbours are mostly of one class, and would wait for each other on one counter.
  std::array<std::array<std::uint32_t, 4>, 256> counters{};
  std::array<std::array<double, 4>, 256> areas{};
  if (areas_.uniform()) {
    for (std::size_t i = 0, size = window.pixels(); i < size; ++i) ++counters[classes[i]][i % 4];
  } else {
    // Within so short a piece of a row, pixels are of one size.
    const int piece = grid_.width / 128 + 1, end = window.x + window.width;
    for (int y = window.y; y < window.y + window.height; ++y) {
      for (int x = window.x; x < end; x += piece) {
        const int length = std::min(piece, end - x);
        const double area = areas_.at(x + (length - 1) / 2.0, y);
        for (std::size_t i = window.index(x, y), last = window.index(x + length, y); i < last; ++i) {
          ++counters[classes[i]][i % 4];
          areas[classes[i]][i % 4] += area;
        }
      }
    }
  }
  for (std::size_t index = 0; index < counters.size(); ++index) {
    const std::uint32_t pixels = std::reduce(counters[index].begin(), counters[index].end());
    summary_.pixels[index] += pixels;
    summary_.hectares[index] +=
        areas_.uniform() ? pixels * areas_.largest() : std::reduce(areas[index].begin(), areas[index].end());
  }
}

void MapWriter::write_tile(int column, int row, const Tile& tile) {
  const GdalMessages messages;
  const auto convert = legend_.type == GDT_Byte     ? look_up<std::uint8_t>
                       : legend_.type == GDT_UInt16 ? look_up<std::uint16_t>
                                                    : look_up<std::int32_t>;
  const auto block = std::make_unique_for_overwrite<std::int32_t[]>(tile_pixels);
  std::array<std::int32_t, 256> values = legend_.codes;
  for (std::size_t plane = 0; plane * tile_pixels < tile.results.size(); ++plane) {
    if (plane == 1) std::iota(values.begin(), values.begin() + no_data, 0);
    convert(&tile.results[plane * tile_pixels], values, block.get());
    GDALRasterBandH band = GDALGetRasterBand(dataset_.get(), static_cast<int>(plane) + 1);
    messages.require(GDALWriteBlock(band, column, row, block.get()) == CE_None, "write", map_.path());
  }
}

void MapWriter::copy_as_cog() {
  const GdalMessages messages;
  // Built here, since the driver would keep them in a file that an interruption leaves behind.
  std::vector<int> factors;
  for (int factor = 1; std::max(grid_.width, grid_.height) / factor > 512;) factors.push_back(factor *= 2);
  const int levels = static_cast<int>(factors.size());
  const bool built = levels == 0 || GDALBuildOverviews(dataset_.get(), "NEAREST", levels, factors.data(), 0,
                                                       nullptr, nullptr, nullptr) == CE_None;
  messages.require(built, "write", map_.path());
  const std::vector<std::string> creation{"COMPRESS=DEFLATE", "LEVEL=1", "BIGTIFF=IF_SAFER",
                                          "OVERVIEWS=FORCE_USE_EXISTING",
                                          fmt::format("NUM_THREADS={}", core_count())};
  const bool made =
      Dataset{GDALCreateCopy(GDALGetDriverByName("COG"), map_.temporary().c_str(), dataset_.get(), FALSE,
                             option_list(creation).data(), nullptr, nullptr)} != nullptr;
  messages.require(made, "write", map_.path());
}

bool MapWriter::has_classified_pixels() const {
  return summary_.pixels[no_data] + summary_.pixels[unclassified] < grid_.all().pixels();
}

MapSummary MapWriter::finish() {
  const GdalMessages messages;
  if (draft_) copy_as_cog();
  dataset_.reset();
  const bool any_unclassified = summary_.pixels[unclassified] > 0;
  sidecar_.write(sidecar_text(legend_, any_unclassified));
  messages.require(true, "write", map_.path());
  if (picture_ && quick_look_) picture_->write(quick_look_->png(legend_, any_unclassified));
  if (style_) style_->write(qgis_style(legend_, any_unclassified));

  map_.commit();
  sidecar_.commit();
  if (picture_) picture_->commit();
  if (style_) style_->commit();
  // A viewer would show the old map's style and overviews.
  if (const std::string style = style_path(map_.path()); !style_ && !is_foreign_style(style))
    VSIUnlink(style.c_str());
  for (const char* ending : {".ovr", ".msk"}) VSIUnlink((map_.path().string() + ending).c_str());
  return summary_;
}

}  // namespace kernwerk::classify
