#include "classify/scenes.hpp"

#include <fmt/format.h>
#include <gdal_utils.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "io/gdal.hpp"

namespace kernwerk::test {
namespace {

using classify::Dataset;
using classify::open_dataset;
using classify::option_list;

constexpr double west = 500'000, north = 1'900'000, pixel_size = 30;

std::string made(GDALDatasetH dataset, const std::string& path) {
  if (!Dataset{dataset}) throw std::runtime_error{"cannot make " + path};
  return path;
}

std::string translate_open(GDALDatasetH from, const std::string& to, const Words& options) {
  GDALTranslateOptions* parsed = GDALTranslateOptionsNew(option_list(options).data(), nullptr);
  GDALDatasetH result = GDALTranslate(to.c_str(), from, parsed, nullptr);
  GDALTranslateOptionsFree(parsed);
  return made(result, to);
}

}  // namespace

Stripes::Stripes(int width, int height)
    : width{width}, height{height}, values(classify::Window{0, 0, width, bands * height}.pixels()) {
  float* value = values.data();
  std::uint32_t noise = 1;
  for (int band = 0; band < bands; ++band) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        noise = noise * 1664525 + 1013904223;
        *value++ = static_cast<float>(20 + 25 * ((4 * x / width + band) % 4) + static_cast<int>(noise >> 29));
      }
    }
  }
}

float& Stripes::at(int band, int x, int y) { return *(values.begin() + (band * height + y) * width + x); }

std::vector<int> Stripes::truth(const std::array<int, 4>& codes) const {
  std::vector<int> map(values.size() / bands);
  for (int pixel = 0; int& code : map) code = *(codes.begin() + stripe_at(pixel++ % width));
  return map;
}

std::string Stripes::save(const std::string& path, const Words& options) const {
  const classify::GdalMessages messages;
  const Dataset memory{
      GDALCreate(GDALGetDriverByName("MEM"), "", width, height, bands, GDT_Float32, nullptr)};
  std::array<double, 6> transform{west, pixel_size, 0, north, 0, -pixel_size};
  GDALSetGeoTransform(memory.get(), transform.data());
  GDALSetSpatialRef(memory.get(), classify::make_crs("EPSG:32615").get());
  const CPLErr result =
      GDALDatasetRasterIO(memory.get(), GF_Write, 0, 0, width, height, const_cast<float*>(values.data()),
                          width, height, GDT_Float32, bands, nullptr, 0, 0, 0);
  messages.require(result == CE_None, "fill", path);
  Words all{"-ot", "Int16"};
  all.insert(all.end(), options.begin(), options.end());
  return translate_open(memory.get(), path, all);
}

std::string box(const std::string& label, int x, int y, int width, int height) {
  return fmt::format(R"({{"type": "Feature", "properties": {{"class": {0}}}, "geometry": {{"type": "Polygon",
      "coordinates": [[[{1}, {2}], [{3}, {2}], [{3}, {4}], [{1}, {4}], [{1}, {2}]]]}}}})",
                     label, west + x * pixel_size, north - y * pixel_size, west + (x + width) * pixel_size,
                     north - (y + height) * pixel_size);
}

Words boxes_in_stripes(const std::array<std::string, 4>& labels) {
  Words features;
  for (int x = 2; const std::string& label : labels) {
    features.insert(features.end(), {box(label, x, 2, 8, 10), box(label, x, 22, 8, 10)});
    x += 12;
  }
  return features;
}

std::string geojson(const Words& features) {
  return fmt::format(R"({{"type": "FeatureCollection", "features": [{}],
      "crs": {{"type": "name", "properties": {{"name": "EPSG:32615"}}}}}})",
                     fmt::join(features, ", "));
}

std::string translate(const std::string& from, const std::string& to, const Words& options) {
  return translate_open(open_dataset(from).get(), to, options);
}

std::string stack(const Words& from, const std::string& to) {
  GDALBuildVRTOptions* parsed = GDALBuildVRTOptionsNew(option_list({"-separate"}).data(), nullptr);
  GDALDatasetH result = GDALBuildVRT(to.c_str(), static_cast<int>(from.size()), nullptr,
                                     option_list(from).data(), parsed, nullptr);
  GDALBuildVRTOptionsFree(parsed);
  return made(result, to);
}

std::string convert_shapes(const std::string& from, const std::string& to, const Words& options) {
  const Dataset source = open_dataset(from, GDAL_OF_VECTOR);
  GDALDatasetH handle = source.get();
  GDALVectorTranslateOptions* parsed = GDALVectorTranslateOptionsNew(option_list(options).data(), nullptr);
  GDALDatasetH result = GDALVectorTranslate(to.c_str(), nullptr, 1, &handle, parsed, nullptr);
  GDALVectorTranslateOptionsFree(parsed);
  return made(result, to);
}

std::vector<int> band_of(const std::string& path, int band) {
  const classify::Window all = classify::Grid{open_dataset(path).get()}.all();
  std::vector<int> values(all.pixels());
  classify::Raster{path, {}}.read({band}, all, GDT_Int32, values.data());
  return values;
}

std::string info(const std::string& path) {
  const classify::Owned<VSIFree> text{GDALInfo(open_dataset(path).get(), nullptr)};
  return static_cast<const char*>(text.get());
}

std::string bytes_in(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

Words names_in(const std::filesystem::path& folder) {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator{folder})
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace kernwerk::test
