// A jet stream breaks up into highs and lows, computed by several devices together. Writes the wind's spin as
// shallow_water.png, and the last state as shallow_water.csv.

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include <kernwerk/group.hpp>

#include "common/arguments.hpp"
#include "common/files.hpp"
#include "common/picture.hpp"

namespace kw = kernwerk;
using Cell = std::array<float, 4>;

constexpr int width = 384, height = 192;
constexpr struct Model {
  float dx = 20'000, dt = 100, gravity = 9.81f, coriolis = 1e-4f;  // In metres and seconds.
} model;

/// A slightly winding jet, whose Coriolis force balances the slope under it. South of it, a hump of 10 m
/// sends out a ring of waves.
std::vector<Cell> jet_stream() {
  constexpr double speed = 40, breadth = 250'000;
  std::vector<Cell> cells;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double axis = 0.6 * height + 0.5 * std::sin(8 * std::numbers::pi * x / width);
      const double side = std::tanh((y - axis) * model.dx / breadth);
      const double hump = 10 * std::exp(-std::pow(std::hypot(x - 96, y - 44) / 5, 2));
      const double depth = 1000 - model.coriolis * speed * breadth / model.gravity * side + hump;
      cells.push_back(
          {static_cast<float>(depth), static_cast<float>(depth * speed * (1 - side * side)), 0, 0});
    }
  }
  return cells;
}

/// Vorticity, with north at the top. Lows are red.
example::Picture chart(const std::vector<Cell>& cells) {
  const auto wind = [&](int x, int y, int part) {
    const Cell& cell = cells[std::clamp(y, 0, height - 1) * width + (x + width) % width];
    return cell[part] / cell[0];
  };
  return {2 * width, 2 * height, [&](int column, int row) {
            const int x = column / 2, y = height - 1 - row / 2;
            const float spin = wind(x + 1, y, 2) - wind(x - 1, y, 2) - wind(x, y + 1, 1) + wind(x, y - 1, 1);
            return example::blue_to_red(0.5 + spin / (2 * model.dx) / (3 * model.coriolis));
          }};
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 0, 2,
                                     "shallow_water [STEPS [DEVICES]], as in 3000 cuda:0,cpu"};
  const int steps = arguments.integer(0, 0, 10'000'000, 3000);

  const kw::DeviceGroup group{kw::find_devices(arguments.text(1, "all"))};
  const kw::GroupKernel advance = group.kernel_from_file(EXAMPLE_DIR "/shallow_water.cl", "advance");
  std::vector<Cell> now = jet_stream(), next(now.size());
  for (int step = 1; step <= steps; ++step) {
    // Each device gets its rows of `now` and one more on either side, and gives back its rows of `next`.
    const kw::GroupReport report = group.run(advance, kw::Range{width, height}, kw::split(now, {.halo = 1}),
                                             kw::split(next, {.write_only = true}), model, width, height);
    now.swap(next);
    if (step == steps) std::cerr << report.text();
  }

  chart(now).save_png("shallow_water.png");
  example::save_csv("shallow_water.csv", "depth,east_wind,north_wind", now.size(), [&](std::size_t i) {
    return std::vector{now[i][0], now[i][1] / now[i][0], now[i][2] / now[i][0]};
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
