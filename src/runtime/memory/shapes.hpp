#pragma once

// Arithmetic on shapes and strides, for Array and the algorithms that take it.

#include <string>

#include <fmt/format.h>

#include <kernwerk/shape.hpp>

namespace kernwerk {

/// "(2, 3)"
template <class T, class Given>
std::string tuple_text(const PerAxis<T, Given>& numbers) {
  return fmt::format("({})", fmt::join(numbers, ", "));
}

/// Throws if the product of the lengths that are not 0 overflows.
std::size_t element_count(const Shape& shape);

Strides row_major_strides(const Shape& shape);

/// The axis as an index from the front. Throws if there is no such axis.
std::size_t axis_index(int axis, std::size_t rank);

/// Whether repeating along new leading axes and along axes of length 1 makes `to` of `from`.
bool broadcasts_to(const Shape& from, const Shape& to);

/// The shape that both broadcast to, by NumPy's rules. Throws if there is none.
Shape broadcast_shape(const Shape& a, const Shape& b);

}  // namespace kernwerk
