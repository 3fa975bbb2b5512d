#pragma once

// What checks.clh puts into a CheckReport's details: object, size, offset, bytes, and the work-item's id.

#include <cstdint>

namespace kernwerk::lang {

/// Set in the object's number if its bounds were those of the work-item's slices, not of the whole array.
inline constexpr std::uint64_t sliced_object = 1ULL << 63;

/// An object whose element size is 0 has indices, not addresses. Its report has the axis in place of bytes.
enum class Axis { x, y, z, layer, component };

}  // namespace kernwerk::lang
