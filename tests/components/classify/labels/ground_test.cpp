// What a model knows of where it was trained.

#include <fmt/core.h>

#include "classify/labels/fixture.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::HasSubstr;

class TrainingGround : public DeviceTest, protected WithStripes {
 protected:
  Assessment assessed(const Model& model, const SceneFiles& scene, const LabelFiles& labels) const {
    return assess(context(), model, read_samples(scene, labels, &model).samples);
  }

  /// Of the upper box in each stripe.
  Model upper_model() const {
    const Words boxes = boxes_in_stripes();
    const Samples samples =
        read_samples({{image}}, labels_of({boxes[0], boxes[2], boxes[4], boxes[6]})).samples;
    return model_from_json(to_json(train(samples, {Method::mindist})));
  }
};

TEST_P(TrainingGround, IsKnownOnEveryGrid) {
  const Model model = upper_model();
  const Words boxes = boxes_in_stripes();
  const LabelFiles lower{folder.write("lower.geojson", geojson({boxes[1], boxes[3], boxes[5], boxes[7]}))};
  for (const std::string& scene :
       {image, translate(image, file("clipped.tif"), {"-srcwin", "5", "4", "43", "36"}),
        translate(image, file("shifted.tif"), {"-a_ullr", "500040", "1899980", "501480", "1898780"}),
        translate(image, file("fine.tif"), {"-tr", "10", "10", "-r", "cubic"}),
        translate(image, file("coarse.tif"), {"-tr", "70", "70", "-r", "average"}),
        warp(image, file("degrees.tif"), {"-t_srs", "EPSG:4326", "-r", "bilinear"}),
        warp(image, file("next_zone.tif"), {"-t_srs", "EPSG:32616"})}) {
    const std::size_t new_pixels = read_samples({{scene}}, lower).samples.classes.size();
    EXPECT_EQ(assessed(model, {{scene}}, labels_of(boxes)).samples(), new_pixels) << scene;
  }
}

TEST_P(TrainingGround, IsKnownByItsValuesWhenItsCoordinatesChange) {
  const std::string moved =
      translate(image, file("moved.tif"), {"-a_ullr", "503000", "1900000", "504440", "1898800"});
  const Model model = upper_model();
  const LabelFiles labels = labels_of({box("1", 102, 2, 8, 10), box("1", 102, 22, 3, 3)});
  EXPECT_EQ(assessed(model, {{moved}}, labels).samples(), 9);
}

TEST_P(TrainingGround, ANeighbouringPolygonIsNew) {
  const Model model = upper_model();
  EXPECT_EQ(assessed(model, {{image}}, labels_of({box("1", 2, 12, 8, 3), box("2", 14, 11, 8, 3)})).samples(),
            24);
}

TEST_P(TrainingGround, AnotherDateIsNotScoredAboveTheModelItself) {
  const Model model =
      train(read_samples({{image}}, labels_of(boxes_in_stripes())).samples, {Method::mindist});
  // The first two stripes change places, which models trained afresh do not mind.
  for (int band = 0; band < Stripes::bands; ++band) {
    for (int pixel = 0; pixel < 12 * 40; ++pixel)
      std::swap(stripes.at(band, pixel % 12, pixel / 12), ++stripes.at(band, 12 + pixel % 12, pixel / 12));
  }
  const Assessment later =
      assessed(model, {{stripes.save(file("later.tif"))}}, labels_of(boxes_in_stripes()));
  EXPECT_EQ(later.overall(), 0.5);
  EXPECT_THAT(later.procedure, HasSubstr("nothing held out"));
}

class ChiapasGround : public TrainingGround {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(SHARED_DATA)) GTEST_SKIP() << SHARED_DATA " is not on this machine";
    TrainingGround::SetUp();
  }

  std::string scene = SHARED_DATA "/scenes/chiapas/LE70220491999322EDC01_stack.tif";
  LabelFiles polygons{SHARED_DATA "/scenes/chiapas/training_data.shp", "id"};
};

TEST_P(ChiapasGround, AForestIsNeverScoredOnItsOwnPolygons) {
  const Model model =
      train(read_samples({{scene}, {"1-7"}}, polygons).samples, {.method = Method::forest, .trees = 15});
  // Points all over the polygons, also in their corners and on pixels whose centres lie outside.
  const Samples fine =
      read_samples({{translate(scene, file("fine.vrt"), {"-b", "1", "-tr", "7", "7"})}}, polygons).samples;
  const std::array<double, 6>& grid = fine.places.polygons.transform;
  std::string points = "x,y,class\n";
  for (std::size_t i = 0; i < fine.classes.size(); i += 7) {
    points += fmt::format("{},{},{}\n", grid[0] + grid[1] * (fine.places.pixels[i][0] + 0.5),
                          grid[3] + grid[5] * (fine.places.pixels[i][1] + 0.5), fine.classes[i] + 1);
  }
  for (const Assessment& result :
       {assessed(model, {{translate(scene, file("clipped.tif"), {"-srcwin", "1", "0", "249", "250"})}},
                 polygons),
        assessed(model, {{warp(scene, file("degrees.tif"), {"-t_srs", "EPSG:4326", "-r", "bilinear"})}},
                 polygons),
        assessed(model, {{scene}}, {folder.write("points.csv", points)})}) {
    EXPECT_THAT(result.procedure, HasSubstr("polygons held out in turn"));
    EXPECT_NEAR(result.overall(), 0.72, 0.1);
  }
}

TEST_P(ChiapasGround, AModelOfVersion1KnowsItsPolygonsOrRefuses) {
  const Model model = load_model(SHARED_DATA "/release-0.1/mindist.json");
  for (const std::string& same :
       {scene, translate(scene, file("clipped.tif"), {"-srcwin", "1", "0", "249", "250"})})
    EXPECT_EQ(assessed(model, {{same}}, polygons).procedure, "each of 30 polygons held out in turn");
  EXPECT_TRUE(refuses({"version 1", "Train it again", "--holdout none"}, [&] {
    assessed(model, {{translate(scene, file("coarse.tif"), {"-tr", "45", "45"})}}, polygons);
  }));
}

KERNWERK_ON_EVERY_DEVICE(TrainingGround);
KERNWERK_ON_EVERY_DEVICE(ChiapasGround);

}  // namespace
}  // namespace kernwerk::test
