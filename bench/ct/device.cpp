// The library's speed, with the volume on the device.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include <kernwerk/ct/projector.hpp>
#include <kernwerk/ct/renderer.hpp>

#include "measure/timing.hpp"
#include "parts.hpp"

namespace kernwerk::bench {
namespace {

using Float4 = std::array<float, 4>;

constexpr double detector_side = 480;  // The scan fills it: hardly a ray misses.
constexpr ct::ProjectorOptions one_voxel_step{.method = ct::Method::trilinear, .step = 1};

ct::Camera camera(double primary, double secondary, std::size_t side) {
  return {.view = turned(ct::View{}, primary, secondary),
          .detector = {detector_side, detector_side},
          .pixels = {side, side}};
}

std::vector<ct::Camera> all_around(std::size_t count, std::size_t side) {
  std::mt19937 random{1};
  std::uniform_real_distribution<double> unit{-1, 1};
  std::vector<ct::Camera> cameras;
  while (cameras.size() < count) cameras.push_back(camera(180 * unit(random), 30 * unit(random), side));
  return cameras;
}

/// Within 10 mm and 5 degrees of the first, as in a registration.
std::vector<ct::Camera> close_together(std::size_t count, std::size_t side) {
  std::mt19937 random{1};
  std::uniform_real_distribution<double> unit{-1, 1};
  std::vector cameras{camera(0, 0, side)};
  while (cameras.size() < count) {
    cameras.push_back(camera(5 * unit(random), 5 * unit(random), side));
    cameras.back().isocentre = {10 * unit(random), 10 * unit(random), 10 * unit(random)};
  }
  return cameras;
}

std::vector<ct::Projection> projections_of(const std::vector<ct::Camera>& cameras) {
  std::vector<ct::Projection> projections(cameras.size());
  std::ranges::transform(cameras, projections.begin(), ct::projection_of);
  return projections;
}

/// As plain.cl takes them.
std::vector<Float4> plain_poses(const std::vector<ct::Camera>& cameras, const ct::Grid& grid) {
  std::vector<Float4> poses;
  for (const ct::Camera& c : cameras) {
    const auto& [forward, up] = c.view;
    const double pixel = detector_side / static_cast<double>(c.pixels[0]), half = (detector_side - pixel) / 2;
    std::array<Float4, 4> pose{};
    for (std::size_t a = 0; a < 3; ++a) {
      const double right = forward[(a + 1) % 3] * up[(a + 2) % 3] - forward[(a + 2) % 3] * up[(a + 1) % 3];
      const double source = c.isocentre[a] - c.sad * forward[a] - grid.origin[a] + grid.steps[a][a] / 2;
      const std::array terms{source, source + c.sid * forward[a] + half * (up[a] - right), pixel * right,
                             -pixel * up[a]};
      for (std::size_t n = 0; n < 4; ++n) pose[n][a] = static_cast<float>(terms[n] / grid.steps[a][a]);
    }
    poses.insert(poses.end(), pose.begin(), pose.end());
  }
  return poses;
}

Image attenuation_texture(const Queue& queue, const ct::Volume& volume) {
  std::vector<float> attenuation(volume.voxels.size());
  std::ranges::transform(volume.voxels, attenuation.begin(),
                         [](float hu) { return hu > -800 ? 0.022f * (1 + hu / 1000) : 0; });
  const auto [width, height, depth] = volume.grid.size;
  Image texture{queue.context(), {ChannelType::float32, 1}, {width, height, depth}};
  queue.write(texture, attenuation);
  return texture;
}

bool on_cpu(const Queue& queue) { return queue.context().device().kind() == DeviceKind::cpu; }

}  // namespace

void time_radiographs(const Queue& queue, const ct::Volume& volume, std::string_view name) {
  constexpr std::size_t side = 512;
  const Context& context = queue.context();
  const std::size_t count = on_cpu(queue) ? 1 : 64;
  const std::vector<ct::Camera> cameras = all_around(count, side);
  const std::vector<ct::Projection> projections = projections_of(cameras);
  const ct::Projector trilinear{queue, volume, one_voxel_step}, exact{queue, volume};
  const Buffer<float> ours{context, count * side * side}, traced{context, ours.size()},
      theirs{context, ours.size()};

  const Image texture = attenuation_texture(queue, volume);
  const Kernel plain = Program::from_source(context, embedded_files().at("plain.cl")).kernel("plain");
  const Buffer<Float4> poses{context, plain_poses(cameras, volume.grid)};
  const auto& [i, j, k] = volume.grid.steps;
  const Float4 spacing{static_cast<float>(i[0]), static_cast<float>(j[1]), static_cast<float>(k[2])};
  const auto finish = [&] { queue.finish(); };
  std::vector<Timed> contenders{{[&] { trilinear.project(queue, projections, ours); }, finish},
                                {[&] { exact.project(queue, projections, traced); }, finish}};
  for (const auto& [width, height] : {std::pair{8, 8}, {16, 16}, {4, 32}}) {
    const Range range = Range{side, side, count}.group(width, height);
    contenders.push_back(
        {[&, range] { queue.launch(plain, range, texture, spacing, 1, poses, theirs); }, finish});
  }
  const std::vector<double> seconds = median_seconds(contenders, 3);
  const double peer = *std::min_element(seconds.begin() + 2, seconds.end()),
               to_ms = 1e3 / static_cast<double>(count);
  const std::vector<float> images = queue.read(ours);
  fmt::print(
      "{}, 512^3 to 512^2, ms an image: trilinear {:.3f}, plain {:.3f}: {:.2f}x (they differ by {:.1e} of "
      "the peak); exact {:.3f}\n",
      name, seconds[0] * to_ms, peer * to_ms, peer / seconds[0],
      checked_error(images, queue.read(theirs), 0.01), seconds[1] * to_ms);
  checked_error(queue.read(traced), images, 0.15);
}

void time_scores(const Queue& queue, const ct::Volume& volume) {
  constexpr std::size_t side = 200;
  const ct::Projector projector{queue, volume, one_voxel_step};
  const std::size_t many = on_cpu(queue) ? 13 : 256;
  for (const auto& [name, cameras] : {std::pair{"close together", close_together(many, side)},
                                      {"close together", close_together(13, side)},
                                      {"all around", all_around(many, side)}}) {
    const std::vector<ct::Projection> projections = projections_of(cameras);
    const Buffer<float> xray{queue.context(), projector.project(queue, {projections.data(), 1})};
    std::vector<ct::Score> scores;
    const Timed scoring{[&] { scores = projector.score(queue, projections, xray); }};
    const double seconds = median_seconds({scoring})[0];
    const auto best = std::ranges::max_element(scores, {}, &ct::Score::gradient);
    if (best != scores.begin() || !(best->ncc > 0.99999f))
      throw std::runtime_error{"the true pose does not score best"};
    fmt::print("200^2 images scored, batches of {} {}: {:.0f} a second\n", scores.size(), name,
               static_cast<double>(scores.size()) / seconds);
  }
}

void time_rendering(const Queue& queue, const ct::Volume& volume) {
  const ct::Renderer renderer{queue, volume};
  std::vector<ct::Camera> cameras = all_around(on_cpu(queue) ? 1 : 8, 1024);
  const std::vector<ct::Projection> projections = projections_of(cameras);
  const Buffer<ct::Rgba> picture{queue.context(), 1024 * 1024};
  const auto frames_a_second = [&](const ct::RenderOptions& options) {
    const auto turn = [&] {
      for (const ct::Projection& projection : projections)
        renderer.render(queue, projection, options, picture);
    };
    const double seconds = median_seconds({{turn, [&] { queue.finish(); }}}, 1)[0];
    if (std::ranges::count_if(queue.read(picture), [](const ct::Rgba& pixel) { return pixel[0] > 50; }) <
        10'000) {
      throw std::runtime_error{"the picture is dark"};
    }
    return static_cast<double>(projections.size()) / seconds;
  };
  fmt::print("1024^2 frames a second: gradient lighting, with shadows, and with four rays a pixel\n");
  for (const std::string_view name : {"bone", "soft-tissue", "heart", "lit", "mip"}) {
    ct::RenderOptions options{.mode = name == "lit"   ? ct::Mode::lit
                                      : name == "mip" ? ct::Mode::mip
                                                      : ct::Mode::volume,
                              .antialias = false};
    if (options.mode == ct::Mode::volume) options.transfer = ct::preset(name);
    const double shadowed = frames_a_second(options);
    options.antialias = true;
    const double finest = frames_a_second(options);
    options.antialias = false;
    options.lighting = ct::Lighting::gradient;
    fmt::print("  {:12} {:7.1f} {:7.1f} {:7.1f}\n", name, frames_a_second(options), shadowed, finest);
  }
}

}  // namespace kernwerk::bench
