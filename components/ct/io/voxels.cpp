#include "voxels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "../compute/vectors.hpp"

namespace kernwerk::ct {
namespace {

/// Whether all values were finite.
template <class Stored>
bool decode_as(const Encoding& encoding, const char* stored, std::size_t count, float* hounsfield) {
  const double slope = encoding.slope, intercept = encoding.intercept;
  const bool swapped = encoding.big_endian != (std::endian::native == std::endian::big);
  bool all_finite = true;
  for (std::size_t n = 0; n < count; ++n, stored += sizeof(Stored)) {
    Stored number;
    if (swapped) {
      std::reverse_copy(stored, stored + sizeof number, reinterpret_cast<char*>(&number));
    } else {
      std::memcpy(&number, stored, sizeof number);
    }
    const auto value = static_cast<float>(static_cast<double>(number) * slope + intercept);
    hounsfield[n] = value;
    if (!std::isfinite(value)) [[unlikely]] {
      hounsfield[n] = air;
      all_finite = false;
    }
  }
  return all_finite;
}

auto decoder(const Encoding& encoding) {
  const bool has_sign = encoding.kind == Encoding::signed_integer;
  if (encoding.kind == Encoding::real) return encoding.bytes == 4 ? decode_as<float> : decode_as<double>;
  if (encoding.bytes == 1) return has_sign ? decode_as<std::int8_t> : decode_as<std::uint8_t>;
  if (encoding.bytes == 2) return has_sign ? decode_as<std::int16_t> : decode_as<std::uint16_t>;
  if (encoding.bytes == 4) return has_sign ? decode_as<std::int32_t> : decode_as<std::uint32_t>;
  return has_sign ? decode_as<std::int64_t> : decode_as<std::uint64_t>;
}

}  // namespace

void decode(Encoding encoding, const ReadOptions& options, const void* stored, std::size_t count,
            Reading& reading) {
  if (!std::isfinite(encoding.slope + encoding.intercept) || encoding.slope == 0)
    refuse("its rescaling is damaged");
  reading.eight_bits = encoding.bytes == 1 && encoding.slope == 1 && encoding.intercept == 0;
  if (const auto& rescale = options.rescale) {
    encoding.slope *= rescale->slope;
    encoding.intercept = encoding.intercept * rescale->slope + rescale->intercept;
  }
  std::vector<float>& voxels = reading.volume.voxels;
  const std::size_t done = voxels.size();
  voxels.resize(done + count);
  reading.air_was_added |=
      !decoder(encoding)(encoding, static_cast<const char*>(stored), count, &voxels[done]);
}

Reading read_voxels(Stream& stream, const Grid& grid, const Encoding& encoding, const ReadOptions& options) {
  grid.check();
  const std::size_t count = grid.voxel_count(), block = 1 << 15;
  if (count > stream.room() / encoding.bytes) refuse("it is cut short");
  Reading reading{{grid}};
  reading.volume.voxels.reserve(count);
  std::vector<char> stored(block * encoding.bytes);
  for (std::size_t done = 0; done < count; done += block) {
    const std::size_t part = std::min(block, count - done);
    stream.read(stored.data(), part * encoding.bytes);
    decode(encoding, options, stored.data(), part, reading);
  }
  stream.finish();
  return reading;
}

bool contradicts(const Grid& grid, const Vector& spacing) {
  constexpr double tolerance = 0.01;  // Headers are often written with few digits.
  const Rows normals = dual(grid.steps);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] == 1 || !(spacing[axis] > 0)) continue;
    // On a sheared grid, some writers measure along the step and others straight across the slices.
    const double along = length(grid.steps[axis]), across = 1 / length(normals[axis]);
    if (spacing[axis] > along * (1 + tolerance) || spacing[axis] < across * (1 - tolerance)) return true;
  }
  return false;
}

void set_spacing(Grid& grid, const Vector& spacing) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (spacing[axis] > 0) grid.steps[axis] = spacing[axis] * unit(grid.steps[axis]);
  }
}

std::string voxel_size_text(const Vector& spacing) {
  return fmt::format("{:.4g} mm", fmt::join(spacing, " x "));
}

std::string voxel_size_text(const Grid& grid) {
  return voxel_size_text(Vector{length(grid.steps[0]), length(grid.steps[1]), length(grid.steps[2])});
}

double millimetres_per(const std::string& unit) {
  if (unit.empty() || unit == "mm" || unit.starts_with("millimet")) return 1;
  if (unit == "cm") return 10;
  if (unit == "m") return 1000;
  if (unit == "um" || unit == "µm" || unit.starts_with("micro")) return 1e-3;
  refuse("its unit of length, '" + unit + "', is not mm, cm, m or um");
}

void rescale(Grid& grid, const Vector& factors) {
  for (std::size_t c = 0; c < 3; ++c) {
    grid.origin[c] *= factors[c];
    for (Vector& step : grid.steps) step[c] *= factors[c];
  }
}

}  // namespace kernwerk::ct
