#include <gmock/gmock.h>

#include <cmath>

#include <kernwerk/classify/areas.hpp>

#include "compute/training.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;

using Accuracy = DeviceTest;

TEST_P(Accuracy, HoldingOutPolygonsExposesAModelThatOnlyRemembers) {
  // Each polygon lies nearest to those of the other class.
  Samples samples{{std::vector<Band>(3), {{1}, {2}}}};
  for (int sample = 0; sample < 120; ++sample) {
    const int polygon = sample / 10;
    samples.values.insert(samples.values.end(), {100.0 * polygon + sample % 10, 0, 0});
    samples.classes.push_back(polygon % 2 == 1);
    samples.groups.push_back(static_cast<std::uint64_t>(polygon));
  }
  const TrainOptions nearest{.method = Method::knn, .k = 1};
  EXPECT_EQ(cross_validate(context(), samples, nearest, {Holdout::pixels}).overall(), 1);
  const Assessment again = assess(context(), train(samples, nearest), samples);
  EXPECT_EQ(again.overall(), 0);
  EXPECT_EQ(again.procedure, "each of 12 polygons held out in turn");

  std::vector<bool> first_two(120);
  std::fill_n(first_two.begin(), 20, true);
  const Assessment rest = assess(context(), train(subset(samples, first_two), nearest), samples);
  EXPECT_EQ(rest.confusion, (std::vector<std::vector<std::size_t>>{{0, 50, 0}, {0, 50, 0}}));
}

/// Rows of noise below `levels`, whose classes can only be remembered.
Samples noise_rows(std::size_t rows, std::size_t levels, std::uint64_t seed) {
  Samples samples{{std::vector<Band>(3), {{1}, {2}}}};
  Random random{seed};
  for (std::size_t row = 0; row < rows; ++row) {
    for (int band = 0; band < 3; ++band) samples.values.push_back(static_cast<double>(random.below(levels)));
    samples.classes.push_back(random.below(2) == 1);
  }
  return samples;
}

Samples joined(Samples first, const Samples& second) {
  first.values.insert(first.values.end(), second.values.begin(), second.values.end());
  first.classes.insert(first.classes.end(), second.classes.begin(), second.classes.end());
  return first;
}

TEST_P(Accuracy, RowsWithoutPlacesAreKnownByTheirValues) {
  const Model model =
      model_from_json(to_json(train(noise_rows(300, 9999, 1), {.method = Method::knn, .k = 1})));
  EXPECT_LT(assess(context(), model, noise_rows(299, 9999, 1)).overall(), 0.65);
  EXPECT_EQ(assess(context(), model, joined(noise_rows(7, 9999, 1), noise_rows(100, 9999, 2))).samples(),
            100);

  // With few levels, half of all new rows equal a training row by chance.
  const Model coarse = train(noise_rows(700, 10, 1), {.method = Method::knn, .k = 1});
  EXPECT_EQ(assess(context(), coarse, noise_rows(500, 10, 2)).samples(), 500);
  EXPECT_THAT(assess(context(), coarse, noise_rows(500, 10, 1)).procedure, testing::HasSubstr("held out"));
}

TEST_P(Accuracy, AModelOfManyRowsRemembersASampleOfThem) {
  const Model model = train(noise_rows(100'000, 9999, 1), {.method = Method::mindist});
  EXPECT_LT(to_json(model).size(), 200'000);
  EXPECT_EQ(assess(context(), model, noise_rows(1000, 9999, 2)).samples(), 1000);
  // Only the sixth of the new rows that it would have remembered are known to be new.
  const Assessment mixed =
      assess(context(), model, joined(noise_rows(3000, 9999, 1), noise_rows(1000, 9999, 2)));
  EXPECT_THAT(mixed.samples(), testing::AllOf(testing::Gt(120), testing::Lt(210)));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"cannot be told", "--holdout none"},
                         [&] { assess(context(), model, noise_rows(9, 9999, 2)); }));
}

KERNWERK_ON_EVERY_DEVICE(Accuracy);

TEST(Footprints, StaySmallAndCoverEveryPixel) {
  for (const int length : {1, 300}) {
    Samples samples = noise_rows(20, 9999, 1);
    samples.places.pixels.resize(20);
    Footprint& fine = samples.places.polygons = {"", {0, 1, 0, 0, 0, 1}};
    for (int run = 0; run < (length == 1 ? 140'000 : 40'000); ++run) {
      const int first = run % 100 * 999 + run / 100 % 7;
      fine.runs.push_back({run / 100, first, first + length, static_cast<std::uint64_t>(run % 100)});
    }
    const Footprint kept =
        model_from_json(to_json(train(samples, {.method = Method::mindist}))).ground.polygons;
    EXPECT_LE(kept.runs.size(), length == 1 ? 1 << 17 : 1 << 14);
    const int side = static_cast<int>(kept.transform[1]);
    const auto covers = [&](int row, int column) {
      const std::pair cell{row / side, column / side};
      const auto run = std::ranges::upper_bound(kept.runs, cell, {}, [](const Footprint::Run& one) {
        return std::pair{one.row, one.end};
      });
      return run != kept.runs.end() && run->row == cell.first && run->first <= cell.second;
    };
    for (std::size_t i = 0; i < fine.runs.size(); i += 37) {
      const Footprint::Run& run = fine.runs[i];
      ASSERT_TRUE(covers(run.row, run.first) && covers(run.row, run.end - 1)) << i;
    }
  }
}

TEST(AreaEstimator, CopesWithThinStrataAndUnmappedClasses) {
  // Class 2 has one point, class 3 is not on the map, and a tenth of the map is unclassified.
  Assessment counts{{{1}, {2}, {3}}, {{8, 0, 0, 1}, {0, 1, 0, 1}, {2, 0, 0, 0}}};
  const AreaEstimates result = estimate_areas(counts, {800, 100, 0, 100});
  EXPECT_NEAR(result.overall.value, 0.74, 1e-12);
  EXPECT_NEAR(result.classes[0].hectares.value, 690, 1e-9);
  EXPECT_NEAR(result.classes[2].hectares.value, 160, 1e-9);
  EXPECT_NEAR(result.classes[2].hectares.margin, 1.96 * std::sqrt(800 * 800 * 0.16 / 9 + 100 * 100 * 0.25),
              1e-9);
  EXPECT_EQ(result.classes[2].producers.value, 0);
  EXPECT_TRUE(std::isnan(result.classes[2].users.value));
  EXPECT_THAT(result.counts.notices, testing::ElementsAre(testing::HasSubstr("class 2 has only one")));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"no labelled point lies in class 3", "50%"}, [&] {
    estimate_areas(counts, {800, 100, 1000, 100});
  }));
}

TEST(Assessments, FollowTheDefinitions) {
  const Assessment assessment{{{1}, {2}, {3}}, {{20, 5, 0, 0}, {10, 15, 0, 0}, {0, 0, 0, 0}}};
  EXPECT_DOUBLE_EQ(assessment.overall(), 0.7);
  EXPECT_NEAR(assessment.kappa(), 0.4, 1e-12);
  EXPECT_DOUBLE_EQ(assessment.producers(0), 0.8);
  EXPECT_DOUBLE_EQ(assessment.users(0), 2 / 3.0);
  EXPECT_DOUBLE_EQ(assessment.f1(1), 2 / 3.0);
  EXPECT_TRUE(std::isnan(assessment.f1(2)));
}

}  // namespace
}  // namespace kernwerk::test
