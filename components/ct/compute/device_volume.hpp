#pragma once

#include <cstdint>
#include <optional>

#include <kernwerk/ct/camera.hpp>

#include "programs.hpp"
#include "vectors.hpp"

namespace kernwerk::ct {

/// A voxel is stored as HU + shift if it is above `floor`, and otherwise as `below`. So is NaN.
struct Conversion {
  float shift = 0, floor = -INFINITY, below = -1000;
};

/// The least and the largest of some values.
using Interval = std::array<float, 2>;

/// As in voxels.clh.
struct alignas(16) Layout {
  std::array<std::int32_t, 4> size, bricks;
  std::uint32_t row, slice;
  float scale, offset;
};

/// Work-items for the pixels of `bundles` times `bundle` images, in the tiles that `own_pixel` expects.
Range tiled(const Kernel& kernel, const Pixels& pixels, std::size_t bundle = 1, std::size_t bundles = 1);

/// Voxels on a device, in the form that voxels.clh reads.
class DeviceVolume {
 public:
  /// A buffer may have another of the volume's axes first. `grid` then has the axes in their new order.
  DeviceVolume(const Queue& queue, const Volume& volume, const Conversion& conversion, Storage storage,
               std::size_t first_axis = 0);

  /// For a program that begins with voxels.clh.
  ProgramOptions program_options() const;

  /// For each brick, how many bricks away the nearest one is that may hold a value in one of the intervals.
  Buffer<std::uint8_t> clearance(const Queue& queue, const std::vector<Interval>& intervals) const;

  /// For a kernel whose first parameter is the voxels.
  template <class... Args>
  Event launch(const Queue& queue, const Kernel& kernel, const Range& range, const LaunchOptions& options,
               const Args&... args) const {
    return texture_ ? queue.launch(kernel, range, options, *texture_, args...)
                    : queue.launch(kernel, range, options, buffer_, args...);
  }

  const Grid& grid() const { return grid_; }
  const Layout& layout() const { return layout_; }
  const Buffer<Interval>& brick_ranges() const { return ranges_; }
  bool in_texture() const { return texture_.has_value(); }

 private:
  void upload_texture(const Queue& queue, const Volume& volume, const Conversion& conversion);
  void upload_buffer(const Queue& queue, const Volume& volume, const Conversion& conversion,
                     std::size_t first_axis);
  Range bricks() const { return {layout_.bricks[0], layout_.bricks[1], layout_.bricks[2]}; }

  Grid grid_;
  Layout layout_{};
  std::optional<Image> texture_;
  Buffer<float> buffer_;
  Buffer<Interval> ranges_;
  std::optional<Program> brick_kernels_;
};

}  // namespace kernwerk::ct
