#include "io/scene.hpp"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>

#include <algorithm>
#include <map>

#include "io/bands.hpp"

namespace kernwerk::classify {
namespace {

constexpr std::size_t mib = 1 << 20;

struct OpenBand {
  const std::string* path;
  GDALDatasetH dataset;
  int number;

  GDALRasterBandH handle() const { return GDALGetRasterBand(dataset, number); }
};

BandOrigin origin_of(const OpenBand& band) {
  BandOrigin origin{GDALGetDescription(band.handle()), *band.path, band.number,
                    GDALGetRasterCount(band.dataset) == 1};
  // A band of a VRT that stacks files is named as its file would be.
  char** sources = GDALGetMetadata(band.handle(), "vrt_sources");
  const char* source = CSLCount(sources) == 1 ? CSLFetchNameValue(sources, "source_0") : nullptr;
  const CPLXMLTreeCloser xml{source ? CPLParseXMLString(source) : nullptr};
  if (xml) {
    origin.file = CPLGetXMLValue(xml.get(), "SourceFilename", "");
    origin.alone = std::string_view{CPLGetXMLValue(xml.get(), "SourceBand", "1")} == "1";
  }
  return origin;
}

std::vector<Band> describe_bands(const std::vector<OpenBand>& open) {
  std::vector<BandOrigin> origins(open.size());
  std::ranges::transform(open, origins.begin(), origin_of);
  std::vector<Band> bands;
  for (const std::string& name : band_names(origins)) {
    GDALRasterBandH band = open[bands.size()].handle();
    bands.push_back(
        {name, bands.size() + 1, GDALGetRasterScale(band, nullptr), GDALGetRasterOffset(band, nullptr)});
  }
  return bands;
}

/// In square metres, roughly, so that grids in degrees compare with others.
double rough_pixel_area(const Grid& grid) {
  const Crs crs = make_crs(grid.crs);
  const double unit = !crs ? 1 : OSRIsGeographic(crs.get()) ? 111'000 : OSRGetLinearUnits(crs.get(), nullptr);
  return grid.pixel_area() * unit * unit;
}

/// The least type that kernels take and that holds the values of `type`.
GDALDataType kernel_type(GDALDataType type) {
  for (const GDALDataType known : {GDT_Byte, GDT_Int16, GDT_UInt16, GDT_Float32}) {
    if (!GDALDataTypeIsConversionLossy(type, known)) return known;
  }
  return GDT_Float64;
}

/// The width and height of what is decompressed at once. A VRT has the blocks of its first file.
std::array<int, 2> block_of(const OpenBand& band) {
  std::array<int, 2> block{};
  GDALGetBlockSize(band.handle(), &block[0], &block[1]);
  if (std::string_view{GDALGetDriverShortName(GDALGetDatasetDriver(band.dataset))} != "VRT") return block;
  const std::vector<std::string> files = files_of(band.dataset);
  const Dataset first{files.size() > 1 ? GDALOpen(files[1].c_str(), GA_ReadOnly) : nullptr};
  if (first && GDALGetRasterCount(first.get()) > 0)
    GDALGetBlockSize(GDALGetRasterBand(first.get(), 1), &block[0], &block[1]);
  return block;
}

/// Chunks are whole blocks, so that each block is decompressed once, by one thread.
void plan_chunks(Scene& scene, const std::vector<std::array<int, 2>>& blocks, std::size_t chunk_mib) {
  const auto width = static_cast<std::size_t>(scene.grid.width),
             height = static_cast<std::size_t>(scene.grid.height);
  const std::size_t pixel_bytes =
      scene.schema.bands.size() * static_cast<std::size_t>(GDALGetDataTypeSizeBytes(scene.type));
  std::size_t columns = 1, rows = 1, largest_block = 0;
  for (const auto& block : blocks) {
    const std::size_t across = std::min(static_cast<std::size_t>(block[0]), width);
    const std::size_t down = std::min(static_cast<std::size_t>(block[1]), height);
    columns = std::max(columns, across);
    rows = std::max(rows, down);
    largest_block = std::max(largest_block, across * down * pixel_bytes);
  }
  const std::size_t wanted = chunk_mib * mib / std::max<std::size_t>(pixel_bytes, 4);
  if (largest_block > 32 * mib) {
    scene.keep_rows = static_cast<int>(rows);
    GDALSetCacheMax64(std::max(GDALGetCacheMax64(), static_cast<GIntBig>(2 * rows * width * pixel_bytes)));
  }
  if (columns * rows * pixel_bytes > 32 * mib) rows = std::max<std::size_t>(wanted / columns, 1);
  columns = std::min(width, std::max<std::size_t>(wanted / (columns * rows), 1) * columns);
  rows = std::min(height, std::max<std::size_t>(wanted / (columns * rows), 1) * rows);
  scene.chunk_width = static_cast<int>(columns);
  scene.chunk_height = static_cast<int>(rows);
  const std::size_t affordable = std::max<std::size_t>(128 * mib / (columns * rows * pixel_bytes), 2);
  if (!scene.keep_rows)
    scene.readers = std::min({std::max<std::size_t>(core_count(), 2), affordable, scene.chunk_count()});
}

}  // namespace

Scene Scene::open(const SceneFiles& files, const Schema* model, std::size_t chunk_mib) {
  if (files.images.empty()) refuse("no image is given");
  const GdalMessages quiet;
  std::map<std::string, Dataset> datasets;
  const auto bands_of = [&](const std::vector<std::string>& paths) {
    std::vector<OpenBand> bands;
    for (const std::string& path : paths) {
      GDALDatasetH dataset = datasets.try_emplace(path, open_dataset(path)).first->second.get();
      for (int number = 1; number <= GDALGetRasterCount(dataset); ++number)
        bands.push_back({&path, dataset, number});
    }
    return bands;
  };
  const std::vector<OpenBand> open = bands_of(files.images);
  if (datasets.size() < files.images.size()) refuse("an image is given twice");
  const std::vector<Band> available = describe_bands(open);
  const std::vector<std::size_t> chosen = choose_bands(available, files, model);

  const OpenBand* finest = &open[chosen.front()];
  for (const std::size_t index : chosen) {
    if (open[index].dataset == finest->dataset || files.resample.empty()) continue;
    if (rough_pixel_area(Grid{open[index].dataset}) < 0.99 * rough_pixel_area(Grid{finest->dataset}))
      finest = &open[index];
  }
  Scene scene{Grid{finest->dataset}, {.bands_in_source = available.size()}};
  std::vector<std::array<int, 2>> blocks;
  const auto source_of = [&](const OpenBand& band, const std::string& method, const std::string& nodata) {
    Source source{*band.path};
    const Grid own{band.dataset};
    blocks.push_back(block_of(band));
    if (own.matches(scene.grid)) {
      if (scene.grid.crs.empty()) scene.grid.crs = own.crs;
      return source;
    }
    if (files.resample.empty()) {
      refuse(
          "{} has {}, but {} has {}. To bring them to the finer grid, add --resample nearest, bilinear or "
          "cubic",
          *band.path, own.describe(), *finest->path, scene.grid.describe());
    }
    source.warp = {scene.grid, method == "nearest" ? "near" : method, nodata};
    // GDAL warps in blocks of this size, and a file in strips is best read across its whole width.
    blocks.back() = {blocks.back()[0] >= own.width ? scene.grid.width : 512, 128};
    return source;
  };

  for (const std::size_t index : chosen) {
    const OpenBand& band = open[index];
    if (scene.sources.empty() || scene.sources.back().path != *band.path) {
      scene.sources.push_back(
          source_of(band, files.resample, files.nodata ? fmt::format("{}", *files.nodata) : ""));
    }
    GDALDataType type = has_signed_bytes(band.handle()) ? GDT_Int16 : GDALGetRasterDataType(band.handle());
    if (GDALDataTypeIsComplex(type))
      refuse("{} is complex; classify its amplitude instead", describe(available[index]));
    if (scene.sources.back().warp) type = GDALDataTypeUnion(type, GDT_Float32);
    scene.type = kernel_type(GDALDataTypeUnion(scene.type, type));
    scene.sources.back().bands.push_back(band.number);
    scene.schema.bands.push_back(available[index]);
    scene.nodata.push_back(nodata_of(band.handle(), files.nodata));
    scene.signed_bytes.push_back(has_signed_bytes(band.handle()));
    scene.masked |= has_own_mask(band.dataset);
  }

  if (!files.mask.empty() || files.mask_band > 0) {
    const std::vector<std::string> own{files.mask};
    const std::vector<OpenBand> candidates = files.mask.empty() ? open : bands_of(own);
    if (files.mask_band > candidates.size() || (files.mask_band == 0 && candidates.size() > 1)) {
      refuse("--mask-band must say which band is the mask, from 1 to {}", candidates.size());
    }
    const OpenBand& band = candidates[std::max<std::size_t>(files.mask_band, 1) - 1];
    scene.mask = source_of(band, "near", "None");
    scene.mask->bands = {band.number};
    scene.clear = files.clear;
    scene.masked = true;
  }
  for (const auto& [path, dataset] : datasets) {
    for (const std::string& file : files_of(dataset.get())) scene.files.push_back(file);
  }
  plan_chunks(scene, blocks, chunk_mib);
  return scene;
}

std::size_t Scene::chunk_count() const { return chunk_at(grid.width - 1, grid.height - 1) + 1; }

std::size_t Scene::chunk_at(int x, int y) const {
  return Window{.width = (grid.width - 1) / chunk_width + 1}.index(x / chunk_width, y / chunk_height);
}

Window Scene::chunk(std::size_t index) const {
  const std::size_t across = chunk_at(grid.width - 1, 0) + 1;
  const int x = static_cast<int>(index % across) * chunk_width,
            y = static_cast<int>(index / across) * chunk_height;
  return {x, y, std::min(chunk_width, grid.width - x), std::min(chunk_height, grid.height - y)};
}

}  // namespace kernwerk::classify
