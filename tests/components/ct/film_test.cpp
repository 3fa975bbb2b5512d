#include "command/film.hpp"

#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

/// Through a round trunk, with a bone at x = 0.2 that adds 5%.
std::vector<float> trunk(std::size_t side, double scale = 1) {
  const double step = 2 / static_cast<double>(side);
  return sampled(centred({side, side, 1}, upright(step, step, 1)),
                 [&](const Vector& p) {
                   return scale * (6 * std::sqrt(std::max(0.0, 1 - p[0] * p[0] / 0.64)) +
                                   (std::abs(p[0] - 0.2) < 0.04 ? 0.3 : 0));
                 })
      .voxels;
}

TEST(Film, BoneStandsOutAndAirIsBlack) {
  const std::vector<float> film = as_film(trunk(100), 100);
  // From 0 to the peak, the bone's edge is a step of 0.04.
  EXPECT_GT(film[5058] - film[5055], 0.15);
  EXPECT_EQ(film[5000], 0);
  EXPECT_GT(film[5015], 0.01);
  EXPECT_LE(std::ranges::max(film), 1);
}

TEST(Film, DoesNotDependOnScaleOrResolutionOrASpeckOfMetal) {
  const std::vector<float> film = as_film(trunk(100), 100);
  EXPECT_LT(error_of(as_film(trunk(100, 1e-6), 100), film), 1e-4);
  const std::vector<float> finer = as_film(trunk(300), 300);
  std::vector<float> image = trunk(100);
  image[1050] *= 4;
  const std::vector<float> with_metal = as_film(image, 100);
  for (const std::size_t column : {15U, 30U, 50U, 60U, 80U}) {
    EXPECT_NEAR(finer[151 * 300 + 3 * column + 1], film[5000 + column], 0.03) << column;
    EXPECT_NEAR(with_metal[5000 + column], film[5000 + column], 0.01) << column;
  }
}

TEST(Film, SmoothsTheEdgesOfVoxels) {
  std::vector<float> steps(300);
  for (std::size_t n = 0; n < steps.size(); ++n) steps[n] = 5 + 0.01f * static_cast<float>(n - n % 3);
  const auto unevenness = [&](double voxel_pixels) {
    const std::vector<float> film = as_film(steps, 300, voxel_pixels);
    return std::abs(film[149] - 2 * film[150] + film[151]);
  };
  EXPECT_LT(unevenness(3), unevenness(0) / 10);
}

TEST(Film, TakesEmptyFlatAndThinImages) {
  EXPECT_THAT(as_film(std::vector{0.f, 0.f}, 1), ElementsAre(0, 0));
  for (const std::size_t width : {1U, 7U, 91U})
    EXPECT_THAT(as_film(std::vector(91, 2.2f), width), testing::Each(testing::FloatNear(0.45f, 0.1f)))
        << width;
  EXPECT_GT(as_film(std::vector{-1.f, 3.f}, 2).at(1), 0.4);
}

using RealFilm = test::DeviceTest;
KERNWERK_ON_EVERY_DEVICE(RealFilm);

TEST_P(RealFilm, OfThePelvisUsesAllGreysAndDoesNotFlicker) {
  SKIP_WITHOUT_SCANS();
  const Volume scan = read_volume(scan_path("abdomen_pelvis.nii.gz"));
  const Projector projector{queue(), scan};
  double last_mean = 0;
  for (int angle = 0; angle <= 90; angle += 2) {
    const Camera camera{.view = turned({}, angle),
                        .isocentre = scan.grid.centre(),
                        .detector = {600, 600},
                        .pixels = {64, 64}};
    std::vector<float> body = as_film(radiograph(queue(), projector, camera), 64);
    const double mean = std::accumulate(body.begin(), body.end(), 0.0) / 4096;
    EXPECT_TRUE(angle == 0 || std::abs(mean - last_mean) < 0.01) << angle;
    last_mean = mean;
    std::erase_if(body, [](float grey) { return grey < 0.05; });
    std::ranges::sort(body);
    EXPECT_GT(body.at(body.size() * 3 / 4) - body.at(body.size() / 4), 0.3) << angle;
  }
}

}  // namespace
}  // namespace kernwerk::ct
