// `kernwerk classify`, as users run it.

#include <gmock/gmock.h>

#include <cmath>

#include "classify/scenes.hpp"

namespace kernwerk::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

class ClassifyProgram : public testing::Test {
 protected:
  std::string file(const std::string& name) const { return folder.path() / name; }

  Outcome succeed(const Words& command, const Words& environment = {}) const {
    Outcome outcome = run_program(command, environment);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    return outcome;
  }

  /// A command that maps a scene of several chunks.
  Words large_job() const {
    folder.write("model.json", to_json(train(classify::read_samples({{image}}, {labels}).samples)));
    const std::string large =
        translate(image, file("large.tif"), {"-outsize", "1536", "1280", "-co", "TILED=YES"});
    return program + Words{"predict", large, "--model", file("model.json"), "-o", file("map.tif")};
  }

  ScratchFolder folder;
  Stripes stripes;
  std::string image = stripes.save(file("scene.tif"));
  std::string labels = folder.write("labels.geojson", geojson(boxes_in_stripes({"0", "43", "270", "584"})));
  Words program{built_program("kernwerk"), "classify"};
};

TEST_F(ClassifyProgram, TrainsPredictsAndAssesses) {
  EXPECT_THAT(succeed(program + Words{"train", image, "--labels", labels, "--field", "CLASS", "--bands",
                                      "1-7", "--method", "ml", "-o", file("model.json")})
                  .out,
              ContainsRegex("584 +160 +2\n"));
  EXPECT_THAT(
      succeed(program + Words{"predict", image, "--model", file("model.json"), "-o", file("map.tif")}).out,
      ContainsRegex("270 +480 +25.00% +43.20\n"));
  EXPECT_EQ(band_of(file("map.tif")), stripes.truth({0, 43, 270, 584}));
  EXPECT_THAT(
      succeed(program +
              Words{"assess", image, "--labels", labels, "--method", "mindist", "-o", file("scores.json")})
          .out,
      AllOf(HasSubstr("each of 8 polygons held out"), HasSubstr("100.00% (640 of 640), kappa 1.0000")));
  EXPECT_THAT(bytes_in(file("scores.json")), HasSubstr(R"("overall_accuracy": 1.0)"));
}

TEST_F(ClassifyProgram, KeepsTheSettingsOfTrainingInTheModel) {
  succeed(program + Words{"train",
                          image,
                          "--labels",
                          labels,
                          "--method",
                          "knn",
                          "--standardise",
                          "--mask-band",
                          "7",
                          "--clear",
                          "-2--1,0-60",
                          "--clear",
                          "70",
                          "--mask-bits",
                          "8-9,12",
                          "--nodata",
                          "None",
                          "--scale",
                          "1e-4",
                          "--offset",
                          "-0.1,0,0,0,0,0",
                          "-o",
                          file("model.json")});
  const classify::Model model = classify::load_model(file("model.json"));
  const classify::Exclusions& exclusions = model.schema.exclusions;
  EXPECT_EQ(exclusions.clear, (std::vector<classify::Interval>{{-2, -1}, {0, 60}, {70, 70}}));
  EXPECT_EQ(exclusions.mask_bits, 0x1300);
  EXPECT_TRUE(std::isnan(exclusions.nodata.value_or(0)));
  EXPECT_TRUE(model.options.standardise);
  EXPECT_EQ(model.schema.bands[0].offset, -0.1);
  EXPECT_EQ(model.schema.bands[5].scale, 1e-4);
}

TEST_F(ClassifyProgram, Clusters) {
  EXPECT_THAT(
      succeed(program + Words{"cluster", image, "--classes", "4", "-o", file("map.tif"), "--json"}).out,
      HasSubstr(R"("name": "cluster 4")"));
  const std::vector<int> map = band_of(file("map.tif"));
  EXPECT_THAT((std::array{map[0], map[12], map[24], map[36]}), testing::UnorderedElementsAre(1, 2, 3, 4));
  EXPECT_EQ(map, stripes.truth({map[0], map[12], map[24], map[36]}));
}

TEST_F(ClassifyProgram, MistakesEndWithAMessageAndNoFile) {
  const Words before = names_in(folder.path());
  const Words training{"train", image, "--labels", labels, "-o", file("model.json")};
  for (const auto& [words, message] :
       {std::pair{training + Words{"--k", "3"}, "--k needs --method knn"},
        {training + Words{"--standardise"}, "--standardise needs --method mindist or knn"},
        {training + Words{"--mask-band", "7", "--clear", "7-4"}, "'7-4'"},
        {training + Words{"--mask-band", "7", "--mask-bits", "1024"}, "numbers of bits"},
        {training + Words{"--bands", "1-9"}, "the bands are 1 to 7"},
        {{"predict", image, "--model", labels, "-o", file("map.tif")}, "not a model"}}) {
    const Outcome outcome = run_program(program + words);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(names_in(folder.path()), before);
}

TEST_F(ClassifyProgram, AnInterruptionKeepsTheOldMap) {
  const Words job = large_job();
  folder.write("map.tif", "old");
  const Words before = names_in(folder.path());
  // The limit on a file's size sends its signal in the middle of the map.
  EXPECT_GT(run_program(Words{"prlimit", "--core=0", "--fsize=4000"} + job).status, 0);
  EXPECT_EQ(bytes_in(file("map.tif")), "old");
  EXPECT_EQ(names_in(folder.path()), before);
}

TEST_F(ClassifyProgram, AllDevicesAndSeveralRanksWriteTheSameFile) {
  const Words job = large_job() + Words{"--majority", "3", "--confidence"};
  const std::string table = succeed(job).out, alone = bytes_in(file("map.tif"));
  const auto expect_same = [&](const Words& command, const Words& environment = {}) {
    folder.write("map.tif", "old");
    const Outcome outcome = succeed(command, environment);
    EXPECT_EQ(outcome.out, table);
    EXPECT_TRUE(bytes_in(file("map.tif")) == alone);
    return outcome.err;
  };
  const std::string report = expect_same(job + Words{"--device", "all"}, {"POCL_DEVICES=pthread pthread"});
  if (!test::leaves_out(devices().size() == 1 && !test::is_pocl(devices()[0]),
                        "the report of two devices, which only PoCL can show")) {
    EXPECT_THAT(report, ContainsRegex("chunks\n.*: [0-9]+ of [0-9]+ chunks\n"));
  }

  if (std::string_view{MPIRUN}.empty()) GTEST_SKIP() << "this build has no MPI";
  const Words mpirun{MPIRUN, "--allow-run-as-root", "--oversubscribe"};
  EXPECT_THAT(expect_same(mpirun + Words{"-n", "2"} + job), HasSubstr("rank 1, "));

  folder.write("map.tif", "old");
  translate(file("large.tif"), file("other.tif"), {"-scale", "0", "1", "1", "2", "-co", "TILED=YES"});
  const Words before = names_in(folder.path());
  for (const auto& [scene, message] :
       {std::pair{"missing.tif", "rank 1: .*missing.tif"}, {"other.tif", "image 1: .* in rank 0, but "}}) {
    Words other = job;
    std::ranges::replace(other, file("large.tif"), file(scene));
    const Outcome outcome = run_program(mpirun + Words{"-n", "1"} + job + Words{":", "-n", "1"} + other);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, ContainsRegex(message));
    EXPECT_EQ(bytes_in(file("map.tif")), "old");
    EXPECT_EQ(names_in(folder.path()), before);
  }
}

}  // namespace
}  // namespace kernwerk::test
