#pragma once

// Arrays in random layouts, and their elements found on the host by plain index arithmetic.

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <kernwerk/array.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk::test {

/// The index of the element at a position in row-major order.
inline std::vector<std::size_t> index_at(std::size_t position, const Shape& shape) {
  std::vector<std::size_t> index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return index;
}

/// How many elements into its whole buffer each element lies, in row-major order.
inline std::vector<std::size_t> places_of(const Array& array) {
  if (array.empty()) return {};
  std::vector<std::size_t> places{span_of(array).offset / span_of(array).element.size + array.first()};
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    const std::size_t length = array.shape()[axis];
    const auto stride = static_cast<std::size_t>(array.strides()[axis]);
    std::vector<std::size_t> longer(places.size() * length);
    for (std::size_t i = 0; i < longer.size(); ++i) longer[i] = places[i / length] + i % length * stride;
    places = std::move(longer);
  }
  return places;
}

inline std::string layout_text(const Array& array) {
  std::string text = "length:stride";
  for (std::size_t axis = 0; axis < array.rank(); ++axis)
    text += " " + std::to_string(array.shape()[axis]) + ":" + std::to_string(array.strides()[axis]);
  return text;
}

}  // namespace kernwerk::test
