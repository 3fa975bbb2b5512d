#pragma once

// Small DICOM files, written without GDCM.

#include <map>

#include "scenes.hpp"

namespace kernwerk::ct {

/// From each tag to its value representation, followed by its value.
using Elements = std::map<std::uint32_t, std::string>;

inline std::string decimals(const std::vector<double>& numbers) {
  std::string text = "DS";
  for (const double number : numbers) text += std::to_string(number) + '\\';
  text.pop_back();
  return text;
}

inline std::string unsigned_short(std::size_t value) {
  return "US" + bytes_of(std::vector{static_cast<std::uint16_t>(value)});
}

/// The volume's first slice, as signed pixels without rescaling.
inline Elements slice_of(const Volume& volume) {
  const Grid& grid = volume.grid;
  const Vector across = unit(grid.steps[0]), down = unit(grid.steps[1]);
  std::vector<std::int16_t> pixels(grid.size[0] * grid.size[1]);
  for (std::size_t n = 0; n < pixels.size(); ++n)
    pixels[n] = static_cast<std::int16_t>(std::lround(volume.voxels[n]));
  return {{0x00080008, "CSORIGINAL\\PRIMARY\\AXIAL"},
          {0x00080016, "UI1.2.840.10008.5.1.4.1.1.2"},
          {0x00080060, "CSCT"},
          {0x00100010, "PNMUSTERMANN^ERIKA"},
          {0x0020000e, "UI1.2.3"},
          {0x00200011, "IS1"},
          {0x00200032, decimals({grid.origin.begin(), grid.origin.end()})},
          {0x00200037, decimals({across[0], across[1], across[2], down[0], down[1], down[2]})},
          {0x00280002, unsigned_short(1)},
          {0x00280004, "CSMONOCHROME2"},
          {0x00280010, unsigned_short(grid.size[1])},
          {0x00280011, unsigned_short(grid.size[0])},
          {0x00280030, decimals({length(grid.steps[1]), length(grid.steps[0])})},
          {0x00280100, unsigned_short(16)},
          {0x00280101, unsigned_short(16)},
          {0x00280102, unsigned_short(15)},
          {0x00280103, unsigned_short(1)},
          {0x7fe00010, "OW" + bytes_of(pixels)}};
}

/// In explicit little endian.
inline std::string encoded(const Elements& elements) {
  std::string bytes;
  for (const auto& [tag, element] : elements) {
    const std::string kind = element.substr(0, 2);
    std::string value = element.substr(2);
    if (value.size() % 2 == 1) value += kind == "UI" ? '\0' : ' ';
    const std::string size = bytes_of(std::vector{static_cast<std::uint32_t>(value.size())});
    bytes.append(bytes_of(std::vector{tag << 16 | tag >> 16})).append(kind);
    bytes.append(kind == "OW" || kind == "SQ" ? std::string(2, '\0') + size : size.substr(0, 2))
        .append(value);
  }
  return bytes;
}

inline std::string unsigned_long(std::size_t value) {
  return "UL" + bytes_of(std::vector{static_cast<std::uint32_t>(value)});
}

/// One item of a sequence.
inline std::string item_of(const Elements& elements) {
  const std::string body = encoded(elements);
  return bytes_of(std::vector{0xe000fffeU, static_cast<std::uint32_t>(body.size())}) + body;
}

inline std::string dicom_of(Elements elements) {
  elements[0x00020010] = "UI1.2.840.10008.1.2.1";
  elements[0x00020000] = unsigned_long(encoded({elements.begin(), elements.lower_bound(0x00030000)}).size());
  return std::string(128, '\0') + "DICM" + encoded(elements);
}

/// A DICOMDIR with the files of each series. All series' records come first, so only the links tell whose an
/// image is.
inline std::string directory_of(const std::vector<std::vector<std::string>>& series) {
  const auto record = [](const std::string& name, std::size_t next, std::size_t lower) {
    Elements elements{{0x00041400, unsigned_long(next)},
                      {0x00041420, unsigned_long(lower)},
                      {0x00041430, name.empty() ? "CSSERIES" : "CSIMAGE"}};
    if (!name.empty()) elements[0x00041500] = "CS" + name;
    return item_of(elements);
  };
  const auto file = [](std::size_t first, const std::string& records) {
    return dicom_of({{0x00020002, "UI1.2.840.10008.1.3.10"},
                     {0x00041200, unsigned_long(first)},
                     {0x00041220, "SQ" + records}});
  };
  const std::size_t first = file(0, "").size(), each = record("", 0, 0).size(),
                    first_image = first + series.size() * each;
  std::string heads, images;
  for (const auto& names : series) {
    heads +=
        record("", &names == &series.back() ? 0 : first + heads.size() + each, first_image + images.size());
    for (const std::string& name : names) {
      const std::size_t next = first_image + images.size() + record(name, 0, 0).size();
      images += record(name, &name == &names.back() ? 0 : next, 0);
    }
  }
  return file(first, heads + images);
}

}  // namespace kernwerk::ct
