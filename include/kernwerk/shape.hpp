#pragma once

/// @file
/// The shape and the strides of an `Array`.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <ranges>
#include <string>
#include <utility>

#include <kernwerk/scalar.hpp>

namespace kernwerk {

/// The most axes that an `Array` can have.
inline constexpr std::size_t max_rank = 8;

/// One number for each axis of an array, the slowest axis first. Each is given as a `Given`.
template <class T, class Given = T>
class PerAxis {
 public:
  using value_type = T;
  using const_iterator = const T*;

  PerAxis() = default;
  PerAxis(std::initializer_list<Given> numbers) {
    for (const Given number : numbers) push_back(number);
  }
  /// Copies a range of integers, such as a `std::vector`. Throws if one does not fit.
  template <std::ranges::input_range R>
  requires std::integral<std::ranges::range_value_t<R>>
  explicit PerAxis(const R& numbers) {
    for (const auto number : numbers) {
      if (!std::in_range<T>(number)) {
        throw Error{ErrorKind::invalid_argument,
                    std::to_string(number) + " is out of range for a length, a stride or an axis"};
      }
      push_back(static_cast<T>(number));
    }
  }

  /// The number of axes.
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t axis) { return numbers_[axis]; }
  const T& operator[](std::size_t axis) const { return numbers_[axis]; }
  const T* begin() const { return numbers_.data(); }
  const T* end() const { return numbers_.data() + size_; }

  /// Adds a last axis. Throws if there are `max_rank` already.
  void push_back(Given number) {
    if (size_ == max_rank) {
      throw Error{ErrorKind::invalid_argument, "an array has " + std::to_string(max_rank) + " axes at most"};
    }
    numbers_[size_++] = number;
  }

  friend bool operator==(const PerAxis& a, const PerAxis& b) { return std::ranges::equal(a, b); }

 private:
  std::array<T, max_rank> numbers_{};
  std::size_t size_ = 0;
};

/// The length of each axis: `{rows, columns}`. With no axes, `{}`, an array has one element.
using Shape = PerAxis<std::size_t, Size>;

/// For each axis, the distance in elements from one index to the next. It may be zero or negative.
using Strides = PerAxis<std::ptrdiff_t>;

/// A list of axes. A negative one counts from the end, so -1 is the last.
using Axes = PerAxis<int>;

}  // namespace kernwerk
