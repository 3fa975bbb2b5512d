#pragma once

#include <array>
#include <cstdint>

#include "backend/backend.hpp"

namespace kernwerk::backend::cuda {

/// Describes an array to Hopper's copy engine. A kernel takes it by value, as a `__grid_constant__`.
struct alignas(64) TensorMap {
  std::array<std::uint64_t, 16> opaque;
};

/// Of a 3-D array of 16-bit elements, which is read in squares of 64 x 64 with the 128-byte swizzle, and as
/// zeros past its edges. `offset` and the steps from row to row and from slice to slice are multiples of 16
/// bytes.
TensorMap map_squares(const Memory& memory, std::size_t offset, const std::array<std::uint64_t, 3>& extent,
                      const std::array<std::uint64_t, 2>& step_bytes);

}  // namespace kernwerk::backend::cuda
