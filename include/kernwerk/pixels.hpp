#pragma once

/// @file
/// A view of a buffer as an image or a volume, for the image filters.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <kernwerk/buffer.hpp>
#include <kernwerk/range.hpp>

namespace kernwerk {

/// How pixels lie in their buffer.
struct PixelOptions {
  Size channels = 1;     ///< 1 to 4, interleaved.
  Size pitch = 0;        ///< Elements, not bytes, from row to row; 0 if they touch.
  Size slice_pitch = 0;  ///< Elements from slice to slice; 0 if they touch.
};

namespace detail {

template <class T>
concept Sample = std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t> ||
    std::same_as<T, std::int16_t> || std::same_as<T, float>;

/// Pixels without their static type.
struct KERNWERK_API PixelView {
  Region region;  ///< From the first element to the last.
  Extent size{0, 0};
  std::size_t channels = 1;
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;

  static PixelView of(const Region& region, const Extent& size, const PixelOptions& options = {});
  PixelView crop(const Origin& origin, const Extent& part) const;

  std::size_t row_length() const { return size[0] * channels; }
  bool empty() const { return region.bytes == 0; }
};

}  // namespace detail

/// A buffer's elements seen as an image or a volume, of uint8_t, uint16_t, int16_t or float.
class Pixels {
 public:
  /// `size` is {width, height} or {width, height, depth}. Throws if the buffer has too few elements.
  template <detail::Sample T>
  Pixels(const Buffer<T>& buffer, const Extent& size, const PixelOptions& options = {})
      : view_{detail::PixelView::of(region_of(buffer), size, options)} {}

  const Extent& size() const { return view_.size; }
  std::size_t channels() const { return view_.channels; }

  /// A part, in the same memory. To a filter its edges are the border.
  Pixels crop(const Origin& origin, const Extent& size) const { return Pixels{view_.crop(origin, size)}; }

  friend const detail::PixelView& view_of(const Pixels& pixels) { return pixels.view_; }

 private:
  explicit Pixels(detail::PixelView view) : view_{std::move(view)} {}

  detail::PixelView view_;
};

}  // namespace kernwerk
