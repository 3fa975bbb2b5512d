#include <cmath>
#include <set>

#include "examples/example.hpp"

namespace kernwerk::test {
namespace {

// A particle's row starts with x, y, z, vx, vy, vz.
double speed_squared(const Row& p) { return p[3] * p[3] + p[4] * p[4] + p[5] * p[5]; }

struct Galaxy {
  double kinetic = 0, potential = 0;
  std::array<double, 3> momentum{};

  explicit Galaxy(const Table& stars) {
    for (const Row& a : stars) {
      kinetic += a[6] * speed_squared(a) / 2;
      for (int axis = 0; axis < 3; ++axis) momentum[axis] += a[6] * a[3 + axis];
      for (const Row* b = stars.data(); b != &a; ++b) {
        const double distance = std::hypot(a[0] - (*b)[0], a[1] - (*b)[1], a[2] - (*b)[2]);
        potential -= a[6] * (*b)[6] / std::hypot(distance, 0.1);
      }
    }
  }
};

TEST_P(Examples, GalaxiesKeepTheirEnergyAndMomentum) {
  run({"galaxy", "307", "0"});
  const Galaxy before{table("galaxy.csv")};
  run({"galaxy", "307", "160"});
  const Table stars = table("galaxy.csv");
  ASSERT_EQ(stars.size(), 307);
  const Galaxy after{stars};

  const double gained = after.kinetic - before.kinetic;
  EXPECT_GT(gained, 0.05) << "they fall towards each other";
  EXPECT_NEAR(before.potential - after.potential, gained, 1e-4);
  EXPECT_THAT(after.momentum, testing::Pointwise(testing::DoubleNear(1e-5), before.momentum));

  const Png last = png("galaxy_0008.png");
  for (const Row& core : {stars[0], stars[1]}) {
    EXPECT_GT(last.brightness(std::floor((core[0] + 4) * 64), std::floor((4 - core[1]) * 64)), 0.3);
  }
  EXPECT_EQ(last.brightness(0, 0), 0);
}

TEST_P(Examples, TheGalaxysTilesHaveNoRace) {
  if (run_program({"oclgrind", "--version"}).status != 0) GTEST_SKIP() << "it needs Oclgrind";
  const Outcome outcome =
      attempt({"KERNWERK_DEVICE=opencl", "oclgrind", "--data-races", "galaxy", "130", "1"});
  EXPECT_THAT(outcome, testing::FieldsAre(0, "", ""));
}

TEST_P(Examples, TheWindowShowsTheStarsWhereTheyHaveMoved) {
  if (!std::filesystem::exists(built_program("galaxy_live")) ||
      run_program({"xvfb-run", "--help"}).status != 0) {
    GTEST_SKIP() << "it needs GLFW and xvfb-run";
  }
  run({"galaxy", "50", "40"});
  run({"xvfb-run", "--auto-servernum", "--server-args=-screen 0 800x800x24", "galaxy_live", "50", "40"});
  const Png window = png("galaxy_live.png");
  for (const Row& star : table("galaxy.csv")) {
    EXPECT_GT(window.brightness((star[0] + 4) * 100 - 0.5, (4 - star[1]) * 100 - 0.5), 0.3);
  }
  const auto lit = std::ranges::count_if(window.pixels, [](const auto& pixel) { return pixel[0] > 0; });
  EXPECT_LE(lit, 50 * 4);
}

/// Over all pairs, with the potential shifted to 0 at the cutoff.
struct Atoms {
  double kinetic = 0, potential = 0;
  std::vector<std::array<double, 3>> forces;
  std::set<std::size_t> at_cutoff;  ///< Rounding decides whether these feel one of their neighbours.

  Atoms(const Table& atoms, double box) : forces(atoms.size()) {
    const auto energy = [](double inverse6) { return 4 * inverse6 * (inverse6 - 1); };
    for (std::size_t i = 0; i < atoms.size(); ++i) {
      kinetic += speed_squared(atoms[i]) / 2;
      for (std::size_t j = 0; j < i; ++j) {
        double apart[3], r2 = 0;
        for (int axis = 0; axis < 3; ++axis) {
          apart[axis] = std::remainder(atoms[i][axis] - atoms[j][axis], box);
          r2 += apart[axis] * apart[axis];
        }
        if (std::abs(r2 - 6.25) < 1e-4) at_cutoff.insert({i, j});
        if (r2 >= 6.25) continue;
        const double inverse6 = std::pow(r2, -3);
        potential += energy(inverse6) - energy(std::pow(2.5, -6));
        for (int axis = 0; axis < 3; ++axis) {
          const double force = (48 * inverse6 - 24) * inverse6 / r2 * apart[axis];
          forces[i][axis] += force;
          forces[j][axis] -= force;
        }
      }
    }
  }
};

TEST_P(Examples, CellListsGiveTheForcesOfAllPairsAndKeepTheEnergy) {
  const double count = 864,
               box = std::cbrt(count / 0.8442);  // Four cells a side, so some are not neighbours.
  run({"atoms", "6", "0"});
  const Atoms before{table("atoms.csv"), box};
  EXPECT_NEAR(before.kinetic / count / 1.5, 1.44, 0.12) << "the temperature";
  run({"atoms", "6", "300"});
  const Table atoms = table("atoms.csv");
  ASSERT_EQ(atoms.size(), count);
  const Atoms after{atoms, box};

  EXPECT_NEAR(after.kinetic / before.kinetic, 0.5, 0.07) << "half of the heat goes into the bonds";
  EXPECT_NEAR((after.kinetic + after.potential) / count, (before.kinetic + before.potential) / count, 1e-3);
  EXPECT_LT(after.at_cutoff.size(), 10);
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    if (after.at_cutoff.contains(i)) continue;
    const Row force{atoms[i].begin() + 6, atoms[i].end()};
    ASSERT_THAT(force, testing::Pointwise(testing::DoubleNear(5e-3), after.forces[i])) << "atom " << i;
  }

  const Png slice = png("atoms.png");
  for (const Row& atom : atoms) {
    if (atom[2] > 0.8) continue;
    EXPECT_GT(slice.brightness(atom[0] / box * 639, atom[1] / box * 639), 0.1);
  }
}

constexpr int sea_width = 384, hump_x = 96, hump_y = 44;

double mass_of(const Table& sea) {
  double mass = 0;
  for (const Row& cell : sea) mass += cell[0];
  return mass;
}

/// Cells from the hump to the highest point east of it, by a parabola through three.
double crest_of(const Table& sea) {
  const auto depth = [&](int x) { return sea.at(hump_y * sea_width + hump_x + x)[0]; };
  int top = 10;
  for (int x = top; x < 60; ++x) top = depth(x) > depth(top) ? x : top;
  return top + (depth(top + 1) - depth(top - 1)) / (4 * depth(top) - 2 * depth(top + 1) - 2 * depth(top - 1));
}

TEST_P(Examples, ShallowWaterKeepsItsMassAndWavesTheirSpeed) {
  run({"shallow_water", "30", GetParam()});
  const Table early = table("shallow_water.csv");
  run({"shallow_water", "85", GetParam()});  // By now the ring touches the southern wall.
  const Table late = table("shallow_water.csv");

  // The hump holds 785 of the 76 million.
  EXPECT_NEAR(mass_of(late), mass_of(early), 2);
  const double calm_depth = late.at(hump_y * sea_width + 300)[0];
  const double speed = (crest_of(late) - crest_of(early)) * 20'000 / (55 * 100);
  EXPECT_NEAR(speed / std::sqrt(9.81 * calm_depth), 1, 0.03);

  // North of the jet the air turns left, which is drawn red, and south of it right.
  const Png chart = png("shallow_water.png");
  EXPECT_GT(chart.at(600, 135)[0], chart.at(600, 135)[2] + 50);
  EXPECT_GT(chart.at(600, 170)[2], chart.at(600, 170)[0] + 50);
}

TEST_P(Examples, SeveralDevicesMakeTheSameWeatherAsOne) {
  // The variable makes PoCL show two devices.
  const Outcome outcome = attempt({"POCL_DEVICES=pthread pthread", "shallow_water", "10", "all"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  if (outcome.err.find("chunk") == outcome.err.rfind("chunk"))
    GTEST_SKIP() << "there is one device: " << outcome.err;
  const Table shared = table("shallow_water.csv");
  run({"shallow_water", "10", GetParam()});
  const Table alone = table("shallow_water.csv");
  ASSERT_EQ(shared.size(), sea_width * 192);
  for (std::size_t i = 0; i < shared.size(); ++i) {
    for (int part = 0; part < 3; ++part)
      ASSERT_NEAR(shared[i][part], alone.at(i)[part], 5e-3) << "cell " << i;
  }
}

}  // namespace
}  // namespace kernwerk::test
