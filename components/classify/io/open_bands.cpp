#include "io/open_bands.hpp"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace kernwerk::classify {
namespace {

std::string variable_name(const std::string& subdataset) {
  return subdataset.substr(subdataset.find_last_of(":/") + 1);
}

/// Empty unless the file is a netCDF file of several variables.
std::vector<std::string> netcdf_variables(const std::string& path) {
  const std::array<const char*, 2> drivers{"netCDF"};
  const GdalMessages quiet;
  const Dataset file{GDALOpenEx(path.c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, nullptr)};
  if (!file || GDALGetRasterCount(file.get()) > 0) return {};
  std::vector<std::string> variables = subdatasets_of(file.get());
  std::erase_if(variables, [](const std::string& variable) {
    const std::string name = lowered(variable_name(variable));
    return name == "lat" || name == "lon" || name == "latitude" || name == "longitude" ||
           name.ends_with("_bnds") || name.ends_with("_bounds");
  });
  return variables;
}

/// Programs tag the fourth band of a TIFF as alpha unasked, even if it is infrared. In true alpha, most
/// pixels that show are fully opaque. Some blocks from all over the band tell which it is.
bool holds_opacity(GDALRasterBandH band, const std::string& path) {
  const Window all{0, 0, GDALGetRasterBandXSize(band), GDALGetRasterBandYSize(band)};
  int width = 0, height = 0;
  GDALGetBlockSize(band, &width, &height);
  width = std::clamp(width, 128, 1 << 16);
  height = std::clamp(height, std::max((1 << 14) / width, 1), std::max((1 << 18) / width, 1));
  const std::size_t across = divide_up(static_cast<std::size_t>(all.width), static_cast<std::size_t>(width)),
                    down = divide_up(static_cast<std::size_t>(all.height), static_cast<std::size_t>(height));
  const GdalMessages messages;
  std::size_t shown = 0, opaque = 0, blocks_that_show = 0;
  float greatest = 0;
  for (const std::size_t block : spread_order(across * down)) {
    const Window part = Window{static_cast<int>(block % across) * width,
                               static_cast<int>(block / across) * height, width, height}
                            .within(all);
    std::vector<float> values(part.pixels());
    const CPLErr result = GDALRasterIO(band, GF_Read, part.x, part.y, part.width, part.height, values.data(),
                                       part.width, part.height, GDT_Float32, 0, 0);
    messages.require(result == CE_None, "read", path);
    const std::size_t before = shown;
    for (const float value : values) {
      if (!(value > 0)) continue;
      if (value > greatest) opaque = 0;
      greatest = std::max(greatest, value);
      opaque += value == greatest;
      ++shown;
    }
    if (shown > before && ++blocks_that_show == 8) break;
  }
  return 2 * opaque >= shown;
}

int alpha_of(GDALDatasetH dataset, const std::string& path) {
  for (int number = GDALGetRasterCount(dataset); number > 0 && GDALGetRasterCount(dataset) > 1; --number) {
    GDALRasterBandH band = GDALGetRasterBand(dataset, number);
    if (GDALGetRasterColorInterpretation(band) == GCI_AlphaBand && holds_opacity(band, path)) return number;
  }
  return 0;
}

/// Sets the band's origin. Returns the file whose numbers it holds unchanged, if there is one.
std::string trace_origin(OpenBand& band) {
  band.origin = {GDALGetDescription(band.handle()), band.path, band.number,
                 GDALGetRasterCount(band.dataset) == 1};
  // A band of a VRT that stacks files is named as its file would be. GDAL 3.6 throws if it is asked for the
  // sources of a Sentinel-2 product, which is a VRT inside.
  char** sources = driver_of(band.dataset) == "VRT" ? GDALGetMetadata(band.handle(), "vrt_sources") : nullptr;
  const char* source = CSLCount(sources) == 1 ? CSLFetchNameValue(sources, "source_0") : nullptr;
  const CPLXMLTreeCloser xml{source ? CPLParseXMLString(source) : nullptr};
  if (!xml) return band.origin.alone ? band.path : "";
  band.origin.file = CPLGetXMLValue(xml.get(), "SourceFilename", "");
  band.origin.alone = std::string_view{CPLGetXMLValue(xml.get(), "SourceBand", "1")} == "1";
  if (!band.origin.alone || CPLGetXMLNode(xml.get(), "ScaleRatio") ||
      CPLGetXMLNode(xml.get(), "ScaleOffset") || CPLGetXMLNode(xml.get(), "Exponent") ||
      CPLGetXMLNode(xml.get(), "LUT")) {
    return "";
  }
  const bool relative = CPLTestBool(CPLGetXMLValue(xml.get(), "SourceFilename.relativeToVRT", "0"));
  return relative ? (std::filesystem::path{band.path}.parent_path() / band.origin.file).string()
                  : band.origin.file;
}

std::optional<Calibration> product_calibration(const OpenBand& band, const std::string& file) {
  // Products hold whole numbers, so a file of floats has been converted already.
  if (GDALGetRasterScale(band.handle(), nullptr) != 1 || GDALGetRasterOffset(band.handle(), nullptr) != 0 ||
      !GDALDataTypeIsInteger(GDALGetRasterDataType(band.handle()))) {
    return {};
  }
  // GDAL's own view of a Sentinel-2 product names the band, and lists the metadata among its files.
  if (const char* name = GDALGetMetadataItem(band.handle(), "BANDNAME", nullptr)) {
    for (const std::string& listed : files_of(band.dataset)) {
      if (listed.ends_with("MTD_MSIL1C.xml") || listed.ends_with("MTD_MSIL2A.xml"))
        return sentinel2_calibration(listed, name);
    }
  }
  return file.empty() ? std::nullopt : calibration_of_file(file);
}

}  // namespace

double OpenBand::nodata() const {
  const double declared = nodata_of(handle());
  return std::isnan(declared) && calibration ? 0 : declared;
}

std::vector<OpenBand> OpenFiles::bands_of(const std::vector<std::string>& paths) {
  std::vector<OpenBand> bands;
  for (const std::string& path : paths) {
    if (std::ranges::count(paths, path) > 1) refuse("an image is given twice: {}", path);
    const std::vector<std::string> variables = netcdf_variables(path);
    for (const std::string& variable : variables) add_bands(variable, path, bands);
    if (variables.empty()) add_bands(path, "", bands);
  }
  return bands;
}

void OpenFiles::add_bands(const std::string& path, const std::string& variable_of,
                          std::vector<OpenBand>& bands) {
  GDALDatasetH dataset = datasets_.try_emplace(path, open_dataset(path)).first->second.get();
  const int count = GDALGetRasterCount(dataset), alpha = alpha_of(dataset, path);
  for (int number = 1; number <= count; ++number) {
    OpenBand band{path, dataset, number, alpha};
    const std::string file = trace_origin(band);
    if (variable_of.empty()) {
      band.calibration = product_calibration(band, file);
    } else {
      band.origin.file = variable_of;
      band.origin.description =
          count == 1 ? variable_name(path) : fmt::format("{}_{}", variable_name(path), number);
    }
    bands.push_back(std::move(band));
  }
}

std::vector<std::string> OpenFiles::files() const {
  std::vector<std::string> all;
  for (const auto& [path, dataset] : datasets_) {
    for (const std::string& file : files_of(dataset.get())) all.push_back(file);
  }
  return all;
}

std::vector<Band> describe_bands(const std::vector<OpenBand>& open) {
  std::vector<BandOrigin> origins(open.size());
  std::ranges::transform(open, origins.begin(), &OpenBand::origin);
  std::vector<Band> bands;
  for (const std::string& name : band_names(origins)) {
    const OpenBand& band = open[bands.size()];
    const Calibration units = band.calibration.value_or(
        Calibration{GDALGetRasterScale(band.handle(), nullptr), GDALGetRasterOffset(band.handle(), nullptr)});
    std::string sensor = sensor_of(band.origin.file);
    if (sensor.empty()) sensor = sensor_of(band.path);
    if (sensor.empty() && band.calibration) sensor = "S2";  // Whose bands may be called just B04.jp2.
    bands.push_back({.name = name,
                     .number = bands.size() + 1,
                     .scale = units.scale,
                     .offset = units.offset,
                     .sensor = sensor});
  }
  return bands;
}

}  // namespace kernwerk::classify
