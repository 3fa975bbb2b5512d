#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "batch.hpp"
#include "common/npy.hpp"
#include "common/progress.hpp"
#include "common/ranks.hpp"
#include "compute/vectors.hpp"
#include "film.hpp"
#include "formats.hpp"
#include "poses.hpp"

namespace kernwerk::ct {
namespace {

ProjectorOptions options_of(const Flags& flags) {
  ProjectorOptions options{.method = flags.method == "exact" ? Method::exact : Method::trilinear,
                           .mu_water = number("--mu-water", flags.mu_water),
                           .air = number("--air", flags.air)};
  if (!std::isfinite(options.air)) reject("--air takes a finite number");
  if (flags.step.empty()) return options;
  if (options.method == Method::exact) reject("--step is for --method trilinear");
  options.step = number("--step", flags.step);
  return options;
}

/// Surfaces can be rendered from such a volume, but its radiograph would be that of a solid block.
void refuse_if_air_is_lost(const Flags& flags, const ProjectorOptions& options, const Volume& volume) {
  const std::optional<float> floor = flags.rescale.empty() ? window_floor(volume) : std::nullopt;
  if (!floor || *floor <= options.air) return;
  reject(fmt::format(
      "{0} was cut to a window that begins at {1} HU, so its air would count as tissue. Give --air={1} to "
      "take all of that value as air, or --rescale 1,0 to take the values as they are",
      flags.volume, double{*floor}));
}

/// How many pixels wide the shadow of a voxel in the grid's middle is.
double pixels_per_voxel(const Projection& projection, const Grid& grid) {
  const auto& [column, row, w] = projection.matrix;
  const Vector across{column[0], column[1], column[2]}, forward{w[0], w[1], w[2]};
  const double depth = dot(forward, grid.centre()) + w[3];
  const double focus = length(forward == Vector{} ? across : cross(across, unit(forward)));
  const double side = std::min({length(grid.steps[0]), length(grid.steps[1]), length(grid.steps[2])});
  return depth > 0 ? side * focus / depth : 0;
}

/// Takes the images in order. Their matrices go into a file beside theirs.
class Writer {
 public:
  Writer(const Flags& flags, const ProjectorOptions& options, const Poses& poses, const Grid& grid)
      : flags_{flags},
        poses_{poses},
        pixels_{poses.projections[0].pixels},
        images_{flags.output},
        matrices_{flags.output + ".json"},
        settings_{fmt::format(R"("method": "{}", "mu_water": {}, "air": {})", flags.method, options.mu_water,
                              options.air)} {
    if (options.method == Method::trilinear) settings_ += fmt::format(R"(, "step": {})", options.step);
    if (options.method == Method::exact) voxel_pixels_ = pixels_per_voxel(poses.projections[0], grid);
    if (!flags.window.empty()) window_ = window_of(flags);
    std::vector shape{pixels_[1], pixels_[0]};
    if (!flags.poses.empty()) {
      shape.insert(shape.begin(), poses.projections.size());
      progress_.emplace("images", shape[0]);
    }
    if (has_ending(flags.output, ".npy")) images_.write(tools::npy_header({detail::Scalar::f32, shape}));
    if (has_ending(flags.output, ".nrrd")) images_.write(nrrd_header(shape, poses.pixel_size));
  }

  void write(std::span<const float> values) {
    const std::size_t each = pixels_[0] * pixels_[1];
    for (std::size_t first = 0; first < values.size(); first += each, ++written_) {
      const bool empty =
          std::ranges::all_of(values.subspan(first, each), [](float value) { return value == 0; });
      if (empty && empties_++ == 0) first_empty_ = written_;
    }
    if (has_ending(flags_.output, ".png")) return write_picture(values);
    images_.write(values.data(), values.size_bytes());
    if (progress_) progress_->advance(values.size() / each);
  }

  void commit() {
    write_poses(matrices_, poses_.projections, '{' + settings_ + '}');
    images_.commit();
    matrices_.commit();
    if (empties_ > 0) {
      const std::string which = flags_.poses.empty()
                                    ? ""
                                    : fmt::format(" in {} of {} images, first that of pose {}", empties_,
                                                  written_, first_empty_ + 1);
      say(fmt::format("warning: all rays miss the volume or meet only air{}", which));
    }
    fmt::print("wrote {0} and {0}.json: {1} image{2} of {3}x{4} pixels\n", flags_.output, written_,
               written_ == 1 ? "" : "s", pixels_[0], pixels_[1]);
  }

 private:
  void write_picture(std::span<const float> image) {
    if (!window_) {
      settings_ += R"(, "tones": "film")";
      return write_png(images_, as_film(image, pixels_[0], voxel_pixels_), pixels_, {0, 1});
    }
    const std::array window = *window_;
    settings_ += fmt::format(R"(, "window": [{}, {}])", window[0], window[1]);
    write_png(images_, image, pixels_, window);
  }

  const Flags& flags_;
  const Poses& poses_;
  Pixels pixels_;
  OutputFile images_, matrices_;
  std::string settings_;
  std::optional<std::array<double, 2>> window_;
  double voxel_pixels_ = 0;
  std::optional<tools::Progress> progress_;
  std::size_t written_ = 0, empties_ = 0, first_empty_ = 0;
};

}  // namespace

void run_drr(const Flags& flags) {
  const bool png = has_ending(flags.output, ".png");
  if (png && !flags.poses.empty()) reject("a PNG holds one image; with --poses, write .npy or .nrrd");
  if (!png && !flags.window.empty())
    reject("--window is for a PNG; .npy and .nrrd hold the integrals as they are");
  spare_inputs(flags, flags.output);
  spare_inputs(flags, flags.output + ".json");
  const ProjectorOptions options = options_of(flags);
  const std::vector<Device> devices = tools::devices_of_rank(flags.device);
  Volume volume = load_volume(flags);
  refuse_if_air_is_lost(flags, options, volume);
  const Poses poses = poses_of(flags, volume.grid);
  std::optional<Writer> writer;
  if (tools::leads()) writer.emplace(flags, options, poses, volume.grid);
  const tools::Agreement agreement = tools::ranks().agree([&] {
    return tools::Facts{{"the scan's voxels", tools::digest_of(volume.voxels)},
                        {"the scan's geometry", tools::digest_of(std::span{&volume.grid, 1})},
                        {"the poses", tools::digest_of(poses.projections)}};
  });
  const auto contributions = project_batch(agreement, devices, std::move(volume), options, poses.projections,
                                           [&](std::span<const float> images) { writer->write(images); });
  if (!writer) return;
  writer->commit();
  fmt::print(stderr, "{}", tools::describe(contributions));
}

}  // namespace kernwerk::ct
