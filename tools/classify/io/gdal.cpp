#include "io/gdal.hpp"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal_utils.h>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace kernwerk::classify {
namespace {

void start_gdal() {
  // A program that uses GDAL itself keeps its settings. The default cache would grow to 5% of the memory.
  if (GDALGetDriverCount() > 0) return;
  GDALAllRegister();
  if (!CPLGetConfigOption("GDAL_CACHEMAX", nullptr)) GDALSetCacheMax64(48 << 20);
  CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
}

void refuse_container(GDALDatasetH dataset, const std::string& path) {
  std::vector<std::string> parts;
  while (const char* name = GDALGetMetadataItem(
             dataset, fmt::format("SUBDATASET_{}_NAME", parts.size() + 1).c_str(), "SUBDATASETS")) {
    parts.push_back(fmt::format("'{}'", name));
  }
  refuse("{} has no bands{}{}", path, parts.empty() ? "" : " of its own; give one or more of ",
         listed(parts));
}

/// GDAL fills what an ENVI file lacks with zeros.
void refuse_short_envi(GDALDatasetH dataset, const std::string& path) {
  if (std::string_view{GDALGetDriverShortName(GDALGetDatasetDriver(dataset))} != "ENVI") return;
  if (const char* packed = GDALGetMetadataItem(dataset, "file_compression", "ENVI"); packed && *packed != '0')
    return;
  const char* header = GDALGetMetadataItem(dataset, "header_offset", "ENVI");
  const GIntBig bytes = GIntBig{GDALGetRasterXSize(dataset)} * GDALGetRasterYSize(dataset) *
                            GDALGetRasterCount(dataset) *
                            GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, 1))) +
                        (header ? CPLAtoGIntBig(header) : 0);
  if (VSIStatBufL file; VSIStatL(path.c_str(), &file) == 0 && file.st_size < bytes) {
    fail(ErrorKind::io, "cannot read {}: it is cut short, at {} of {} bytes", path, file.st_size, bytes);
  }
}

Dataset warp_to(GDALDatasetH file, const std::string& path, const Raster::Warp& warp) {
  const auto& [west, step_x, skew_x, north, skew_y, step_y] = warp.grid.transform;
  const Grid own{file};
  if (!own.placed || !warp.grid.placed || skew_x != 0 || skew_y != 0 || step_x <= 0 || step_y >= 0) {
    refuse("cannot resample {}: that needs georeferenced rasters, the finest of them with north up", path);
  }
  GDALDataType type = GDT_Float32;
  for (int number = 1; number <= GDALGetRasterCount(file); ++number) {
    GDALRasterBandH band = GDALGetRasterBand(file, number);
    type = GDALDataTypeUnion(type, GDALGetRasterDataType(band));
    if (has_signed_bytes(band) && warp.method != "near")
      refuse("the signed bytes of {} need --resample nearest", path);
  }
  const auto text = [](double value) { return fmt::format("{}", value); };
  std::vector<std::string> arguments{"-of",
                                     "VRT",
                                     "-ot",
                                     GDALGetDataTypeName(type),
                                     "-dstnodata",
                                     "nan",
                                     "-r",
                                     warp.method,
                                     "-ovr",
                                     "NONE",
                                     "-ts",
                                     text(warp.grid.width),
                                     text(warp.grid.height),
                                     "-te",
                                     text(west),
                                     text(north + step_y * warp.grid.height),
                                     text(west + step_x * warp.grid.width),
                                     text(north)};
  if (!warp.grid.crs.empty() && !own.crs.empty())
    arguments.insert(arguments.end(), {"-t_srs", warp.grid.crs});
  if (!warp.nodata.empty()) arguments.insert(arguments.end(), {"-srcnodata", warp.nodata});
  const GdalMessages messages;
  GDALWarpAppOptions* options = GDALWarpAppOptionsNew(option_list(arguments).data(), nullptr);
  Dataset warped{options ? GDALWarp("", nullptr, 1, &file, options, nullptr) : nullptr};
  GDALWarpAppOptionsFree(options);
  messages.require(warped != nullptr, "resample", path);
  return warped;
}

}  // namespace

GdalMessages::GdalMessages() {
  static std::once_flag once;
  std::call_once(once, start_gdal);
  const auto keep = [](CPLErr level, CPLErrorNum, const char* message) {
    auto& self = *static_cast<GdalMessages*>(CPLGetErrorHandlerUserData());
    if (level >= CE_Warning && !self.failed_) self.cause_ = message;
    self.failed_ |= level >= CE_Failure;
  };
  CPLPushErrorHandlerEx(keep, this);
}

GdalMessages::~GdalMessages() { CPLPopErrorHandler(); }

void GdalMessages::require(bool succeeded, std::string_view verb, const std::string& path) const {
  if (succeeded && !failed_) return;
  const std::size_t repeated = cause_.starts_with(path + ": ") ? path.size() + 2 : 0;
  fail(ErrorKind::io, "cannot {} {}: {}", verb, path,
       cause_.empty() ? "GDAL gives no cause" : cause_.substr(repeated));
}

Dataset open_dataset(const std::string& path, unsigned kinds) {
  const GdalMessages messages;
  Dataset dataset{GDALOpenEx(path.c_str(), kinds | GDAL_OF_VERBOSE_ERROR, nullptr, nullptr, nullptr)};
  if (!dataset) messages.require(false, "read", path);
  if (GDALGetRasterCount(dataset.get()) > 0) {
    refuse_short_envi(dataset.get(), path);
  } else if (kinds == GDAL_OF_RASTER) {
    refuse_container(dataset.get(), path);
  }
  return dataset;
}

std::vector<std::string> files_of(GDALDatasetH dataset) {
  const CPLStringList files{GDALGetFileList(dataset)};
  return {files.List(), files.List() + files.size()};
}

Crs make_crs(const std::string& definition) {
  if (definition.empty()) return nullptr;
  Crs crs{OSRNewSpatialReference(nullptr)};
  const GdalMessages messages;
  messages.require(OSRSetFromUserInput(crs.get(), definition.c_str()) == OGRERR_NONE, "use the CRS",
                   definition);
  OSRSetAxisMappingStrategy(crs.get(), OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

std::vector<char*> option_list(const std::vector<std::string>& strings) {
  std::vector<char*> list(strings.size() + 1);
  std::ranges::transform(strings, list.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return list;
}

Window Window::within(const Window& other) const {
  const int left = std::max(x, other.x), top = std::max(y, other.y);
  return {left, top, std::max(std::min(x + width, other.x + other.width) - left, 0),
          std::max(std::min(y + height, other.y + other.height) - top, 0)};
}

Grid::Grid(GDALDatasetH dataset)
    : width{GDALGetRasterXSize(dataset)},
      height{GDALGetRasterYSize(dataset)},
      placed{GDALGetGeoTransform(dataset, transform.data()) == CE_None} {
  char* text = nullptr;
  const std::array<const char*, 2> lossless{"FORMAT=WKT2_2018"};
  if (OGRSpatialReferenceH own = GDALGetSpatialRef(dataset)) OSRExportToWktEx(own, &text, lossless.data());
  crs = text ? text : "";
  CPLFree(text);
}

double Grid::pixel_area() const {
  return std::abs(transform[1] * transform[5] - transform[2] * transform[4]);
}

bool Grid::matches(const Grid& other) const {
  if (width != other.width || height != other.height) return false;
  for (const std::size_t axis : {0U, 3U}) {
    const auto apart = [&](std::size_t term) {
      return std::abs(transform[axis + term] - other.transform[axis + term]);
    };
    if (apart(0) + apart(1) * width + apart(2) * height > 0.01 * std::sqrt(pixel_area())) return false;
  }
  return crs.empty() || other.crs.empty() || crs == other.crs ||
         OSRIsSame(make_crs(crs).get(), make_crs(other.crs).get());
}

std::string Grid::describe() const {
  const char* name = nullptr;
  const Crs system = make_crs(crs);
  if (system) name = OSRGetName(system.get());
  return fmt::format("{}x{} pixels of {:g} from ({}, {}){}{}", width, height, std::sqrt(pixel_area()),
                     transform[0], transform[3], name ? " in " : "", name ? name : "");
}

Raster::Raster(std::string path, const std::optional<Warp>& warp)
    : path_{std::move(path)}, file_{open_dataset(path_)} {
  if (warp) warped_ = warp_to(file_.get(), path_, *warp);
}

void Raster::read(const std::vector<int>& bands, const Window& window, GDALDataType type,
                  void* values) const {
  const GdalMessages messages;
  const auto [x, y, width, height] = window;
  const CPLErr result =
      GDALDatasetRasterIO(handle(), GF_Read, x, y, width, height, values, width, height, type,
                          static_cast<int>(bands.size()), const_cast<int*>(bands.data()), 0, 0, 0);
  messages.require(result == CE_None, "read", path_);
}

void Raster::add_own_mask(const Window& window, std::uint8_t* masked) const {
  if (warped_ || !has_own_mask(handle())) return;
  const GdalMessages messages;
  const auto [x, y, width, height] = window;
  GDALRasterBandH mask = GDALGetMaskBand(GDALGetRasterBand(handle(), 1));
  std::vector<std::uint8_t> shown(window.pixels());
  const CPLErr result =
      GDALRasterIO(mask, GF_Read, x, y, width, height, shown.data(), width, height, GDT_Byte, 0, 0);
  messages.require(result == CE_None, "read the mask of", path_);
  for (std::size_t i = 0; i < shown.size(); ++i) masked[i] |= shown[i] == 0;
  GDALFlushRasterCache(mask);
}

void Raster::forget() const {
  const auto flush = [](GDALDatasetH dataset) {
    for (int band = 1; band <= GDALGetRasterCount(dataset); ++band)
      GDALFlushRasterCache(GDALGetRasterBand(dataset, band));
  };
  flush(file_.get());
  if (warped_) flush(warped_.get());
}

bool has_own_mask(GDALDatasetH dataset) {
  return GDALGetMaskFlags(GDALGetRasterBand(dataset, 1)) & GMF_PER_DATASET;
}

double nodata_of(GDALRasterBandH band, std::optional<double> given) {
  int declared = 0;
  const double value = given.value_or(GDALGetRasterNoDataValue(band, &declared));
  if (!declared && !given) return NAN;
  if (GDALGetRasterDataType(band) != GDT_Float32) return value;
  // The lowest float is often written with too few digits.
  constexpr double largest = std::numeric_limits<float>::max();
  return std::abs(std::abs(value) / largest - 1) < 1e-5 ? std::copysign(largest, value)
                                                        : static_cast<float>(value);
}

bool has_signed_bytes(GDALRasterBandH band) {
  if (GDALGetRasterDataType(band) != GDT_Byte) return false;
  const char* kind = GDALGetMetadataItem(band, "PIXELTYPE", "IMAGE_STRUCTURE");
  return kind && std::string_view{kind} == "SIGNEDBYTE";
}

}  // namespace kernwerk::classify
