#pragma once

// One DICOM file, through GDCM, which aborts on much that is damaged: call these only in isolation.

#include <array>
#include <cstdint>

#include "../readers.hpp"
#include "isolate.hpp"

namespace kernwerk::ct {

/// What is needed of one frame. It is plain data, so that it can pass between processes.
struct Slice {
  std::size_t series_hash = 0;  ///< Of what tells series apart, be their UIDs empty.
  double series_number = 0;
  std::size_t file = 0, frame = 0;
  std::size_t columns = 0, rows = 0;
  bool placed = false;  ///< It is grey, and has a position, an orientation and a spacing.
  bool scout = false;
  bool ct = false;
  Vector position{};
  Vector across{}, down{};  ///< From pixel to pixel, in millimetres.
  double thickness = 1;
};

/// Sends a Slice for each frame; none if the file is not an image.
void send_slices(const std::filesystem::path& file, const Send& send);

/// Sends each frame as floats in HU.
void send_pixels(const std::filesystem::path& file, const Send& send);

}  // namespace kernwerk::ct
