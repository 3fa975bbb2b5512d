#include "device_volume.hpp"

#include <algorithm>
#include <bit>

namespace kernwerk::ct {
namespace {

constexpr std::size_t brick_side = 4;
constexpr std::size_t tile_side = 16;
constexpr std::size_t overhang = 16;          // Floats that a vector load may read past the last voxel.
constexpr std::size_t slab_voxels = 1 << 20;  // Converted at a time, so that the host needs no second copy.
constexpr ImageFormat texture_format{ChannelType::unorm16, 1};
constexpr float texture_levels = 65535;

inline float converted(float hounsfield, const Conversion& conversion) {
  const float value = std::min(hounsfield, 1e30f) + conversion.shift;
  return hounsfield > conversion.floor ? value : conversion.below;
}

bool fits_texture(const Context& context, const Grid& grid) {
  const DeviceProperties& properties = context.device().properties();
  return properties.images && Image::supported(context, texture_format, 3) && grid.size[2] > 1 &&
         std::ranges::equal(grid.size, properties.max_image_3d, std::less_equal{});
}

Interval range_of(const Volume& volume, const Conversion& conversion) {
  // With a floor it holds `below`, which is then a texture's border.
  const float first =
      std::isfinite(conversion.floor) ? conversion.below : converted(volume.voxels[0], conversion);
  Interval range{first, first};
  for (const float voxel : volume.voxels) {
    const float value = converted(voxel, conversion);
    if (value < range[0]) range[0] = value;
    if (value > range[1]) range[1] = value;
  }
  return range;
}

}  // namespace

Range tiled(const Kernel& kernel, const Pixels& pixels, std::size_t bundle, std::size_t bundles) {
  const std::size_t tile = tile_side * tile_side;
  const std::size_t tiles = ((pixels[0] - 1) / tile_side + 1) * ((pixels[1] - 1) / tile_side + 1);
  return Range{bundle * tile, tiles, bundles}.group(std::min(tile, std::bit_floor(kernel.max_group_size())));
}

DeviceVolume::DeviceVolume(const Queue& queue, const Volume& volume, const Conversion& conversion,
                           Storage storage, std::size_t first_axis)
    : grid_{volume.grid} {
  grid_.check();
  require(volume.voxels.size() == grid_.voxel_count(), "the volume's voxels do not fill its grid");
  std::rotate(grid_.size.begin(), grid_.size.begin() + first_axis, grid_.size.end());
  std::rotate(grid_.steps.begin(), grid_.steps.begin() + first_axis, grid_.steps.end());
  const Context& context = queue.context();
  std::size_t brick_count = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t bricks = (grid_.size[axis] + 1) / brick_side + 1;
    layout_.size[axis] = static_cast<std::int32_t>(grid_.size[axis]);
    layout_.bricks[axis] = static_cast<std::int32_t>(bricks);
    brick_count *= bricks;
  }

  const bool automatic = storage == Storage::automatic;
  if (storage == Storage::texture && !fits_texture(context, grid_)) {
    throw Error{ErrorKind::unsupported, context.device().name() + " has no texture that holds this volume"};
  }
  if (automatic ? context.device().kind() != DeviceKind::cpu && fits_texture(context, grid_)
                : storage == Storage::texture) {
    const auto [least, most] = range_of(volume, conversion);
    layout_.offset = least;
    layout_.scale = most > least ? most - least : 1;
    // Otherwise a level would be more than one HU.
    if (!automatic || most - least <= texture_levels) upload_texture(queue, volume, conversion);
  }
  if (!texture_) upload_buffer(queue, volume, conversion, first_axis);

  const Program& program =
      brick_kernels_.emplace(build(context, {"voxels.clh", "bricks.cl"}, program_options()));
  ranges_ = {context, brick_count, uninitialized};
  launch(queue, program.kernel("find_ranges"), bricks(), {}, layout_, ranges_).wait();
}

void DeviceVolume::upload_texture(const Queue& queue, const Volume& volume, const Conversion& conversion) {
  const auto [width, height, depth] = grid_.size;
  const Image& texture = texture_.emplace(queue.context(), texture_format, Extent{width, height, depth});
  const std::size_t slice = width * height, slab = std::max<std::size_t>(1, slab_voxels / slice);
  const float offset = layout_.offset, per_unit = texture_levels / layout_.scale;
  std::vector<std::uint16_t> levels;
  for (std::size_t first = 0; first < depth; first += slab) {
    const std::size_t slices = std::min(slab, depth - first);
    levels.resize(slices * slice);
    const float* from = &volume.voxels[first * slice];
    std::transform(from, from + levels.size(), levels.begin(), [=](float voxel) {
      return static_cast<std::uint16_t>((converted(voxel, conversion) - offset) * per_unit + 0.5f);  // NOLINT
    });
    queue.write(texture, levels, {.box = Extent{width, height, slices}, .to = {.origin = {0, 0, first}}});
  }
}

void DeviceVolume::upload_buffer(const Queue& queue, const Volume& volume, const Conversion& conversion,
                                 std::size_t first_axis) {
  const auto [width, height, depth] = grid_.size;
  const std::size_t row = width + 2, rows = height + 2, all_rows = rows * (depth + 2);
  require(row * all_rows + overhang <= UINT32_MAX, "the volume is too large for being so thin");
  layout_.row = static_cast<std::uint32_t>(row);
  layout_.slice = static_cast<std::uint32_t>(row * rows);
  buffer_ = {queue.context(), row * all_rows + overhang, uninitialized};
  std::array<std::size_t, 3> strides{1, volume.grid.size[0], volume.grid.size[0] * volume.grid.size[1]};
  std::rotate(strides.begin(), strides.begin() + first_axis, strides.end());
  const std::size_t slab = slab_voxels / row;
  std::vector<float> values;
  for (std::size_t first = 0; first < all_rows; first += slab) {
    const std::size_t count = std::min(slab, all_rows - first);
    values.assign(count * row + overhang, 0);
    // Rows are gathered in short pieces, whose voxels' neighbours are still cached when the next row needs
    // them.
    const std::size_t piece = first_axis == 0 ? width : 8;
    for (std::size_t begin = 0; begin < width; begin += piece) {
      const std::size_t end = std::min(begin + piece, width);
      for (std::size_t n = 0, j = first % rows, k = first / rows; n < count; ++n, ++j) {
        if (j == rows) j = 0, ++k;
        if (j == 0 || j > height || k == 0 || k > depth) continue;
        const float* from = &volume.voxels[(j - 1) * strides[1] + (k - 1) * strides[2]];
        for (std::size_t i = begin; i < end; ++i)
          values[n * row + 1 + i] = converted(from[i * strides[0]], conversion);
      }
    }
    queue.write(buffer_.view(first * row, values.size()), values);
  }
}

ProgramOptions DeviceVolume::program_options() const {
  return {.defines = {{"BRICK", std::to_string(brick_side)},
                      {"TILE_SIDE", std::to_string(tile_side)},
                      {"TEXTURE", texture_ ? "1" : "0"}}};
}

Buffer<std::uint8_t> DeviceVolume::clearance(const Queue& queue,
                                             const std::vector<Interval>& intervals) const {
  const Context& context = queue.context();
  const Program& program = brick_kernels_.value();  // NOLINT(bugprone-unchecked-optional-access)
  Buffer<std::uint8_t> known{context, ranges_.size(), uninitialized},
      next{context, ranges_.size(), uninitialized};
  Event done = queue.launch(program.kernel("mark_bricks"), Range{ranges_.size()}, ranges_,
                            Buffer<Interval>{context, intervals}, intervals.size(), known);
  for (const std::array<int, 4> axis : {std::array{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}) {
    done = queue.launch(program.kernel("spread_clearance"), bricks(), LaunchOptions{.after = {done}}, layout_,
                        axis, known, next);
    std::swap(known, next);
  }
  done.wait();
  return known;
}

}  // namespace kernwerk::ct
