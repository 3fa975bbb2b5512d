#pragma once

// Arrays in random layouts, and their elements found on the host by plain index arithmetic.

#include <gtest/gtest.h>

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

/// An array in a buffer of its own, and what the host expects every byte of that buffer to be.
template <class T>
class Mirrored {
 public:
  /// A third are row-major. The others have their axes in any order, and half of those also gaps and
  /// reversals.
  Mirrored(const Queue& queue, const Shape& shape, const std::vector<T>& values, std::mt19937& engine,
           DType dtype = dtype_of<T>)
      : queue_{queue} {
    const auto kind = engine() % 3;
    std::vector<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (kind > 0) std::shuffle(order.begin(), order.end(), engine);
    Strides strides{shape};
    std::size_t first = 4, size = 1;
    for (std::size_t place = shape.size(); place-- > 0;) {
      const std::size_t axis = order[place], length = std::max<std::size_t>(shape[axis], 1);
      const std::size_t stride = kind == 2 ? size * (1 + engine() % 4 / 3) + engine() % 2 : size;
      const bool reversed = kind == 2 && engine() % 3 == 0;
      strides[axis] = static_cast<std::ptrdiff_t>(reversed ? 0 - stride : stride);
      if (reversed) first += (length - 1) * stride;
      size = length * stride;
    }
    expected_.resize(size + 8);
    std::memset(static_cast<void*>(expected_.data()), 1, expected_.size() * sizeof(T));
    memory_ = Buffer<T>{queue.context(), expected_.size(), uninitialized};
    array = Array{memory_, dtype, shape, strides, first};
    expect(values);
    queue.write(memory_, expected_);
  }

  /// Whether the array has these values, in row-major order, and the bytes around it are as they were.
  testing::AssertionResult holds(const std::vector<T>& values) {
    expect(values);
    const std::vector<T> found = queue_.read(memory_);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const void *got = &found[i], *wanted = &expected_[i];  // Bits are compared, so that NaNs match.
      if (std::memcmp(got, wanted, sizeof(T)) == 0) continue;
      return testing::AssertionFailure()
             << "place " << i << " of " << layout_text(array) << " is " << testing::PrintToString(found[i])
             << ", not " << testing::PrintToString(expected_[i]);
    }
    return testing::AssertionSuccess();
  }

  Array array;

 private:
  void expect(const std::vector<T>& values) {
    const std::vector<std::size_t> places = places_of(array);
    for (std::size_t i = 0; i < places.size(); ++i) expected_[places[i]] = values.at(i);
  }

  Queue queue_;
  Buffer<T> memory_;
  std::vector<T> expected_;
};

}  // namespace kernwerk::test
