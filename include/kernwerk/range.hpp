#pragma once

/// @file
/// The sizes of launches, images and boxes.

#include <array>
#include <cstddef>

#include <kernwerk/scalar.hpp>

namespace kernwerk {

/// Width, height and depth; the number given is the number of dimensions.
class Extent {
 public:
  constexpr Extent(Size width) : sizes_{width, 1, 1}, dimensions_{1} {}
  constexpr Extent(Size width, Size height) : sizes_{width, height, 1}, dimensions_{2} {}
  constexpr Extent(Size width, Size height, Size depth) : sizes_{width, height, depth}, dimensions_{3} {}

  constexpr std::size_t dimensions() const { return dimensions_; }
  constexpr std::size_t operator[](std::size_t dimension) const { return sizes_[dimension]; }
  friend constexpr bool operator==(const Extent&, const Extent&) = default;

 private:
  std::array<std::size_t, 3> sizes_;
  std::size_t dimensions_;
};

/// A position in an image or an array of up to three dimensions.
struct Origin {
  Size x = 0;
  Size y = 0;
  Size z = 0;
};

namespace detail {
struct Access;
struct RangeState {
  Extent size;
  Extent group{1};
  Origin offset{};
  bool grouped = false;
  bool round_up = false;
};
}  // namespace detail

/// The work-items of a launch.
class Range {
 public:
  explicit constexpr Range(Size width) : state_{Extent{width}} {}
  constexpr Range(Size width, Size height) : state_{Extent{width, height}} {}
  constexpr Range(Size width, Size height, Size depth) : state_{Extent{width, height, depth}} {}
  explicit constexpr Range(const Extent& size) : state_{size} {}

  /// Sets the work-items in a group. The group must divide the range, unless `round_up()` is called.
  [[nodiscard]] constexpr Range group(Size width, Size height = 1, Size depth = 1) const {
    Range range = *this;
    range.state_.group = {width, height, depth};
    range.state_.grouped = true;
    return range;
  }

  /// Sets the first work-item's global id.
  [[nodiscard]] constexpr Range offset(Size x, Size y = 0, Size z = 0) const {
    Range range = *this;
    range.state_.offset = {x, y, z};
    return range;
  }

  /// Grows the range to whole groups. The kernel sees the larger size, and checks its own bounds.
  [[nodiscard]] constexpr Range round_up() const {
    Range range = *this;
    range.state_.round_up = true;
    return range;
  }

 private:
  friend struct detail::Access;
  detail::RangeState state_;
};

}  // namespace kernwerk
