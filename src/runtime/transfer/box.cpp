#include "runtime/transfer/box.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

namespace kernwerk::detail {
namespace {

using backend::Copy;
using backend::Endpoint;
using backend::Triple;

Endpoint part_of(Endpoint side, const Triple& start, const Triple& extent) {
  if (side.image) {
    for (std::size_t d = 0; d < 3; ++d) side.origin[d] += start[d];
    return side;
  }
  const std::size_t distance = start[0] + start[1] * side.row_pitch + start[2] * side.slice_pitch;
  if (side.host) {
    side.host += distance;
  } else {
    side.offset += distance;
  }
  // A pitch that is never stepped over should not trouble the driver.
  if (extent[1] == 1 && extent[2] == 1) side.row_pitch = extent[0];
  if (extent[2] == 1) side.slice_pitch = side.row_pitch * extent[1];
  return side;
}

}  // namespace

Endpoint packed(Endpoint side, const Triple& extent) {
  side.row_pitch = extent[0];
  side.slice_pitch = extent[0] * extent[1];
  return side;
}

std::size_t span_of(const Endpoint& side, const Triple& extent) {
  return extent[0] + (extent[1] - 1) * side.row_pitch + (extent[2] - 1) * side.slice_pitch;
}

bool is_packed(const Endpoint& side, const Triple& extent) {
  return span_of(side, extent) == extent[0] * extent[1] * extent[2];
}

Copy simplified(Copy copy) {
  auto& [from, to, extent] = copy;
  if (from.image || to.image) return copy;
  for (int round = 0; round < 2; ++round) {
    if (extent[1] > 1 && (from.row_pitch != extent[0] || to.row_pitch != extent[0])) break;
    extent = {extent[0] * extent[1], extent[2], 1};
    for (Endpoint* side : {&from, &to}) {
      side->row_pitch = side->slice_pitch;
      side->slice_pitch *= extent[1];
    }
  }
  return copy;
}

std::vector<Copy> pieces_of(const Copy& copy, std::size_t max_bytes) {
  const auto& [from, to, extent] = copy;
  // Drivers disagree on whether the layers of a 1-D array are rows or slices.
  const auto rows_fit = [](const Endpoint& side) {
    return side.image ? side.image->shape.kind != lang::ImageKind::d1_array : side.row_pitch <= INT_MAX;
  };
  const auto slices_fit = [](const Endpoint& side) {
    return side.image || side.slice_pitch % side.row_pitch == 0;
  };
  Triple step{std::min(extent[0], max_bytes), 1, 1};
  if (step[0] == extent[0] && rows_fit(from) && rows_fit(to)) {
    step[1] = std::min(extent[1], max_bytes / extent[0]);
    if (step[1] == extent[1] && slices_fit(from) && slices_fit(to)) {
      step[2] = std::min(extent[2], max_bytes / (extent[0] * extent[1]));
    }
  }
  std::vector<Copy> pieces;
  for (std::size_t z = 0; z < extent[2]; z += step[2]) {
    for (std::size_t y = 0; y < extent[1]; y += step[1]) {
      for (std::size_t x = 0; x < extent[0]; x += step[0]) {
        const Triple size{std::min(step[0], extent[0] - x), std::min(step[1], extent[1] - y),
                          std::min(step[2], extent[2] - z)};
        pieces.push_back({part_of(from, {x, y, z}, size), part_of(to, {x, y, z}, size), size});
      }
    }
  }
  return pieces;
}

void copy_on_host(const Copy& copy) {
  const auto [from, to, extent] = simplified(copy);
  for (std::size_t z = 0; z < extent[2]; ++z) {
    for (std::size_t y = 0; y < extent[1]; ++y) {
      std::memcpy(to.host + y * to.row_pitch + z * to.slice_pitch,
                  from.host + y * from.row_pitch + z * from.slice_pitch, extent[0]);
    }
  }
}

}  // namespace kernwerk::detail
