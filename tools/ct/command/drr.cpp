#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "batch.hpp"
#include "common/progress.hpp"
#include "common/ranks.hpp"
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

/// Takes the images in order. Their matrices go into a file beside theirs.
class Writer {
 public:
  Writer(const Flags& flags, const ProjectorOptions& options, const Poses& poses)
      : flags_{flags},
        poses_{poses},
        pixels_{poses.projections[0].pixels},
        images_{flags.output},
        matrices_{flags.output + ".json"},
        settings_{fmt::format(R"("method": "{}", "mu_water": {}, "air": {})", flags.method, options.mu_water,
                              options.air)} {
    if (options.method == Method::trilinear) settings_ += fmt::format(R"(, "step": {})", options.step);
    if (!flags.window.empty()) window_ = window_of(flags);
    std::vector shape{pixels_[1], pixels_[0]};
    if (!flags.poses.empty()) {
      shape.insert(shape.begin(), poses.projections.size());
      progress_.emplace("images", shape[0]);
    }
    if (has_ending(flags.output, ".npy")) images_.write(npy_header(shape));
    if (has_ending(flags.output, ".nrrd")) images_.write(nrrd_header(shape, poses.pixel_size));
  }

  void write(std::span<const float> values) {
    const std::size_t each = pixels_[0] * pixels_[1];
    for (std::size_t first = 0; first < values.size(); first += each, ++written_) {
      const bool empty =
          std::ranges::all_of(values.subspan(first, each), [](float value) { return value == 0; });
      if (empty && empties_++ == 0) first_empty_ = written_;
    }
    if (has_ending(flags_.output, ".png")) return write_windowed(values);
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
  void write_windowed(std::span<const float> image) {
    const double peak = std::ranges::max(image);
    const std::array window = window_.value_or(std::array{0.0, peak > 0 ? peak : 1});
    settings_ += fmt::format(R"(, "window": [{}, {}])", window[0], window[1]);
    write_png(images_, image, pixels_, window);
  }

  const Flags& flags_;
  const Poses& poses_;
  Pixels pixels_;
  tools::Output images_, matrices_;
  std::string settings_;
  std::optional<std::array<double, 2>> window_;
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
  const Poses poses = poses_of(flags, volume.grid);
  std::optional<Writer> writer;
  if (tools::leads()) writer.emplace(flags, options, poses);
  const auto contributions = project_batch(devices, std::move(volume), options, poses.projections,
                                           [&](std::span<const float> images) { writer->write(images); });
  if (!writer) return;
  writer->commit();
  fmt::print(stderr, "{}", tools::describe(contributions));
}

}  // namespace kernwerk::ct
