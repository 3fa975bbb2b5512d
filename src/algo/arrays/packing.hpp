#pragma once

// For kernels that take only contiguous memory: copies between it and arrays of any strides.

#include "runtime/memory/arrays.hpp"

namespace kernwerk::arrays {

/// Bit for bit, between arrays of one shape whose elements have 1, 2, 4, 8 or 16 bytes.
void copy_elements(const Queue& queue, const Array& from, const Array& to);

/// The array itself if it is contiguous, or else a temporary copy that is.
Array packed(const Queue& queue, const Array& array);

/// The axes from the longest stride to the shortest.
Axes memory_order(const Array& array);

}  // namespace kernwerk::arrays
