#include "io/products.hpp"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <numbers>

#include "io/bands.hpp"
#include "io/gdal.hpp"

namespace kernwerk::classify {
namespace {

/// Whether the text begins as the pattern does, in which # is any digit and ? any character.
bool begins_like(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char c, char wanted) {
    return wanted == '?' || (wanted == '#' ? c >= '0' && c <= '9' : c == wanted);
  });
}

bool file_exists(const std::string& path) {
  VSIStatBufL status;
  return VSIStatL(path.c_str(), &status) == 0;
}

double metadata_number(const char* text, const std::string& metadata) {
  char* end = nullptr;
  const double value = CPLStrtod(text, &end);
  if (end == text || !std::isfinite(value))
    fail(ErrorKind::io, "cannot read {}: it has '{}' in place of a number", metadata, text);
  return value;
}

/// `band` is what follows the product's name in lower case, such as "b4", "sr_b4" or "st_b10".
std::optional<Calibration> landsat_calibration(const std::string& metadata, const std::string& band) {
  const bool level2 = band.starts_with("sr_b") || band.starts_with("st_b");
  if (!level2 && !band.starts_with('b')) return {};
  const GdalMessages messages;
  GByte* bytes = nullptr;
  const bool read = VSIIngestFile(nullptr, metadata.c_str(), &bytes, nullptr, 1 << 20);
  const Owned<VSIFree> text{bytes};
  messages.require(read, "read", metadata);
  // The text ends at its first zero byte. Files from before the collections are padded with them.
  const CPLStringList lines{CSLTokenizeString2(static_cast<const char*>(text.get()), "\r\n", 0)};
  // A level 2 product repeats the keys of level 1, in groups of another name.
  std::map<std::string, std::string> items;
  std::string group;
  for (int line = 0; line < lines.size(); ++line) {
    const CPLStringList words{CSLTokenizeString2(lines[line], " \t=", CSLT_HONOURSTRINGS)};
    if (words.size() != 2) continue;
    const std::string key = lowered(words[0]);
    if (key == "group") group = lowered(words[1]);
    if (group.starts_with("level2") == level2) items.emplace(key, words[1]);
  }
  const std::string number = band.starts_with("st_") ? band : band.substr(band.find('b') + 1);
  for (const std::string_view quantity : {"reflectance", "temperature", "radiance"}) {
    const auto scale = items.find(fmt::format("{}_mult_band_{}", quantity, number)),
               offset = items.find(fmt::format("{}_add_band_{}", quantity, number)),
               sun = items.find("sun_elevation");
    if (scale == items.end() || offset == items.end()) continue;
    // Level 1 leaves it to the reader to allow for the height of the sun.
    const double degrees = !level2 && quantity == "reflectance" && sun != items.end()
                               ? metadata_number(sun->second.c_str(), metadata)
                               : 90;
    const double light = degrees > 0 ? std::sin(degrees * std::numbers::pi / 180) : 1;
    return Calibration{metadata_number(scale->second.c_str(), metadata) / light,
                       metadata_number(offset->second.c_str(), metadata) / light};
  }
  return {};
}

/// The MTL file lies beside the bands, and its name begins as theirs do.
std::optional<Calibration> landsat_file_calibration(const std::filesystem::path& file) {
  const std::string stem = file.stem();
  for (std::size_t cut = stem.find('_'); cut != std::string::npos; cut = stem.find('_', cut + 1)) {
    for (const char* ending : {"_MTL.txt", "_MTL.TXT"}) {
      const std::string metadata = file.parent_path() / (stem.substr(0, cut) + ending);
      if (file_exists(metadata)) return landsat_calibration(metadata, lowered(stem.substr(cut + 1)));
    }
  }
  return {};
}

/// The metadata lie above the folder GRANULE, or beside bands that were taken out of it.
std::optional<Calibration> sentinel2_file_calibration(const std::filesystem::path& file) {
  std::string stem = lowered(file.stem().string());
  if (stem.ends_with("_10m") || stem.ends_with("_20m") || stem.ends_with("_60m"))
    stem.resize(stem.size() - 4);
  const std::string band = stem.substr(stem.rfind('_') + 1);
  if (band.size() != 3 || !begins_like(band, "b#")) return {};
  std::vector folders{file.parent_path()};
  for (auto folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "GRANULE") folders.push_back(folder.parent_path());
  }
  for (const std::filesystem::path& folder : folders) {
    for (const char* name : {"MTD_MSIL2A.xml", "MTD_MSIL1C.xml"}) {
      if (file_exists(folder / name)) return sentinel2_calibration(folder / name, band);
    }
  }
  return {};
}

/// The instrument, as the second letter of a Landsat code and the satellite's number tell it.
std::string_view instrument_of(std::string_view sensor) {
  if (!begins_like(sensor, "L?0#")) return "MSI";
  return sensor[3] >= '8' ? "OLI" : sensor[1] == 'M' ? "MSS" : sensor[1] == 'E' ? "ETM+" : "TM";
}

}  // namespace

std::string sensor_of(const std::string& path) {
  const std::string name = lowered(std::filesystem::path{path}.filename().string());
  // LC08_L2SP_..., or before the collections LT52240631988227CUB02.
  const bool collection = begins_like(name, "l?0#_");
  if ((collection || begins_like(name, "l?##########")) &&
      std::string_view{"coetm"}.find(name[1]) != std::string::npos)
    return {'L', static_cast<char>(name[1] - 'a' + 'A'), '0', name[collection ? 3 : 2]};
  if (name.starts_with("hls.l30.")) return "LC08";
  const bool sentinel2 = begins_like(name, "s2?_") || begins_like(name, "t##???_########t") ||
                         name.starts_with("hls.s30.") || path.starts_with("SENTINEL2_L");
  return sentinel2 ? "S2" : "";
}

std::string describe_sensor(const std::string& sensor) {
  if (!begins_like(sensor, "L?0#")) return sensor == "S2" ? "Sentinel-2" : sensor;
  return fmt::format("Landsat {} {} ({})", sensor[3], instrument_of(sensor), sensor);
}

bool number_bands_alike(const std::string& sensor, const std::string& other) {
  const auto numbering = [](const std::string& code) {
    const std::string_view instrument = instrument_of(code);
    if (instrument == "MSS" && code[3] < '4') return std::string_view{"MSS from 4"};
    return instrument == "ETM+" ? std::string_view{"TM"} : instrument;
  };
  return sensor.empty() || other.empty() || numbering(sensor) == numbering(other);
}

std::optional<Calibration> calibration_of_file(const std::string& path) {
  // GDAL's own paths, into archives for one, do not bear tidying.
  const std::filesystem::path file = path.starts_with("/vsi")
                                         ? std::filesystem::path{path}
                                         : std::filesystem::absolute(path).lexically_normal();
  return sensor_of(path).starts_with('L') ? landsat_file_calibration(file) : sentinel2_file_calibration(file);
}

std::optional<Calibration> sentinel2_calibration(const std::string& metadata, const std::string& band) {
  constexpr std::array<std::string_view, 13> by_id{"b1", "b2",  "b3", "b4",  "b5",  "b6", "b7",
                                                   "b8", "b8a", "b9", "b10", "b11", "b12"};
  const auto id = std::ranges::find(by_id, key_of(band)) - by_id.begin();
  if (id == std::ssize(by_id)) return {};
  const GdalMessages messages;
  const CPLXMLTreeCloser xml{CPLParseXMLFile(metadata.c_str())};
  messages.require(xml != nullptr, "read", metadata);
  CPLStripXMLNamespace(xml.get(), nullptr, TRUE);
  const auto first_of = [&](std::initializer_list<const char*> names) -> const CPLXMLNode* {
    for (const char* name : names) {
      // The sign lets the search go on past the XML declaration, which is the root's sibling.
      if (const CPLXMLNode* node = CPLSearchXMLNode(xml.get(), fmt::format("={}", name).c_str())) return node;
    }
    return nullptr;
  };
  const CPLXMLNode* steps =
      first_of({"BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE"});
  if (!steps) fail(ErrorKind::io, "cannot read {}: it has no quantification value", metadata);
  const double quantification = metadata_number(CPLGetXMLValue(steps, nullptr, ""), metadata);
  // Products of baselines before 04.00 have no offsets.
  double offset = 0;
  for (const CPLXMLNode* item = first_of({"BOA_ADD_OFFSET", "RADIO_ADD_OFFSET"}); item; item = item->psNext) {
    if (CPLGetXMLValue(item, "band_id", "") == std::to_string(id))
      offset = metadata_number(CPLGetXMLValue(item, nullptr, ""), metadata);
  }
  return Calibration{1 / quantification, offset / quantification};
}

}  // namespace kernwerk::classify
