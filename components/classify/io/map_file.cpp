#include "io/map_file.hpp"

#include <cpl_conv.h>

#include <algorithm>
#include <cmath>

namespace kernwerk::classify {
namespace {

/// Text labels are numbered from 1 in alphabetical order.
bool look_numbered_for_text(const std::vector<Class>& classes) {
  for (std::size_t index = 0; index < classes.size(); ++index) {
    if (classes[index].code != static_cast<std::int32_t>(index) + 1) return false;
    if (index > 0 && lowered(classes[index - 1].name) >= lowered(classes[index].name)) return false;
  }
  return std::ranges::any_of(classes,
                             [](const Class& item) { return item.name != std::to_string(item.code); });
}

}  // namespace

MapFile::MapFile(std::string path)
    : path_{std::move(path)},
      dataset_{open_dataset(path_)},
      band_{GDALGetRasterBand(dataset_.get(), 1)},
      grid_{dataset_.get()} {
  constexpr int most_pixels = 1 << 20, least_pixels = 1 << 16;
  GDALGetBlockSize(band_, &block_width_, &block_height_);
  block_width_ = std::min({block_width_, grid_.width, most_pixels});
  block_height_ =
      std::clamp(block_height_, std::max(least_pixels / block_width_, 1), most_pixels / block_width_);
  if (const char* code = GDALGetMetadataItem(band_, "UNCLASSIFIED", nullptr)) unclassified_ = CPLAtof(code);
}

Class MapFile::class_of(double code, std::size_t codes_met) const {
  if (is_unclassified(code)) return {static_cast<std::int32_t>(code), "unclassified"};
  if (code != std::floor(code) || std::abs(code) > INT32_MAX || codes_met > max_classes)
    refuse("{} is no map of classes: it has fractions, or over {} different values", path_, max_classes);
  return {static_cast<std::int32_t>(code), class_name(band_, static_cast<std::int32_t>(code))};
}

Schema MapFile::schema(std::set<double> codes) const {
  std::vector<Class> declared;
  for (char** item = GDALGetMetadata(band_, nullptr); item && *item; ++item) {
    if (int code = 0; std::sscanf(*item, "CLASS_%11d=", &code) == 1) {
      codes.insert(code);
      declared.push_back(class_of(code, 0));
    }
  }
  if (unclassified_) codes.erase(*unclassified_);
  Schema schema;
  for (const double code : codes) schema.classes.push_back(class_of(code, codes.size()));
  // Not every map says what kind of labels it was made from.
  const char* kind = GDALGetMetadataItem(band_, "LABELS", nullptr);
  std::ranges::sort(declared, {}, &Class::code);
  schema.text_labels = kind ? std::string_view{kind} == "text" : look_numbered_for_text(declared);
  return schema;
}

void MapFile::read(const Window& window, std::vector<double>& codes) const {
  const GdalMessages messages;
  const auto read_band = [&](GDALRasterBandH band, void* values, GDALDataType type) {
    const auto [x, y, width, height] = window;
    messages.require(
        GDALRasterIO(band, GF_Read, x, y, width, height, values, width, height, type, 0, 0) == CE_None,
        "read", path_);
  };
  codes.resize(window.pixels());
  read_band(band_, codes.data(), GDT_Float64);
  std::vector<std::uint8_t> shown(codes.size(), 1);
  if (GDALGetMaskFlags(band_) & GMF_PER_DATASET) read_band(GDALGetMaskBand(band_), shown.data(), GDT_Byte);
  const double nodata = nodata_of(band_), signed_from = has_signed_bytes(band_) ? 128 : INFINITY;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] >= signed_from) codes[i] -= 256;
    if (codes[i] == nodata || !shown[i] || std::isinf(codes[i])) codes[i] = NAN;
  }
}

Gathered MapFile::gather(const std::vector<Position>& positions) const {
  std::map<std::array<int, 2>, std::vector<std::size_t>> in_block;
  for (std::size_t i = 0; i < positions.size(); ++i)
    in_block[{positions[i].y / block_height_, positions[i].x / block_width_}].push_back(i);
  Gathered result{std::vector<double>(positions.size())};
  std::vector<double> codes;
  for (const auto& [block, members] : in_block) {
    const Window window =
        Window{block[1] * block_width_, block[0] * block_height_, block_width_, block_height_}.within(
            grid_.all());
    read(window, codes);
    for (const std::size_t i : members)
      result.values[i] = codes[window.index(positions[i].x, positions[i].y)];
  }
  for (const double code : result.values) result.found.push_back(!std::isnan(code));
  std::erase_if(result.values, [](double code) { return std::isnan(code); });
  return result;
}

void MapFile::for_each_run(const std::function<void(double, int, int, int)>& visit) const {
  std::vector<double> codes;
  for (int y = 0; y < grid_.height; y += block_height_) {
    for (int x = 0; x < grid_.width; x += block_width_) {
      const Window window = Window{x, y, block_width_, block_height_}.within(grid_.all());
      read(window, codes);
      for (int row = y; row < y + window.height; ++row) {
        const double* line = &codes[window.index(x, row)];
        for (int first = 0, end = 1; first < window.width; first = end++) {
          while (end < window.width && line[end] == line[first]) ++end;
          if (!std::isnan(line[first])) visit(line[first], row, x + first, x + end);
        }
      }
    }
  }
}

std::vector<Stratum> MapFile::strata(const PixelAreas& areas) const {
  std::map<double, Stratum> by_code;
  std::size_t classes = 0;
  for_each_run([&](double code, int row, int first, int end) {
    const auto [found, is_new] = by_code.try_emplace(code);
    Stratum& stratum = found->second;
    if (is_new) stratum.item = class_of(code, classes += !is_unclassified(code));
    stratum.pixels += static_cast<std::uint64_t>(end - first);
    if (!areas.uniform()) stratum.hectares += areas.sum(row, first, end);
  });
  if (by_code.empty()) refuse("every pixel of {} is nodata", path_);
  std::vector<Stratum> result;
  for (auto& [code, stratum] : by_code) {
    if (areas.uniform()) stratum.hectares = static_cast<double>(stratum.pixels) * areas.largest();
    result.push_back(stratum);
  }
  return result;
}

}  // namespace kernwerk::classify
