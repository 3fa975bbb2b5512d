#include <gmock/gmock.h>

#include <kernwerk/classify/classifier.hpp>
#include <kernwerk/classify/cluster.hpp>
#include <kernwerk/ct/projector.hpp>

#include "acting.hpp"

namespace kernwerk::test {
namespace {

TEST_P(Acting, AnXRayOfACubeOfWater) {
  const ct::Volume water{{.size = {20, 20, 20}}, std::vector<float>(8000, 0)};
  const ct::Projection projection = ct::projection_of({.view = ct::named_view("ap"),
                                                       .isocentre = water.grid.centre(),
                                                       .detector = {9, 9},
                                                       .pixels = {11, 11},
                                                       .parallel = true});
  EXPECT_THAT(ct::Projector(queue(), water).project(queue(), {&projection, 1}),
              testing::AllOf(testing::SizeIs(121), testing::Each(testing::FloatNear(20 * 0.022F, 1e-5F))));
}

TEST_P(Acting, AForestAndKMeansPartTwoClouds) {
  classify::Samples samples{{std::vector<classify::Band>(2), {{1, "dark"}, {2, "light"}}}};
  for (std::size_t i = 0; i < 600; ++i) {
    const auto level = static_cast<double>(i % 2 * 100 + i % 3);
    samples.values.insert(samples.values.end(), {level, level});
    samples.classes.push_back(static_cast<std::uint8_t>(i % 2));
  }
  const classify::Classifier forest{context(),
                                    train(samples, {.method = classify::Method::forest, .trees = 3})};
  const Buffer<std::uint8_t> classes{context(), samples.classes.size()};
  forest.predict(queue(), upload(std::vector<float>(samples.values.begin(), samples.values.end())), classes);
  EXPECT_EQ(queue().read(classes), samples.classes);
  EXPECT_THAT(cluster(context(), samples, {.classes = 2, .start = {0, 0, 9, 9}}).model.means,
              testing::ElementsAre(1, 1, 101, 101));
}

}  // namespace
}  // namespace kernwerk::test
