#include "io/gdal.hpp"

#include <cpl_conv.h>
#include <cpl_string.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "io/warp.hpp"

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
  std::vector<std::string> parts = subdatasets_of(dataset);
  for (std::string& part : parts) part = fmt::format("'{}'", part);
  refuse("{} has no bands{}{}", path, parts.empty() ? "" : " of its own; give one or more of ",
         listed(parts));
}

/// GDAL fills what an ENVI file lacks with zeros.
void refuse_short_envi(GDALDatasetH dataset, const std::string& path) {
  if (driver_of(dataset) != "ENVI") return;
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

std::vector<std::string> subdatasets_of(GDALDatasetH dataset) {
  std::vector<std::string> names;
  char** items = GDALGetMetadata(dataset, "SUBDATASETS");
  while (const char* name =
             CSLFetchNameValue(items, fmt::format("SUBDATASET_{}_NAME", names.size() + 1).c_str())) {
    names.emplace_back(name);
  }
  return names;
}

std::string_view driver_of(GDALDatasetH dataset) {
  return GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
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

Raster::Raster(std::string path, const std::optional<Warp>& warp, int alpha)
    : path_{std::move(path)}, file_{open_dataset(path_)}, alpha_{alpha} {
  if (!warp) return;
  warped_ = warp_to(file_.get(), path_, {warp->grid, warp->method, warp->nodata}, alpha);
  if (!warp->zero_is_fill) return;
  around_fill_ = AroundFill{warp->grid, warp_to(file_.get(), path_, *warp, alpha),
                            warp_to(file_.get(), path_, {warp->grid, "near"}, alpha)};
}

void Raster::read(const std::vector<int>& bands, const Window& window, GDALDataType type,
                  void* values) const {
  const GdalMessages messages;
  const auto read_from = [&](GDALDatasetH dataset, void* to) {
    const CPLErr result = GDALDatasetRasterIO(
        dataset, GF_Read, window.x, window.y, window.width, window.height, to, window.width, window.height,
        type, static_cast<int>(bands.size()), const_cast<int*>(bands.data()), 0, 0, 0);
    messages.require(result == CE_None, "read", path_);
  };
  if (!around_fill_ || !may_reach_zeros(file_.get(), around_fill_->grid, window))
    return read_from(handle(), values);
  read_from(around_fill_->blended.get(), values);
  const auto restore_fill = [&]<class Real>(Real* first) {
    const std::span blended{first, bands.size() * window.pixels()};
    if (std::ranges::none_of(blended, [](Real value) { return std::isnan(value); })) return;
    std::vector<Real> nearest(blended.size());
    read_from(around_fill_->nearest.get(), nearest.data());
    for (std::size_t i = 0; i < blended.size(); ++i) {
      if (std::isnan(blended[i])) blended[i] = nearest[i];
    }
  };
  if (type == GDT_Float32) restore_fill(static_cast<float*>(values));
  if (type == GDT_Float64) restore_fill(static_cast<double*>(values));
}

void Raster::add_own_mask(const Window& window, std::uint8_t* masked) const {
  if (warped_) return;
  if (alpha_ > 0) {
    std::vector<float> opacity(window.pixels());
    read({alpha_}, window, GDT_Float32, opacity.data());
    for (std::size_t i = 0; i < opacity.size(); ++i) masked[i] |= !(opacity[i] > 0);
  }
  if (!has_own_mask(handle())) return;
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
  if (!around_fill_) return;
  flush(around_fill_->blended.get());
  flush(around_fill_->nearest.get());
}

bool has_own_mask(GDALDatasetH dataset) {
  return GDALGetMaskFlags(GDALGetRasterBand(dataset, 1)) == GMF_PER_DATASET;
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
