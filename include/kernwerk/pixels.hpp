#pragma once

/// @file
/// A view of a buffer or an array as an image or a volume, for the image filters.

#include <cstddef>

#include <kernwerk/array.hpp>
#include <kernwerk/range.hpp>

namespace kernwerk {

/// How pixels lie in their buffer.
struct PixelOptions {
  Size channels = 1;     ///< 1 to 4, interleaved.
  Size pitch = 0;        ///< Elements, not bytes, from row to row; 0 if they touch.
  Size slice_pitch = 0;  ///< Elements from slice to slice; 0 if they touch.
};

/// Whether an array's last axis holds the channels of a pixel.
enum class ChannelAxis { none, last };

namespace detail {

constexpr bool is_sample(DType dtype) {
  return dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::int16 || dtype == DType::float32;
}

template <class T>
concept Sample = HasDType<T> && is_sample(dtype_of<T>);

}  // namespace detail

/// Elements seen as an image or a volume, of uint8_t, uint16_t, int16_t or float.
class KERNWERK_API Pixels {
 public:
  /// `size` is {width, height} or {width, height, depth}. Throws if the buffer has too few elements.
  template <detail::Sample T>
  Pixels(const Buffer<T>& buffer, const Extent& size, const PixelOptions& options = {})
      : Pixels{region_of(buffer), size, options} {}

  /// An array of the shape (height, width) or (depth, height, width), before any axis of channels. Throws
  /// unless each row is contiguous, and the rows and slices ascend in memory.
  explicit Pixels(const Array& array, ChannelAxis channels = ChannelAxis::none);

  const Extent& size() const { return size_; }
  std::size_t channels() const { return samples_.shape()[3]; }

  /// A part, in the same memory. To a filter its edges are the border.
  Pixels crop(const Origin& origin, const Extent& size) const;

  /// The same elements, in the shape that the constructor takes. A buffer's pixels have an axis of channels
  /// only if they have more than one channel.
  operator Array() const;

  /// The axes are always (depth, height, width, channels).
  friend const Array& samples_of(const Pixels& pixels) { return pixels.samples_; }

 private:
  Pixels(const detail::Region& region, const Extent& size, const PixelOptions& options);

  Array samples_;
  Extent size_;
  ChannelAxis channel_axis_;
};

}  // namespace kernwerk
