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

/// Appends `count` voxels. What is not finite becomes air.
void decode(Encoding encoding, const ReadOptions& options, const void* stored, std::size_t count,
            Reading& reading);

/// Reads the rest of the stream, holding little more than the result.
Reading read_voxels(Stream& stream, const Grid& grid, const Encoding& encoding, const ReadOptions& options);

/// Whether the grid's voxels have another size than `spacing`. A side that is not positive is not stated.
bool contradicts(const Grid& grid, const Vector& spacing);

/// Keeps the grid's directions, and the sides that `spacing` does not state.
void set_spacing(Grid& grid, const Vector& spacing);

/// Such as "1 x 1 x 2.5 mm".
std::string voxel_size_text(const Vector& spacing);
std::string voxel_size_text(const Grid& grid);

/// An empty unit of length is taken as mm.
double millimetres_per(const std::string& unit);

/// From a position or a direction in the file's axes and units to LPS millimetres.
void rescale(Grid& grid, const Vector& factors);

}  // namespace kernwerk::ct
