#pragma once

// One DICOM file, through GDCM, which aborts on much that is damaged: call these only in isolation.

#include <array>
#include <cstdint>

#include "../readers.hpp"
#include "isolate.hpp"

namespace kernwerk::ct {

inline constexpr double same_place = 1e-3;  // Millimetres.

using ShortText = std::array<char, 48>;  ///< It ends with a zero.

/// What may differ between volumes that share a series. Acquisitions come last, since one phase or energy may
/// take many of them.
inline constexpr std::array trait_names{
    "cardiac phase", "respiratory phase", "temporal position", "echo time",       "echo", "kVp", "keV",
    "kernel",        "image type",        "acquisition",       "acquisition time"};

/// What is needed of one frame. It is plain data, so that it can pass between processes.
struct Slice {
  std::size_t series_hash = 0;    ///< Of what tells series apart, be their UIDs empty.
  std::size_t series_number = 0;  ///< 0 if it has none.
  std::size_t file = 0, frame = 0;
  std::size_t columns = 0, rows = 0;
  bool placed = false;  ///< It is grey, and has a position, an orientation and a spacing.
  bool scout = false;
  bool padded = false;  ///< It names a value that stands for "outside the scan".
  Vector position{};
  Vector across{}, down{};  ///< From pixel to pixel, in millimetres.
  double thickness = 1;
  ShortText other_quantity{};  ///< As in Reading.
  std::array<ShortText, trait_names.size()> traits{};
};

/// Sends a Slice for each frame; none if the file is not an image.
void send_slices(const std::filesystem::path& file, const Send& send);

/// Sends each frame as floats in HU.
void send_pixels(const std::filesystem::path& file, const Rescale& rescale, const Send& send);

}  // namespace kernwerk::ct
