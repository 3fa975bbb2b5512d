#include <fmt/core.h>

#include <future>
#include <utility>

#include "common/progress.hpp"
#include "common/table.hpp"
#include "formats.hpp"
#include "look.hpp"
#include "poses.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t usual_side = 800;

/// A turntable goes once about the upward axis of --view, at one scale.
std::vector<Projection> projections_of(const Flags& flags, const Grid& grid, const RenderOptions& options) {
  if (!flags.matrix.empty()) return poses_of(flags, grid).projections;
  const Grid shown = shown_part(grid, options);
  std::vector<Camera> cameras(std::max<std::size_t>(flags.turntable, 1), eye_of(flags, shown));
  const View named = named_view(tools::folded(flags.view));
  const std::vector<double> angles = numbers("--angles", "A,B,C", flags.angles, 0);
  for (std::size_t n = 0; n < cameras.size(); ++n) {
    const double turn = 360 * static_cast<double>(n) / static_cast<double>(cameras.size());
    cameras[n].view = turned(named, angles[0] + turn, angles[1], angles[2]);
  }
  frame(cameras, shown, usual_side);
  const double zoom = zoom_of(flags);
  std::vector<Projection> projections;
  for (Camera& camera : cameras) {
    camera.detector = {camera.detector[0] / zoom, camera.detector[1] / zoom};
    projections.push_back(projection_of(camera));
  }
  return projections;
}

std::string name_of_picture(const Flags& flags, std::size_t n) {
  if (flags.turntable == 0) return flags.output;
  const std::size_t dot = flags.output.rfind('.'),
                    digits = std::max<std::size_t>(3, std::to_string(flags.turntable - 1).size());
  return fmt::format("{}_{:0{}}{}", flags.output.substr(0, dot), n, digits, flags.output.substr(dot));
}

}  // namespace

void run_render(const Flags& flags) {
  const RenderOptions options = render_options_of(flags);
  Volume volume = load_volume(flags);
  warn_if_blank(flags, options, volume);
  const std::vector<Projection> projections = projections_of(flags, volume.grid, options);
  const Pixels pixels = projections[0].pixels;
  const Queue queue{Context{device_of(flags)}};
  const Renderer renderer{queue, std::exchange(volume, {})};

  std::optional<tools::Progress> progress;
  if (flags.turntable > 0) progress.emplace("pictures", flags.turntable);
  std::future<void> saving;
  for (std::size_t n = 0; n < projections.size(); ++n) {
    const std::string name = name_of_picture(flags, n);
    spare_inputs(flags, name);
    auto file = std::make_unique<OutputFile>(name);
    std::vector<Rgba> picture = renderer.render(queue, projections[n], options);
    if (saving.valid()) saving.get();
    // The next picture is rendered while this one is compressed.
    saving = std::async(std::launch::async, [&, file = std::move(file), picture = std::move(picture)] {
      write_png(*file, picture, pixels);
      file->commit();
      if (progress) progress->advance();
    });
  }
  saving.get();
  const std::string last = flags.turntable > 1 ? " to " + name_of_picture(flags, flags.turntable - 1) : "";
  fmt::print("wrote {}{}: {}x{} pixels, rendered on {}\n", name_of_picture(flags, 0), last, pixels[0],
             pixels[1], queue.context().device().id());
}

}  // namespace kernwerk::ct
