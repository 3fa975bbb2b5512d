#include "reference/radiograph.hpp"
#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

constexpr ProjectorOptions smooth{.method = Method::trilinear, .storage = Storage::buffer};

class Radiographs : public test::DeviceTest {
 protected:
  /// Each kernel that the device would choose. Without a GPU, Oclgrind runs the one for textures.
  std::vector<ProjectorOptions> methods() const {
    std::vector<ProjectorOptions> all{{}, smooth};
    if (!test::leaves_out(device().kind() == DeviceKind::cpu, "textures, which a CPU does not choose"))
      all.push_back({.method = Method::trilinear, .storage = Storage::texture});
    return all;
  }

  std::vector<float> image(const Volume& volume, const Camera& camera,
                           const ProjectorOptions& options = {}) const {
    return radiograph(queue(), Projector{queue(), volume, options}, camera);
  }
};
KERNWERK_ON_EVERY_DEVICE(Radiographs);

double bead(const Vector& point, const Vector& centre, double sigma) {
  return 3000 * std::exp(-dot(point - centre, point - centre) / (2 * sigma * sigma));
}

/// Column and row, of the pixels within `reach` of `near`.
std::array<double, 2> centroid(const std::vector<float>& image, std::size_t width,
                               const std::array<double, 2>& near, double reach) {
  double mass = 0, x = 0, y = 0;
  for (std::size_t n = 0, line = 0; n < image.size(); line = ++n / width) {
    const auto column = static_cast<double>(n % width), row = static_cast<double>(line);
    if (std::hypot(column - near[0], row - near[1]) > reach) continue;
    mass += image[n];
    x += image[n] * column;
    y += image[n] * row;
  }
  return {x / mass, y / mass};
}

/// Noise in a sheared grid, with air on one side for rays to skip.
Volume noisy(const Sides& size, std::mt19937& random) {
  std::uniform_real_distribution<double> any{-1, 1};
  Rows steps = upright(1, -1.5, 2.5);
  for (Vector& step : steps) step = step + 0.3 * Vector{any(random), any(random), any(random)};
  return sampled(centred(size, steps, {300, -200, 900}),
                 [&](const Vector& p) { return p[0] > 303 ? -1000 : 400 + 1500 * any(random); });
}

TEST_P(Radiographs, AWaterCubeOf100MillimetresGivesItsAttenuation) {
  for (const ProjectorOptions& options : methods()) {
    const auto central = image(filled(centred({20, 10, 25}, upright(5, 10, 4)), 0),
                               {.detector = {1, 1}, .pixels = {1, 1}}, options);
    EXPECT_NEAR(central.at(0), 2.2, 1e-5);
  }
}

TEST_P(Radiographs, ExactImagesOfRandomScenesAreThoseOfFloat64) {
  std::mt19937 random{1};
  std::uniform_real_distribution<double> any{-1, 1};
  for (const Sides size : {Sides{1, 1, 1}, {5, 7, 1}, {1, 3, 67}, {17, 16, 15}, {53, 33, 19}}) {
    const Volume volume = noisy(size, random);
    const ProjectorOptions options{.mu_water = 0.02 + 0.01 * any(random), .air = -700 + 200 * any(random)};
    const Projector projector{queue(), volume, options};
    // The last source is inside the volume.
    for (const double sad : {1000., 100., 1e5, 0., 0.3}) {
      const Camera camera =
          framed({.view = turned({}, 180 * any(random), 90 * any(random), 180 * any(random)),
                  .sad = sad == 0 ? 1000 : sad,
                  .sid = 1500,
                  .pixels = {19, 17},
                  .parallel = sad == 0},
                 volume.grid);
      EXPECT_LT(error_of(radiograph(queue(), projector, camera), reference_image(volume, camera, options)),
                1e-4)
          << size[0] << " voxels wide, from " << sad;
    }
  }
}

// On a CPU, these poses have a kernel of their own.
TEST_P(Radiographs, ExactImagesOfAnOrbitAreThoseOfFloat64) {
  std::mt19937 random{5};
  std::uniform_real_distribution<double> any{-1, 1};
  for (const Sides size : {Sides{1, 1, 1}, {5, 7, 16}, {3, 1, 67}, {47, 17, 17}}) {
    for (const Rows& steps : {upright(1, 1.5, -0.7), Rows{{{0.9, 0.3, 0.1}, {0, -0.2, 0}, {0, 0, 2}}},
                              Rows{{{1, 0, 0}, {0, 0, 1}, {0, 1, -0.3}}}}) {
      Volume volume = noisy(size, random);
      volume.grid = centred(size, steps, {50, 60, 70});
      const Projector projector{queue(), volume};
      for (const double sad : {1000., 60., 0., 0.1}) {
        const Camera camera =
            framed({.view = turned({}, sad == 1000 ? 90.01 : 180 * any(random), 0, sad == 60 ? 180 : 0),
                    .sad = sad == 0 ? 1000 : sad,
                    .pixels = {10, 14},
                    .parallel = sad == 0},
                   volume.grid);
        EXPECT_LT(error_of(radiograph(queue(), projector, camera), reference_image(volume, camera)), 1e-4)
            << size[0] << " voxels wide, from " << sad;
      }
    }
  }
}

TEST_P(Radiographs, TrilinearImagesApproachTheIntegralOfTheInterpolatedVolume) {
  std::mt19937 random{2};
  for (const Sides size : {Sides{1, 1, 2}, {41, 9, 7}}) {
    const Volume volume = noisy(size, random);
    const Camera camera =
        framed({.view = turned({}, 40, 25, 10), .sad = 200, .pixels = {17, 11}}, volume.grid);
    const std::vector<double> reference = reference_image(volume, camera, smooth);
    for (ProjectorOptions options : methods()) {
      if (options.method == Method::exact) continue;
      options.step = 0.02;
      // Texture units have eight bits for a position between two voxels.
      EXPECT_LT(error_of(image(volume, camera, options), reference),
                options.storage == Storage::texture ? 4e-3 : 2e-4);
    }
  }
}

TEST_P(Radiographs, NothingBehindTheSourceCounts) {
  for (ProjectorOptions options : methods()) {
    options.step = 0.1;
    const Projector projector{queue(), filled(centred({9, 100, 9}), 0), options};
    Camera camera{.isocentre = {0, 30, 0}, .sad = 10, .detector = {1, 1}, .pixels = {1, 1}};
    EXPECT_NEAR(radiograph(queue(), projector, camera).at(0), 30 * 0.022, 0.003);
    camera.isocentre[1] = 70;
    EXPECT_EQ(radiograph(queue(), projector, camera).at(0), 0);
  }
}

TEST_P(Radiographs, RaysAlongFacesLeaveNoStripesAndRaysThatMissGiveZero) {
  for (const ProjectorOptions& options : methods()) {
    const Projector projector{queue(), filled(centred({10, 10, 10}, upright(2, 2, 2)), 0), options};
    for (const char* view : {"ap", "pa", "left", "right", "top", "bottom"}) {
      // Every ray runs along an edge of four voxels.
      const auto found =
          radiograph(queue(), projector,
                     {.view = named_view(view), .detector = {34, 34}, .pixels = {17, 17}, .parallel = true});
      for (int n = 0; n < 17 * 17; ++n) {
        const int ring = std::max(std::abs(n % 17 - 8), std::abs(n / 17 - 8));
        ASSERT_NEAR(found[Size{n}],
                    ring < 5   ? 0.44
                    : ring > 5 ? 0
                               : 0.22,
                    ring == 5 ? 0.2201 : 1e-5)
            << view << ' ' << n;
      }
    }
  }
}

TEST_P(Radiographs, ACentredBeadStaysCentredWhenTheDetectorRolls) {
  const Volume volume = sampled(centred({16, 16, 16}), [](const Vector& p) { return bead(p, {}, 2) - 1000; });
  for (const ProjectorOptions& options : methods()) {
    const Projector projector{queue(), volume, options};
    for (const double roll : {0, 90}) {
      const auto found = radiograph(
          queue(), projector, {.view = turned({}, 0, 0, roll), .detector = {35, 35}, .pixels = {70, 70}});
      EXPECT_THAT(centroid(found, 70, {}, 100), testing::Each(DoubleNear(34.5, 0.01)));
    }
  }
}

TEST_P(Radiographs, SixBeadsLieWhereTheMatrixPutsThem) {
  const Vector middle{100, -50, 700};
  std::vector<Vector> beads;
  for (const Vector& offset : upright(11, 12, 13))
    beads.insert(beads.end(), {middle + offset, middle - 0.9 * offset});
  const Volume volume = sampled(centred({36, 38, 40}, upright(-1, 1, 1), middle), [&](const Vector& p) {
    double hounsfield = -1000;
    for (const Vector& centre : beads) hounsfield += bead(p, centre, 1.1);
    return hounsfield;
  });
  const Camera camera{turned({}, 42, 33, 17), middle + Vector{1, 2, -1}, 300, 500, {64, 70}, {96, 80}};
  const auto matrix = projection_of(camera).matrix;
  for (ProjectorOptions options : methods()) {
    options.air = -990;
    const std::vector<float> found = image(volume, camera, options);
    for (const Vector& p : beads) {
      const auto row = [&](std::size_t n) {
        return dot({matrix[n][0], matrix[n][1], matrix[n][2]}, p) + matrix[n][3];
      };
      const std::array expected{row(0) / row(2), row(1) / row(2)};
      EXPECT_THAT(centroid(found, 96, expected, 10), Pointwise(DoubleNear(0.1), expected));
    }
  }
}

TEST_P(Radiographs, TheDefaultImageIsTheSameInAll48AxisOrdersAndAMetreAway) {
  const auto scene = [](const Grid& grid) {
    return sampled(grid, [centre = grid.centre()](const Vector& p) {
      return bead(p - centre, {3, -1, 4}, 2) - 500;
    });
  };
  const auto usual_image = [&](const Grid& grid) { return image(scene(grid), framed({}, grid, 21)); };
  const std::vector<float> first = usual_image(centred({12, 5, 8}, upright(1, 1.5, 2)));
  for (const Grid& grid : all_axis_orders({12, 5, 8}, {1, 1.5, 2}, {1000, 0, -1000})) {
    ASSERT_LT(error_of(usual_image(grid), first), 1e-5);
  }
  const std::size_t width = first.size() / 21,
                    brightest = Size{std::ranges::max_element(first) - first.begin()};
  EXPECT_GT(brightest % width, width / 2) << "the patient's left is on the right";
  EXPECT_LT(brightest / width, 10U) << "the head is up";
}

TEST_P(Radiographs, CoarseVoxelsOnFinePixelsLeaveNoBands) {
  // The attenuation rises evenly to the patient's left, so a row of pixels must too.
  const Volume ramp =
      sampled(centred({21, 21, 21}, upright(3, 3, 3)), [](const Vector& p) { return 20 * p[0]; });
  const Camera camera{.view = turned({}, 0, 12), .detector = {40, 0.2}, .pixels = {200, 1}};
  for (const ProjectorOptions& options : methods()) {
    const std::vector<float> row = image(ramp, camera, options);
    const double mean_rise = (row.back() - row.front()) / 199;
    double worst = 0;
    for (std::size_t n = 1; n < row.size(); ++n)
      worst = std::max(worst, std::abs((row[n] - row[n - 1]) / mean_rise - 1));
    // A pixel is 11 of the 256 places that a texture unit knows between two voxels.
    const double limit = options.storage == Storage::texture ? 0.25 : 0.1;
    EXPECT_EQ(worst < limit, options.method == Method::trilinear) << worst;
  }
}

TEST_P(Radiographs, BatchesOfAnyLengthHoldEachPosesOwnImage) {
  std::mt19937 random{3};
  const Volume volume = noisy({9, 8, 7}, random);
  const Projector projector{queue(), volume};
  std::vector<Projection> projections;
  std::vector<float> singles;
  for (int n = 0; n < 67; ++n) {
    const Camera camera = framed({.view = turned({}, 7 * n, n % 3), .pixels = {17, 3}}, volume.grid);
    projections.push_back(projection_of(camera));
    std::ranges::copy(radiograph(queue(), projector, camera), std::back_inserter(singles));
  }
  for (const std::size_t count : {0U, 2U, 33U, 67U}) {
    const Buffer<float> guarded{context(), std::vector(count * 51 + 2, -7.f)};
    projector.project(queue(), {projections.data(), count}, guarded.view(1, count * 51));
    std::vector<float> expected{-7, -7};
    expected.insert(expected.begin() + 1, singles.data(), singles.data() + count * 51);
    EXPECT_EQ(queue().read(guarded), expected) << count;
  }
}

double correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto count = static_cast<double>(a.size());
  const double mean_a = std::reduce(a.begin(), a.end()) / count,
               mean_b = std::reduce(b.begin(), b.end()) / count;
  double aa = 0, bb = 0, ab = 0;
  for (std::size_t n = 0; n < a.size(); ++n) {
    aa += (a[n] - mean_a) * (a[n] - mean_a);
    bb += (b[n] - mean_b) * (b[n] - mean_b);
    ab += (a[n] - mean_a) * (b[n] - mean_b);
  }
  return aa * bb == 0 ? 0 : ab / std::sqrt(aa * bb);
}

/// By a 3 x 3 filter, with the outermost pixels repeated.
std::vector<double> filtered(const float* image, int width, int height, const std::array<int, 9>& weights) {
  std::vector<double> result(Size{width * height});
  for (int n = 0; n < width * height * 9; ++n) {
    const int x = std::clamp(n / 9 % width + n % 3 - 1, 0, width - 1),
              y = std::clamp(n / 9 / width + n % 9 / 3 - 1, 0, height - 1);
    result[Size{n / 9}] += weights[Size{n % 9}] * double{image[y * width + x]};
  }
  return result;
}

TEST_P(Radiographs, ScoresAreTheCorrelationsOfFloat64) {
  std::mt19937 random{4};
  const Volume volume = noisy({9, 8, 7}, random);
  const Projector projector{queue(), volume};
  for (const std::array<int, 2> size : {std::array{1, 1}, {17, 1}, {71, 59}}) {
    std::vector<Projection> projections;
    for (const double angle : {0, 3, 50}) {
      projections.push_back(projection_of(
          framed({.view = turned({}, angle, angle), .pixels = {Size{size[0]}, Size{size[1]}}}, volume.grid)));
    }
    const std::vector<float> images = projector.project(queue(), projections);
    // An offset like this one cancels sums of squares.
    std::vector<float> xray(images.data(), images.data() + images.size() / 3);
    for (float& pixel : xray) pixel = 30000 - 500 * pixel + static_cast<float>(random() % 20);
    const std::vector<Score> scores = projector.score(queue(), projections, Buffer<float>{context(), xray});
    ASSERT_EQ(scores.size(), 3U);
    for (std::size_t n = 0; n < 3; ++n) {
      const auto by = [&](const std::array<int, 9>& weights) {
        return correlation(filtered(&images[n * xray.size()], size[0], size[1], weights),
                           filtered(xray.data(), size[0], size[1], weights));
      };
      EXPECT_NEAR(scores[n].ncc, by({0, 0, 0, 0, 1}), 1e-4);
      EXPECT_NEAR(scores[n].gradient,
                  (by({-1, 0, 1, -2, 0, 2, -1, 0, 1}) + by({-1, -2, -1, 0, 0, 0, 1, 2, 1})) / 2, 1e-4);
    }
  }
  EXPECT_TRUE(projector.score(queue(), {}, {}).empty());
}

TEST_P(Radiographs, WhatCannotBeTracedIsRefused) {
  const auto refuses = [&](const std::string& cause, const Volume& volume, const Camera& camera,
                           const ProjectorOptions& options = {}) {
    return fails_with(ErrorKind::invalid_argument, {cause}, [&] { image(volume, camera, options); });
  };
  const Volume speck = filled({{1, 1, 1}}, 0);
  const Camera camera{.detector = {1, 1}, .pixels = {2, 2}};
  EXPECT_TRUE(refuses("voxels a side", {}, camera));
  EXPECT_TRUE(refuses("fill", {{{2, 1, 1}}, {0}}, camera));
  EXPECT_TRUE(refuses("three dimensions", {{.size = {1, 1, 1}, .steps = {}}, {0}}, camera));
  EXPECT_TRUE(refuses("water", speck, camera, {.mu_water = NAN}));
  EXPECT_TRUE(refuses("pixels", speck, {.detector = {1, 1}, .pixels = {max_image_side + 1, 1}}));
  EXPECT_TRUE(
      refuses("direction", speck, {.view = {.forward = {0, 0, 1}}, .detector = {1, 1}, .pixels = {2, 2}}));

  const Projector projector{queue(), speck};
  const std::vector<Projection> one{projection_of(camera)}, singular{{.pixels = {2, 2}}};
  const Buffer<float> small{context(), 3};
  EXPECT_TRUE(
      fails_with(ErrorKind::invalid_argument, {"singular"}, [&] { projector.project(queue(), singular); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::invalid_argument, {"3 pixels"}, [&] { projector.project(queue(), one, small); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::invalid_argument, {"3 pixels"}, [&] { projector.score(queue(), one, small); }));
}

TEST_P(Radiographs, TheRealPelvisHasItsKnownValuesAndTheStatedErrors) {
  SKIP_WITHOUT_SCANS();
  const Volume pelvis = read_volume(scan_path("abdomen_pelvis.nii.gz"));
  Camera camera{{}, {-3.5, -161.3, 260.8}, 1000, 1500, {600, 450}, {128, 96}};
  const Projector exact{queue(), pelvis};
  const std::vector<float> found = radiograph(queue(), exact, camera);
  EXPECT_NEAR(std::accumulate(found.begin(), found.end(), 0.0) / (128 * 96), 3.850765, 2e-5);
  EXPECT_NEAR(std::ranges::max(found), 6.317099, 2e-5);

  camera.view = turned({}, 25, 10);
  camera.pixels = {16, 12};
  EXPECT_LT(error_of(radiograph(queue(), exact, camera), reference_image(pelvis, camera)), 1e-5);
  EXPECT_LT(
      error_of(image(pelvis, camera, {.method = Method::trilinear}), reference_image(pelvis, camera, smooth)),
      2e-3);
}

TEST_P(Radiographs, TheRegistrationExampleFindsItsPose) {
  std::vector command{test::built_program("registration")};
  // Otherwise it takes the phantom, which is larger.
  if (std::filesystem::exists(SCANS_DIR)) command.push_back(scan_path("abdomen_pelvis.nii.gz"));
  const test::Outcome outcome = test::run_program(command, {"KERNWERK_DEVICE=" + GetParam()});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex(
                               "from 10.0 mm and 5.0 degrees away to 0.[0-4].. mm and 0.[01].. degrees"));
}

}  // namespace
}  // namespace kernwerk::ct
