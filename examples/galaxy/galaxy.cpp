// Two galaxies collide. Writes every 20th step as galaxy_NNNN.png, and the last one's stars as galaxy.csv.

#include <iostream>

#include "collision.hpp"
#include "common/arguments.hpp"
#include "common/files.hpp"
#include "common/picture.hpp"

/// The view from above, from -4 to 4.
example::Picture photograph(const std::vector<Float4>& stars) {
  constexpr int side = 512;
  std::vector<double> light(side * side);
  for (const Float4& star : stars) {
    const float x = (star[0] + 4) * side / 8, y = (4 - star[1]) * side / 8;
    if (x >= 0 && x < side && y >= 0 && y < side) ++light[static_cast<int>(y) * side + static_cast<int>(x)];
  }
  const double typical = 1 + static_cast<double>(stars.size()) / 20'000;
  return {side, side, [&](int x, int y) {
            return example::glow(std::sqrt(light[y * side + x] / (light[y * side + x] + typical)));
          }};
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 0, 2, "galaxy [STARS [STEPS]]"};
  const Start start = two_galaxies(arguments.integer(0, 2, 1 << 22, 4096));
  const int steps = arguments.integer(1, 0, 100'000, 600);

  const kw::Context context{kw::default_device()};
  const kw::Queue queue{context};
  const kw::Buffer stars{context, start.stars}, velocities{context, start.velocities};
  const Gravity gravity{context};
  for (int step = 0; step <= steps; ++step) {
    if (step > 0) gravity.step(queue, stars, velocities);
    if (step % 20 == 0) photograph(queue.read(stars)).save_png(example::frame_name("galaxy", step / 20));
  }

  const std::vector<Float4> p = queue.read(stars), v = queue.read(velocities);
  example::save_csv("galaxy.csv", "x,y,z,vx,vy,vz,mass", p.size(), [&](std::size_t i) {
    return std::vector{p[i][0], p[i][1], p[i][2], v[i][0], v[i][1], v[i][2], p[i][3]};
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
