// registration [SCAN]: finds the pose from which an X-ray was taken, starting 10 mm and 5 degrees away. The
// X-ray is an exact radiograph with noise and another brightness; without a scan, of the phantom.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <random>

#include <kernwerk/ct/files.hpp>
#include <kernwerk/ct/projector.hpp>

namespace kw = kernwerk;
namespace ct = kernwerk::ct;

/// Three angles in degrees, and the isocentre's shift in millimetres.
using Pose = std::array<double, 6>;

constexpr std::size_t axes = 6;
constexpr Pose units{1, 1, 1, 1.5, 8, 1.5};  // They change the image about equally; depth counts least.

ct::Camera at(ct::Camera camera, const Pose& pose) {
  camera.view = turned(camera.view, pose[0], pose[1], pose[2]);
  for (std::size_t axis = 0; axis < 3; ++axis) camera.isocentre[axis] += pose[3 + axis];
  return camera;
}

std::vector<float> take_xray(const kw::Queue& queue, const ct::Volume& volume, const ct::Camera& camera) {
  const ct::Projection projection = projection_of(camera);
  std::vector<float> xray = ct::Projector{queue, volume}.project(queue, {&projection, 1});
  std::mt19937 random{1};
  std::normal_distribution<float> noise{0, 0.005f * std::ranges::max(xray)};
  for (float& pixel : xray) pixel = 300 * (pixel + noise(random)) + 50;
  return xray;
}

/// The middle one of each three by three pixels.
std::vector<float> thinned(const std::vector<float>& image, std::size_t side) {
  std::vector<float> fewer;
  for (std::size_t row = 1; row < side; row += 3) {
    for (std::size_t column = 1; column < side; column += 3) fewer.push_back(image[row * side + column]);
  }
  return fewer;
}

/// Newton's method, with the derivatives from one batch of poses about the present one.
struct Search {
  kw::Queue queue;
  ct::Projector projector;
  Pose pose{};
  std::size_t images = 0;

  /// Goes on with ever smaller steps, from `step` to `last_step` units.
  void run(const ct::Camera& camera, const kw::Buffer<float>& xray, double step, double last_step) {
    for (int round = 0; round < 30 && step >= last_step; ++round) {
      const auto moved = [&](const Pose& move) {
        Pose there = pose;
        for (std::size_t a = 0; a < axes; ++a) there[a] += move[a] * step * units[a];
        return there;
      };
      // Intensities draw the pose in from afar, and edges place it precisely.
      const auto scores_of = [&](const std::vector<Pose>& moves) {
        std::vector<ct::Projection> projections(moves.size());
        std::ranges::transform(moves, projections.begin(),
                               [&](const Pose& move) { return projection_of(at(camera, moved(move))); });
        std::vector<double> sums;
        for (const ct::Score& score : projector.score(queue, projections, xray))
          sums.push_back(score.ncc + score.gradient);
        images += sums.size();
        return sums;
      };
      const std::vector<double> around = scores_of(stencil());
      const Pose leap = summit(around);
      const bool better = scores_of({leap})[0] > around[0];
      if (better) pose = moved(leap);
      if (!better || std::ranges::all_of(leap, [](double steps) { return std::abs(steps) < 1; })) step /= 2;
    }
  }

  /// No move; a step each way along each axis; and one along each two axes at once.
  static std::vector<Pose> stencil() {
    std::vector<Pose> moves(1 + 2 * axes);
    for (std::size_t a = 0; a < axes; ++a) {
      moves[1 + a][a] = 1;
      moves[1 + axes + a][a] = -1;
      for (std::size_t b = 0; b < a; ++b) {
        Pose& both = moves.emplace_back();
        both[a] = both[b] = 1;
      }
    }
    return moves;
  }

  /// The highest point, within two steps, of the quadratic through the stencil's scores.
  static Pose summit(const std::vector<double>& scores) {
    Pose slope{}, move{};
    std::array<Pose, axes> bend{};
    for (std::size_t a = 0, pair = 1 + 2 * axes; a < axes; ++a) {
      slope[a] = (scores[1 + a] - scores[1 + axes + a]) / 2;
      bend[a][a] = std::min(scores[1 + a] - 2 * scores[0] + scores[1 + axes + a], -1e-9);
      for (std::size_t b = 0; b < a; ++b)
        bend[a][b] = bend[b][a] = scores[pair++] - scores[1 + a] - scores[1 + b] + scores[0];
    }
    for (std::size_t turn = 0; turn < 20 * axes; ++turn) {
      const std::size_t a = turn % axes;
      const double rise = std::inner_product(move.begin(), move.end(), bend[a].begin(), slope[a]);
      move[a] = std::clamp(move[a] - rise / bend[a][a], -2.0, 2.0);
    }
    return move;
  }
};

/// The distance between two isocentres, and the angle of the rotation between two views.
std::array<double, 2> difference(const ct::Camera& a, const ct::Camera& b) {
  const auto dot = [](const ct::Vector& u, const ct::Vector& v) {
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
  };
  const double forward = dot(a.view.forward, b.view.forward), up = dot(a.view.up, b.view.up);
  const double right = forward * up - dot(a.view.forward, b.view.up) * dot(a.view.up, b.view.forward);
  return {std::hypot(a.isocentre[0] - b.isocentre[0], a.isocentre[1] - b.isocentre[1],
                     a.isocentre[2] - b.isocentre[2]),
          std::acos(std::min((forward + up + right - 1) / 2, 1.0)) * 180 / std::numbers::pi};
}

int main(int argc, char** argv) try {
  const kw::Queue queue{kw::Context{kw::default_device()}};
  const ct::Volume volume = argc > 1 ? ct::read_volume(argv[1]) : ct::make_phantom(queue);
  constexpr std::size_t side = 162;
  ct::Camera camera{.isocentre = volume.grid.centre(), .pixels = {side, side}};
  ct::frame({&camera, 1}, volume.grid);
  ct::Camera coarse = camera;
  coarse.pixels = {side / 3, side / 3};

  constexpr Pose truth{3.05, -2.65, 2.9, 6.2, -5.1, 6};
  const std::vector<float> xray = take_xray(queue, volume, at(camera, truth));
  Search search{queue, {queue, volume, {.method = ct::Method::trilinear, .step = 1}}};
  const auto began = std::chrono::steady_clock::now();
  search.run(coarse, {queue.context(), thinned(xray, side)}, 3, 0.3);
  search.run(camera, {queue.context(), xray}, 0.2, 0.1);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;

  const auto [first_mm, first_degrees] = difference(camera, at(camera, truth));
  const auto [last_mm, last_degrees] = difference(at(camera, search.pose), at(camera, truth));
  std::printf("from %.1f mm and %.1f degrees away to %.3f mm and %.3f degrees, with %zu images in %.2f s\n",
              first_mm, first_degrees, last_mm, last_degrees, search.images, seconds.count());
  return last_mm < 0.5 && last_degrees < 0.2 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "registration: %s\n", error.what());
  return 1;
}
