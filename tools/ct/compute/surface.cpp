#include <algorithm>
#include <string>

#include <kernwerk/ct/surface.hpp>

#include "common.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t brick_side = 4;
constexpr std::size_t natural_side = 800;
constexpr std::size_t max_volume_side = 1 << 20;  // Floats must resolve a fraction of a voxel.
constexpr double margin = 1.04;
constexpr double max_steps = 16384;

/// As in surface.cl.
struct alignas(16) Scene {
  std::array<std::int32_t, 4> size, bricks;
  std::array<float, 4> to_i, to_j, to_k;
  std::array<float, 4> right, up, forward;
  float pixel_size, step, threshold, span;
};

void require(bool condition, const std::string& message) {
  if (!condition) throw Error{ErrorKind::invalid_argument, message};
}

/// The length of the volume's shadow on a direction.
double extent_along(const Grid& grid, const Vector& direction) {
  double extent = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    extent += std::abs(dot(grid.steps[axis], direction)) * static_cast<double>(grid.size[axis]);
  }
  return extent;
}

/// Also gives the picture its size.
Scene frame(const Grid& grid, const SurfaceOptions& options, Picture& picture) {
  const Vector forward = unit(options.forward), right = unit(cross(forward, options.up));
  const Vector up = cross(right, forward);
  require(std::isfinite(length(up)), "the direction of view and the upward one must differ");
  const double across = extent_along(grid, right), upward = extent_along(grid, up);
  const auto natural = [&](double extent) {
    return std::max<std::size_t>(1, Size{std::lround(natural_side * extent / std::max(across, upward))});
  };
  const auto inverse = grid.inverse_steps();
  const bool sized = options.width != 0 || options.height != 0;
  picture.width = sized ? std::size_t{options.width} : natural(across);
  picture.height = sized ? std::size_t{options.height} : natural(upward);

  Scene scene{.right = float4(right), .up = float4(up), .forward = float4(forward)};
  const std::array rows{&scene.to_i, &scene.to_j, &scene.to_k};
  double most_voxels_per_mm = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    scene.size[axis] = static_cast<std::int32_t>(grid.size[axis]);
    scene.bricks[axis] = static_cast<std::int32_t>((grid.size[axis] + brick_side - 1) / brick_side);
    *rows[axis] = float4(inverse[axis], static_cast<double>(grid.size[axis] - 1) / 2);
    most_voxels_per_mm = std::max(most_voxels_per_mm, length(inverse[axis]));
  }
  const double span = std::max({across, upward, extent_along(grid, forward)});
  scene.pixel_size = static_cast<float>(margin * std::max(across / static_cast<double>(picture.width),
                                                          upward / static_cast<double>(picture.height)));
  scene.step = static_cast<float>(std::max(0.4 / most_voxels_per_mm, span / max_steps));
  scene.threshold = options.threshold;
  scene.span = static_cast<float>(span);
  return scene;
}

using Clearance = Buffer<std::array<std::uint8_t, 2>>;

Clearance find_clearance(const Queue& queue, const Program& program, const Scene& scene,
                         const Buffer<float>& voxels) {
  const Extent bricks{scene.bricks[0], scene.bricks[1], scene.bricks[2]};
  const std::size_t count = bricks[0] * bricks[1] * bricks[2];
  Clearance known{queue.context(), count}, next{queue.context(), count};
  queue.launch(program.kernel("mark_bricks"), Range{bricks}, scene, voxels, known);
  for (const std::array<int, 4> axis : {std::array{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}) {
    queue.launch(program.kernel("spread_clearance"), Range{bricks}, scene, axis, known, next);
    std::swap(known, next);
  }
  return known;
}

}  // namespace

Picture render_surface(const Queue& queue, const Volume& volume, const SurfaceOptions& options) {
  const Grid& grid = volume.grid;
  require(std::ranges::min(grid.size) > 0 && std::ranges::max(grid.size) <= max_volume_side,
          "a volume needs 1 to " + std::to_string(max_volume_side) + " voxels a side");
  require(volume.voxels.size() == grid.voxel_count(), "the volume's voxels do not fill its grid");
  require(std::isfinite(options.threshold), "the threshold must be a finite number");
  Picture picture;
  const Scene scene = frame(grid, options, picture);
  require(std::min(picture.width, picture.height) > 0 &&
              std::max(picture.width, picture.height) <= max_picture_side,
          "a picture needs 1 to " + std::to_string(max_picture_side) + " pixels a side");

  const Context& context = queue.context();
  const Program program = Program::from_source(context, embedded_files().at("surface.cl"),
                                               {.defines = {{"BRICK", std::to_string(brick_side)}}});
  const Buffer<float> voxels{context, volume.voxels};
  const Clearance clearance = find_clearance(queue, program, scene, voxels);
  const Buffer<std::array<std::uint8_t, 3>> pixels{context, picture.width * picture.height};
  queue.launch(program.kernel("render"), Range{picture.width, picture.height}, scene, voxels, clearance,
               int{options.shading == Shading::lit}, pixels.as<std::uint8_t>());
  picture.pixels = queue.read(pixels);
  return picture;
}

}  // namespace kernwerk::ct
