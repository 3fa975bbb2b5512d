#include "io/scene.hpp"

#include <algorithm>
#include <cmath>

#include "io/bands.hpp"
#include "io/masks.hpp"
#include "io/open_bands.hpp"

namespace kernwerk::classify {
namespace {

constexpr std::size_t mib = 1 << 20;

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

/// The width and height of what is decompressed at once. A VRT or a Sentinel-2 product has the blocks of
/// its files.
std::array<int, 2> block_of(const OpenBand& band) {
  std::array<int, 2> block{};
  GDALGetBlockSize(band.handle(), &block[0], &block[1]);
  const bool product = driver_of(band.dataset) == "SENTINEL2";  // Which lists its metadata files first.
  if (!product && driver_of(band.dataset) != "VRT") return block;
  const std::vector<std::string> files = files_of(band.dataset);
  const Dataset first{files.size() > 1 ? GDALOpen((product ? files.back() : files[1]).c_str(), GA_ReadOnly)
                                       : nullptr};
  if (first && GDALGetRasterCount(first.get()) > 0)
    GDALGetBlockSize(GDALGetRasterBand(first.get(), 1), &block[0], &block[1]);
  return block;
}

const OpenBand& finest_of(const std::vector<OpenBand>& open, const std::vector<std::size_t>& chosen,
                          const SceneFiles& files) {
  const OpenBand* finest = &open[chosen.front()];
  for (const std::size_t index : chosen) {
    if (open[index].dataset == finest->dataset || files.resample.empty()) continue;
    if (rough_pixel_area(Grid{open[index].dataset}) < 0.99 * rough_pixel_area(Grid{finest->dataset}))
      finest = &open[index];
  }
  return *finest;
}

void require_same_grid(const OpenBand& band, const OpenBand& first, const Grid& grid) {
  if (const Grid own{band.dataset}; !own.matches(grid)) {
    refuse(
        "{} has {}, but {} has {}. To bring them to the finer grid, add --resample nearest, bilinear or "
        "cubic",
        band.path, own.describe(), first.path, grid.describe());
  }
}

/// The band's file, seen on the grid. It may lend the grid its CRS, and adds its block to the list.
Scene::Source source_of(const OpenBand& band, Grid& grid, const std::string& method,
                        std::optional<double> nodata, std::vector<std::array<int, 2>>& blocks) {
  Scene::Source source{band.path};
  const Grid own{band.dataset};
  blocks.push_back(block_of(band));
  if (own.matches(grid)) {
    if (grid.crs.empty()) grid.crs = own.crs;
    return source;
  }
  source.warp = {grid, method == "nearest" ? "near" : method, nodata};
  if (!nodata && band.calibration) source.warp->nodata = band.nodata();
  // GDAL warps in blocks of this size, and a file in strips is best read across its whole width.
  blocks.back() = {blocks.back()[0] >= own.width ? grid.width : 512, 128};
  return source;
}

/// To the last of the scene's sources.
void add_band(Scene& scene, const OpenBand& band, const Band& description) {
  GDALDataType type = has_signed_bytes(band.handle()) ? GDT_Int16 : GDALGetRasterDataType(band.handle());
  if (GDALDataTypeIsComplex(type))
    refuse("{} is complex; classify its amplitude instead", describe(description));
  if (scene.sources.back().warp) type = GDALDataTypeUnion(type, GDT_Float32);
  scene.type = kernel_type(GDALDataTypeUnion(scene.type, type));
  scene.sources.back().bands.push_back(band.number);
  scene.schema.bands.push_back(description);
  scene.signed_bytes.push_back(has_signed_bytes(band.handle()));
  scene.masked |= band.alpha > 0 || has_own_mask(band.dataset);
}

/// A nodata value that comes from a model's training (`trained`) replaces only the values that it replaced
/// then. What else this scene declares still holds, as a second row.
void set_nodata(Scene& scene, const std::vector<OpenBand>& open, const std::vector<std::size_t>& chosen,
                const Exclusions* trained) {
  Exclusions& exclusions = scene.schema.exclusions;
  std::vector<double> second_row(chosen.size(), NAN);
  bool needs_second_row = false;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const OpenBand& band = open[chosen[i]];
    const double declared = band.nodata();
    scene.nodata.push_back(exclusions.nodata ? nodata_of(band.handle(), exclusions.nodata) : declared);
    if (!std::isfinite(declared) || declared == scene.nodata.back()) continue;
    if (trained && std::ranges::count(trained->overruled, declared) == 0) {
      second_row[i] = declared;
      needs_second_row = true;
    } else if (std::ranges::count(exclusions.overruled, declared) == 0) {
      exclusions.overruled.push_back(declared);
    }
  }
  if (needs_second_row) scene.nodata.insert(scene.nodata.end(), second_row.begin(), second_row.end());
}

/// In a single band, even such a number may be a measurement.
bool never_saw_markers(const Schema& model) {
  return model.bands.size() > 1 && std::ranges::any_of(model.bands, [](const Band& band) {
           return !is_fill_marker(band.least) && band.greatest < 65535;
         });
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

Scene Scene::open(const SceneFiles& given, const Schema* model, std::size_t chunk_mib) {
  if (given.images.empty()) refuse("no image is given");
  const GdalMessages quiet;
  OpenFiles opened;
  const std::vector<OpenBand> open = opened.bands_of(given.images);
  const std::vector<Band> available = describe_bands(open);
  std::vector<std::size_t> alphas;
  for (std::size_t index = 0; index < open.size(); ++index) {
    if (open[index].number == open[index].alpha) alphas.push_back(index);
  }
  std::vector<std::string> notices;
  const SceneFiles files = model ? with_settings_of(*model, given, available, alphas.size(), notices) : given;
  const std::vector<std::size_t> chosen = choose_bands(available, files, model, alphas);

  const OpenBand& finest = finest_of(open, chosen, files);
  Scene scene{Grid{finest.dataset}, {.bands_in_source = available.size() - alphas.size()}};
  scene.notices = std::move(notices);
  scene.schema.exclusions = exclusions_of(files, available);
  scene.zero_is_fill = model && !model->exclusions.zero_is_data && !says_no_nodata(files);
  scene.markers_are_fill = model && never_saw_markers(*model) && !says_no_nodata(files);
  std::vector<std::array<int, 2>> blocks;
  for (const std::size_t index : chosen) {
    const OpenBand& band = open[index];
    if (scene.sources.empty() || scene.sources.back().path != band.path) {
      if (files.resample.empty()) require_same_grid(band, finest, scene.grid);
      scene.sources.push_back(source_of(band, scene.grid, files.resample, files.nodata, blocks));
      Source& source = scene.sources.back();
      source.alpha = band.alpha;
      if (source.warp && source.warp->method != "near" && !files.nodata && std::isnan(band.nodata()))
        source.warp->zero_is_fill = !model || scene.zero_is_fill;
    }
    add_band(scene, band, available[index]);
  }
  apply_given_units(files, scene.schema.bands);
  const bool nodata_is_the_models = model && !given.nodata;
  set_nodata(scene, open, chosen, nodata_is_the_models ? &model->exclusions : nullptr);

  if (!files.mask.empty() || files.mask_band > 0) {
    const std::vector<OpenBand> candidates = files.mask.empty() ? open : opened.bands_of({files.mask});
    if (files.mask_band > candidates.size() || (files.mask_band == 0 && candidates.size() > 1)) {
      refuse("--mask-band must say which band is the mask, from 1 to {}", candidates.size());
    }
    const OpenBand& band = candidates[scene.schema.exclusions.mask_band - 1];
    scene.mask = source_of(band, scene.grid, "nearest", NAN, blocks);
    scene.mask->bands = {band.number};
    scene.masked = true;
  }
  scene.files = opened.files();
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
