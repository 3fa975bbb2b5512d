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
inline std::string dicom_of(Elements elements) {
  elements[0x00020000] = "UL" + bytes_of(std::vector{28});
  elements[0x00020010] = "UI1.2.840.10008.1.2.1";
  std::string file = std::string(128, '\0') + "DICM";
  for (const auto& [tag, element] : elements) {
    const std::string kind = element.substr(0, 2);
    std::string value = element.substr(2);
    if (value.size() % 2 == 1) value += kind == "UI" ? '\0' : ' ';
    const std::string size = bytes_of(std::vector{static_cast<std::uint32_t>(value.size())});
    file.append(bytes_of(std::vector{tag << 16 | tag >> 16})).append(kind);
    file.append(kind == "OW" ? std::string(2, '\0') + size : size.substr(0, 2)).append(value);
  }
  return file;
}

}  // namespace kernwerk::ct
