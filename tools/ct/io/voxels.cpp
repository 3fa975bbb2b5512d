#include "voxels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace kernwerk::ct {
namespace {

template <class Stored>
void decode_as(const Encoding& encoding, const char* stored, std::size_t count, float* hounsfield) {
  const double slope = encoding.slope, intercept = encoding.intercept;
  const bool swapped = encoding.big_endian != (std::endian::native == std::endian::big);
  for (std::size_t n = 0; n < count; ++n, stored += sizeof(Stored)) {
    Stored number;
    if (swapped) {
      std::reverse_copy(stored, stored + sizeof number, reinterpret_cast<char*>(&number));
    } else {
      std::memcpy(&number, stored, sizeof number);
    }
    const auto value = static_cast<float>(static_cast<double>(number) * slope + intercept);
    hounsfield[n] = std::isfinite(value) ? value : air;
  }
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

void decode(const Encoding& encoding, const void* stored, std::size_t count, float* hounsfield) {
  if (!std::isfinite(encoding.slope + encoding.intercept) || encoding.slope == 0)
    refuse("its rescaling is damaged");
  decoder(encoding)(encoding, static_cast<const char*>(stored), count, hounsfield);
}

Volume read_voxels(Stream& stream, const Grid& grid, const Encoding& encoding) {
  grid.check();
  const std::size_t count = grid.voxel_count(), block = 1 << 15;
  if (count > stream.room() / encoding.bytes) refuse("it is cut short");
  Volume volume{grid};
  volume.voxels.reserve(count);
  std::vector<char> stored(block * encoding.bytes);
  for (std::size_t done = 0; done < count; done += block) {
    const std::size_t part = std::min(block, count - done);
    stream.read(stored.data(), part * encoding.bytes);
    volume.voxels.resize(done + part);
    decode(encoding, stored.data(), part, &volume.voxels[done]);
  }
  stream.finish();
  return volume;
}

void rescale(Grid& grid, const Vector& factors) {
  for (std::size_t c = 0; c < 3; ++c) {
    grid.origin[c] *= factors[c];
    for (Vector& step : grid.steps) step[c] *= factors[c];
  }
}

}  // namespace kernwerk::ct
