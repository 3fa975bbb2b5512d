#include <kernwerk/pixels.hpp>

#include "algo/image/launch.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using imaging::size_text;

/// Kernels count along an axis in an int, with room for a window and for the period of a reflection.
constexpr std::size_t max_extent = std::size_t{1} << 29;
constexpr std::size_t max_pitch = std::size_t{1} << 60;

/// Elements from the first to the last. A double cannot overflow, and is exact for any that fit in memory.
double span(const PixelView& view) {
  if (view.size[0] == 0 || view.size[1] == 0 || view.size[2] == 0) return 0;
  return static_cast<double>(view.size[2] - 1) * static_cast<double>(view.slice_pitch) +
         static_cast<double>(view.size[1] - 1) * static_cast<double>(view.pitch) +
         static_cast<double>(view.row_length());
}

}  // namespace

PixelView PixelView::of(const Region& region, const Extent& size, const PixelOptions& options) {
  PixelView view{region, size, options.channels, options.pitch, options.slice_pitch};
  if (view.channels < 1 || view.channels > 4) {
    fail(ErrorKind::invalid_argument, "pixels: {} channels, but there can be 1 to 4", view.channels);
  }
  if (size[0] > max_extent / view.channels || size[1] > max_extent || size[2] > max_extent) {
    fail(ErrorKind::invalid_argument, "pixels: {} is past the limit of {} samples along an axis",
         size_text(size), max_extent);
  }
  if (view.pitch == 0) view.pitch = view.row_length();
  if (view.pitch < view.row_length()) {
    fail(ErrorKind::invalid_argument, "pixels: pitch {} is less than a row of {} elements", view.pitch,
         view.row_length());
  }
  if (view.pitch > max_pitch / (size[1] + 1) || view.slice_pitch > max_pitch) {
    fail(ErrorKind::invalid_argument, "pixels: pitch {} or slice pitch {} is larger than any buffer",
         view.pitch, view.slice_pitch);
  }
  if (view.slice_pitch == 0) view.slice_pitch = view.pitch * size[1];
  if (view.slice_pitch < view.pitch * size[1]) {
    fail(ErrorKind::invalid_argument, "pixels: slice pitch {} is less than {} rows with pitch {}",
         view.slice_pitch, size[1], view.pitch);
  }
  const std::size_t available = region.bytes / region.element.size;
  if (span(view) > static_cast<double>(available)) {
    fail(ErrorKind::invalid_argument,
         "pixels: {} with {} channels and pitch {} needs {:.0f} elements, but the buffer has {}",
         size_text(size), view.channels, view.pitch, span(view), available);
  }
  view.region.bytes = static_cast<std::size_t>(span(view)) * region.element.size;
  return view;
}

PixelView PixelView::crop(const Origin& origin, const Extent& part) const {
  const std::array<std::size_t, 3> first{origin.x, origin.y, origin.z};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (first[axis] > size[axis] || part[axis] > size[axis] - first[axis]) {
      fail(ErrorKind::invalid_argument, "pixels: a crop of {} at ({}, {}, {}) leaves {}", size_text(part),
           first[0], first[1], first[2], size_text(size));
    }
  }
  PixelView view = *this;
  view.size = part;
  view.region.bytes = static_cast<std::size_t>(span(view)) * region.element.size;
  if (!view.empty()) {
    view.region.offset +=
        (first[2] * slice_pitch + first[1] * pitch + first[0] * channels) * region.element.size;
  }
  return view;
}

}  // namespace kernwerk::detail
