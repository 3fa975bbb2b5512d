#include "checks.hpp"

#include <numeric>

#include "pictures.hpp"
#include "reference/radiograph.hpp"

namespace kernwerk::ct {
namespace {

using selftest::Reals, selftest::reals_of, selftest::Trial;

Volume speckled_volume() {
  Volume volume{{.size = {37, 29, 19}, .steps = {{{1, 0, 0}, {0, 1.2, 0}, {0, 0, 2}}}}};
  for (const double value : selftest::noise(volume.grid.voxel_count(), 1))
    volume.voxels.push_back(static_cast<float>(1000 * value));
  return volume;
}

Camera camera_on(const Volume& volume, const View& view) {
  return {.view = view,
          .isocentre = volume.grid.centre() + Vector{0.13, 0, 0.29},
          .sad = 150,
          .sid = 225,
          .detector = {83, 71},
          .pixels = {45, 37}};
}

void check_radiographs(const Trial& t, const ProjectorOptions& options, double tolerance) {
  const Volume volume = speckled_volume();
  const Projector projector{t.queue, volume, options};
  // A CPU has a kernel of its own for upright views.
  for (const auto& [what, view] : {std::pair{"an upright radiograph", turned({}, 25)},
                                   {"an oblique radiograph", turned({}, 35, 20, 10)}}) {
    const Camera camera = camera_on(volume, view);
    const Projection projection = projection_of(camera);
    t.near(what, reals_of(projector.project(t.queue, {&projection, 1})),
           reference_image(volume, camera, options), tolerance);
  }
}

double correlation(const Reals& a, const Reals& b) {
  const auto covariance = [](const Reals& x, const Reals& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0) -
           std::reduce(x.begin(), x.end()) * std::reduce(y.begin(), y.end()) / static_cast<double>(x.size());
  };
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b));
}

void check_scores(const Trial& t) {
  const Volume volume = speckled_volume();
  const Reals xray = reference_image(volume, camera_on(volume, turned({}, 30, 10)));
  std::vector<Projection> poses;
  Reals expected, found;
  for (const double angle : {0, 28, 75}) {
    const Camera camera = camera_on(volume, turned({}, angle, 10, angle));
    poses.push_back(projection_of(camera));
    expected.push_back(correlation(reference_image(volume, camera), xray));
  }
  for (const Score& score : Projector{t.queue, volume}.score(t.queue, poses, t.upload<float>(xray)))
    found.push_back(score.ncc);
  t.near("the correlations of three poses", found, expected, 1e-4);
}

/// Voxels only approximate the ball, so a few pixels on outlines differ by much, and the others by little.
void check_picture(const Trial& t, Mode mode) {
  const std::vector<Rgba> found =
      Renderer{t.queue, ball_and_wall()}.render(t.queue, projection_of(camera_on_ball()), look_of_ball(mode));
  const Reals expected = picture_of_ball(mode);
  double total = 0, far_off = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(found.at(i / 3)[i % 3] - expected[i]);
    total += difference;
    far_off += !(difference <= 8);
  }
  const auto count = static_cast<double>(expected.size());
  t.measured("the mean difference, in levels of 255", total / count, 1);
  t.measured("the share that differs by over 8 levels", far_off / count, 0.01);
}

}  // namespace

selftest::Checks checks() {
  const auto picture = [](Mode mode) { return [mode](const Trial& t) { check_picture(t, mode); }; };
  return {{"ct.exact", [](const Trial& t) { check_radiographs(t, {}, 1e-5); }},
          // The host integrates exactly what the device samples, on a GPU with a texture's 8-bit weights.
          {"ct.trilinear",
           [](const Trial& t) { check_radiographs(t, {.method = Method::trilinear, .step = 0.25}, 5e-3); }},
          {"ct.scores", check_scores},
          {"ct.normals", picture(Mode::normals)},
          {"ct.lit", picture(Mode::lit)},
          {"ct.volume", picture(Mode::volume)},
          {"ct.mip", picture(Mode::mip)}};
}

}  // namespace kernwerk::ct
