// Two disc galaxies that fall towards each other. Both galaxy programs use it.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include <kernwerk/kernwerk.hpp>

namespace kw = kernwerk;

using Float4 = std::array<float, 4>;

struct Start {
  std::vector<Float4> stars, velocities;
};

/// Stars 0 and 1 are the heavy cores. The others circle them by turns, the odd ones in a tilted disc.
inline Start two_galaxies(int count) {
  Start start{{{-2, 0, 0, 1}, {2, 0, 0, 1}}, {{0.3f, -0.275f, 0, 0}, {-0.3f, 0.275f, 0, 0}}};
  std::mt19937 engine{1};
  std::uniform_real_distribution<float> radii{0.2f, 1}, angles{0, 2 * std::numbers::pi_v<float>};
  for (int i = 2; i < count; ++i) {
    const Float4 core = start.stars[i % 2], flight = start.velocities[i % 2];
    const float radius = radii(engine), angle = angles(engine), tilt = i % 2 ? 0.9f : 0;
    const float speed = 1 / std::sqrt(radius), c = std::cos(angle), s = std::sin(angle);
    start.stars.push_back({core[0] + radius * c, radius * s * std::cos(tilt), radius * s * std::sin(tilt),
                           0.2f / static_cast<float>(count)});
    start.velocities.push_back(
        {flight[0] - speed * s, flight[1] + speed * c * std::cos(tilt), speed * c * std::sin(tilt), 0});
  }
  return start;
}

/// Leapfrog steps, whose error in energy does not grow with time.
class Gravity {
 public:
  explicit Gravity(const kw::Context& context)
      : program_{kw::Program::from_file(context, EXAMPLE_DIR "/galaxy.cl")} {}

  void step(const kw::Queue& queue, const kw::Buffer<Float4>& stars,
            const kw::Buffer<Float4>& velocities) const {
    const double dt = 0.01;
    const kw::Range all{stars.size()};
    const std::size_t tile = std::min<std::size_t>(128, kick_.max_group_size());
    queue.launch(drift_, all, stars, velocities, dt / 2);
    queue.launch(kick_, all.group(tile).round_up(), stars, velocities, stars.size(), dt,
                 kw::Local<Float4>{tile});
    queue.launch(drift_, all, stars, velocities, dt / 2);
  }

 private:
  kw::Program program_;
  kw::Kernel drift_ = program_.kernel("drift"), kick_ = program_.kernel("kick");
};
