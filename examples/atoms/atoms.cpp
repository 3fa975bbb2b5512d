// A hot crystal of Lennard-Jones atoms melts. Writes a slice through it as atoms.png, and all as atoms.csv.

#include <array>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>

#include <kernwerk/kernwerk.hpp>

#include "common/arguments.hpp"
#include "common/files.hpp"
#include "common/picture.hpp"

namespace kw = kernwerk;
using Float4 = std::array<float, 4>;

constexpr float spacing = 1.679596f;  // Of the lattice, for a density of 0.8442.
constexpr float temperature = 1.44f, cutoff = 2.5f, dt = 0.005f;

struct Box {
  float side, cutoff;
  int cells;
};

/// Face-centred cubic: every other point of a grid.
std::vector<Float4> crystal(int side) {
  std::vector<Float4> atoms;
  const auto at = [](int index) { return (static_cast<float>(index) + 0.5f) * spacing / 2; };
  for (int z = 0; z < 2 * side; ++z) {
    for (int y = 0; y < 2 * side; ++y) {
      for (int x = (y + z) % 2; x < 2 * side; x += 2) atoms.push_back({at(x), at(y), at(z), 0});
    }
  }
  return atoms;
}

/// The lowest layer. Fast atoms are bright.
example::Picture slice(const std::vector<Float4>& p, const std::vector<Float4>& v, double box) {
  example::Picture picture{640, 640, [](int, int) { return example::grey(0); }};
  const double scale = 640 / box;
  for (std::size_t i = 0; i < p.size(); ++i) {
    const example::Colour colour = example::glow(0.15 + std::hypot(v[i][0], v[i][1], v[i][2]) / 3.5);
    if (p[i][2] < spacing / 2) picture.ring(p[i][0] * scale, p[i][1] * scale, 0, 0.45 * scale, colour);
  }
  return picture;
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 0, 2, "atoms [SIDE [STEPS]], for 4 SIDE^3 atoms"};
  const int side = arguments.integer(0, 2, 200, 12), steps = arguments.integer(1, 0, 10'000'000, 500);
  const float length = spacing * static_cast<float>(side);
  const Box box{length, cutoff, static_cast<int>(length / cutoff)};
  const int cell_count = box.cells * box.cells * box.cells;

  const kw::Context context{kw::default_device()};
  const kw::Queue queue{context};
  const kw::Program program = kw::Program::from_file(context, EXAMPLE_DIR "/atoms.cl");

  const kw::Buffer positions{context, crystal(side)};
  const std::size_t n = positions.size();
  const kw::Buffer<Float4> velocities{context, n}, forces{context, n}, sorted{context, n};
  const kw::Buffer<std::uint32_t> cells{context, n}, order{context, n}, starts{context, cell_count + 1};
  const kw::Buffer<std::uint64_t> counts{context, cell_count + 1};
  // The forces in a perfect crystal cancel, so the zeros in `forces` are right.
  kw::fill_normal(queue, velocities.as<float>(), /*seed=*/1, {.deviation = std::sqrt(temperature)});

  const kw::Recording step = queue.record([&](const kw::Queue& recorder) {
    recorder.launch(program.kernel("advance"), kw::Range{n}, positions, velocities, forces, cells, box, dt);
    // The cell lists: the atoms in the order of their cells, and where each cell starts.
    kw::argsort(recorder, cells, order);
    kw::gather(recorder, positions, order, sorted, {.skip_out_of_range = true});
    kw::histogram(recorder, cells, counts, 0, cell_count + 1);
    kw::exclusive_scan(recorder, counts, starts);
    recorder.launch(program.kernel("interact"), kw::Range{n}, sorted, starts, order, velocities, forces, box,
                    dt);
  });
  for (int i = 0; i < steps; ++i) queue.replay(step);

  const std::vector<Float4> p = queue.read(positions), v = queue.read(velocities), f = queue.read(forces);
  slice(p, v, box.side).save_png("atoms.png");
  example::save_csv("atoms.csv", "x,y,z,vx,vy,vz,fx,fy,fz", n, [&](std::size_t i) {
    return std::vector{p[i][0], p[i][1], p[i][2], v[i][0], v[i][1], v[i][2], f[i][0], f[i][1], f[i][2]};
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
