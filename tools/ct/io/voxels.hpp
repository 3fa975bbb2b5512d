#pragma once

#include "readers.hpp"
#include "stream.hpp"

namespace kernwerk::ct {

/// How numbers are stored, and how they become HU.
struct Encoding {
  enum Kind { signed_integer, unsigned_integer, real };

  Kind kind = signed_integer;
  std::size_t bytes = 2;
  bool big_endian = false;
  double slope = 1, intercept = 0;
};

/// What is not finite becomes air.
void decode(const Encoding& encoding, const void* stored, std::size_t count, float* hounsfield);

/// Reads the rest of the stream, holding little more than the result.
Volume read_voxels(Stream& stream, const Grid& grid, const Encoding& encoding);

/// From a position or a direction in the file's axes and units to LPS millimetres.
void rescale(Grid& grid, const Vector& factors);

}  // namespace kernwerk::ct
