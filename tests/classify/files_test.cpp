// Most scenes here have seven bands of Int16, so that they share their kernels.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include <kernwerk/group.hpp>

#include "classify/reference.hpp"
#include "classify/scenes.hpp"
#include "compute/training.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Maps : public DeviceTest {
 protected:
  std::string file(const std::string& name) const { return folder.path() / name; }

  LabelFiles labels_of(const Words& features) const {
    return {folder.write("labels.geojson", geojson(features))};
  }

  Model train_on(const SceneFiles& scene, const Words& features = boxes_in_stripes()) const {
    return train(read_samples(scene, labels_of(features)).samples);
  }

  std::vector<int> map_of(const Model& model, const SceneFiles& scene, const MapOptions& options = {}) {
    summary = write_map({device()}, model, scene, file("map.tif"), options);
    return band_of(file("map.tif"));
  }

  /// A file for each band, under Sentinel-2's names.
  Words split_into_bands() const {
    Words files;
    for (const char* name : {"B02", "B03", "B04", "B08", "B8A", "B11", "B12"}) {
      files.push_back(translate(image, file(fmt::format("T15_{}_20m.tif", name)),
                                {"-b", std::to_string(files.size() + 1)}));
    }
    return files;
  }

  static testing::AssertionResult refuses(const Words& parts, const std::function<void()>& call) {
    return fails_with(ErrorKind::invalid_argument, parts, call);
  }

  ScratchFolder folder;
  Stripes stripes;
  std::string image = stripes.save(file("scene.tif"));
  MapSummary summary;
};

TEST_P(Maps, HaveWhatAGisNeeds) {
  const Model model =
      train_on({{image}}, boxes_in_stripes({R"("crop")", R"("Forest")", R"("R\u00edo <&>")", R"("water")"}));
  EXPECT_EQ(map_of(model, {{image}}, {.confidence = true, .quick_look = file("look.png")}), stripes.truth());
  EXPECT_THAT(
      info(file("map.tif")),
      AllOf(HasSubstr("UTM zone 15N"), HasSubstr("Origin = (500000.0"), HasSubstr("Block=256x256 Type=Byte"),
            HasSubstr("COMPRESSION=DEFLATE"), HasSubstr("NoData Value=255"), HasSubstr("2: Forest"),
            HasSubstr("3: R\xc3\xado <&>"), HasSubstr("4: 40,100,200,255")));
  EXPECT_THAT(band_of(file("map.tif"), 2), testing::Each(100));
  EXPECT_DOUBLE_EQ(summary.hectares[2], 12 * 40 * 0.09);
  EXPECT_THAT(summary.notices, testing::IsEmpty());

  // The map is 20 times enlarged, with water on its right; the legend has a swatch of that colour.
  const std::vector<int> blue = band_of(file("look.png"), 3);
  const std::size_t width = blue.size() / 800;
  EXPECT_EQ(blue[959], 200);
  EXPECT_EQ(blue[(16 + 3 * 28 + 10) * width + 960 + 16 + 10], 200);
  EXPECT_EQ(assess_map(file("map.tif"), {file("labels.geojson")}).correct(), 640);
}

TEST_P(Maps, KeepTheUsersCodesInATypeWideEnough) {
  for (const auto& [codes, type] : {std::pair{std::array{584, 0, 270, 43}, "Type=UInt16"},
                                    {{255, 254, 1, 0}, "Type=UInt16"},
                                    {{-1, 70'000, 0, 3}, "Type=Int32"}}) {
    std::array<std::string, 4> labels;
    std::ranges::transform(codes, labels.begin(), [](int code) { return std::to_string(code); });
    EXPECT_EQ(map_of(train_on({{image}}, boxes_in_stripes(labels)), {{image}}), stripes.truth(codes));
    EXPECT_THAT(info(file("map.tif")), HasSubstr(type));
  }
}

TEST_P(Maps, EverySampleTypeAndLayoutGivesTheSameSamples) {
  const LabelFiles labels = labels_of(boxes_in_stripes());
  const Samples expected = read_samples({{image}}, labels).samples;
  ASSERT_EQ(expected.classes.size(), 640);
  EXPECT_EQ(expected.values[7 + 3], stripes.at(3, 3, 2));
  for (const char* type : {"Byte", "UInt16", "Int32", "UInt32", "Float32", "Float64"}) {
    const std::string other = stripes.save(file("other.tif"), {"-ot", type, "-co", "INTERLEAVE=BAND"});
    EXPECT_EQ(read_samples({{other}}, labels).samples.values, expected.values) << type;
  }
  const Words files = split_into_bands();
  for (const Words& images : {files, {stack(files, file("stack.vrt"))}, {stripes.save(file("e.img"))}}) {
    EXPECT_EQ(read_samples({images}, labels).samples.values, expected.values);
    EXPECT_EQ(map_of(train_on({images}), {images}), stripes.truth());
  }
}

TEST_P(Maps, BandsAreMatchedByNameOrRefused) {
  Words files = split_into_bands();
  const Model model = train_on({files});
  std::sort(files.begin(), files.end());
  EXPECT_EQ(map_of(model, {files}), stripes.truth());
  EXPECT_EQ(map_of(model, {{stack(files, file("sorted.vrt"))}}), stripes.truth());
  files.pop_back();
  EXPECT_TRUE(refuses({"needs 7 bands", "B8A", "has 6"}, [&] { map_of(model, {files}); }));
  EXPECT_TRUE(refuses({"--bands"}, [&] { map_of(model, {{image}}); }));
  EXPECT_EQ(map_of(model, {{image}, {"1-7"}}), stripes.truth());

  const Model unnamed = train_on({{image}});
  EXPECT_TRUE(refuses({"needs 7 bands", "has 8"}, [&] { map_of(unnamed, {{image, files[0]}}); }));
  map_of(unnamed, {{stripes.save(file("scaled.tif"), {"-scale", "0", "1", "0", "100"})}});
  EXPECT_THAT(summary.notices, Contains(HasSubstr("Are its units the same?")));
}

TEST_P(Maps, NodataNaNAndCloudsAreLeftOut) {
  std::vector<int> expected = stripes.truth();
  expected[5 * 48 + 4] = expected[39 * 48 + 47] = 255;
  const auto check = [&](const SceneFiles& scene) {
    const Labelled labelled = read_samples(scene, labels_of(boxes_in_stripes()));
    EXPECT_EQ(labelled.samples.classes.size(), 639);
    EXPECT_THAT(labelled.notices, Contains(HasSubstr("1 labelled pixels are left out")));
    EXPECT_EQ(map_of(train(labelled.samples), scene), expected);
    EXPECT_EQ(summary.pixels[no_data], 2);
  };
  stripes.at(2, 4, 5) = stripes.at(6, 47, 39) = -9999;
  check({{stripes.save(file("declared.tif"), {"-a_nodata", "-9999"})}});
  check({.images = {stripes.save(file("undeclared.tif"))}, .nodata = -9999});
  stripes.at(2, 4, 5) = stripes.at(6, 47, 39) = NAN;
  check({{stripes.save(file("nan.tif"), {"-ot", "Float32"})}});

  std::ranges::fill(stripes.values, 1.F);
  stripes.at(0, 4, 5) = stripes.at(0, 47, 39) = 4;
  const std::string mask = stripes.save(file("clouds.tif"), {"-b", "1"});
  check({.images = {image}, .mask = mask, .clear = {0, 1}});
  check({.images = {image, mask}, .mask_band = 8, .clear = {1}});
}

TEST_P(Maps, BandsOfTwoResolutionsNeedResampling) {
  Words files = split_into_bands();
  files[0] = translate(image, files[0], {"-b", "1", "-tr", "60", "60"});
  EXPECT_TRUE(refuses({"B02", "24x20", "--resample"}, [&] { train_on({files}); }));
  const SceneFiles scene{.images = files, .resample = "nearest"};
  EXPECT_EQ(map_of(train_on(scene), scene), stripes.truth());
}

TEST_P(Maps, LabelsOfEveryKindAndCrs) {
  const LabelFiles polygons = labels_of(boxes_in_stripes());
  const Samples expected = read_samples({{image}}, polygons).samples;
  const auto expect_same = [&](const std::string& scene, const std::string& labels) {
    const Samples samples = read_samples({{scene}}, {labels}).samples;
    EXPECT_TRUE(samples.values == expected.values && samples.classes == expected.classes &&
                samples.groups == expected.groups)
        << labels;
  };
  expect_same(image, convert_shapes(polygons.path, file("degrees.gpkg"), {"-t_srs", "EPSG:4326"}));
  const std::string without_crs = stripes.save(file("plain.tif"));
  GDALDatasetH plain = GDALOpen(without_crs.c_str(), GA_Update);
  GDALSetProjection(plain, "");
  GDALClose(plain);
  expect_same(without_crs, convert_shapes(polygons.path, file("plain.shp"), {"-a_srs", "NONE"}));
  expect_same(image, file("plain.shp"));

  for (int pixel = 0; pixel < 48 * 40; ++pixel) {
    const int x = pixel % 48, y = pixel / 48;
    const bool labelled = x % 12 >= 2 && x % 12 < 10 && y % 20 >= 2 && y % 20 < 12;
    stripes.at(0, x, y) = labelled ? static_cast<float>(stripes.stripe_at(x) + 1) : 0;
  }
  expect_same(image, stripes.save(file("labels.tif"), {"-b", "1"}));

  const std::string points = folder.write(
      "points.csv", "\xef\xbb\xbfSurvey\r\nX;Y;Class\r\n500075,5;1899925;b\r\n;;\r\n501000;1899925;A\r\n");
  const Samples found = read_samples({{image}}, {points}).samples;
  EXPECT_THAT(found.classes, ElementsAre(1, 0));
  EXPECT_EQ(found.values[0], expected.values[0]);
}

TEST_P(Maps, FaultyPolygonsAreReported) {
  Words features = boxes_in_stripes();
  features.insert(features.end(), {box("2", 7, 2, 3, 4), box("3", 900, 0, 5, 5), box("null", 0, 0, 2, 2)});
  const Labelled labelled = read_samples({{image}}, labels_of(features));
  EXPECT_THAT(class_sizes(labelled.samples), ElementsAre(148, 160, 160, 160));
  EXPECT_THAT(labelled.notices,
              AllOf(Contains(AllOf(HasSubstr("12 pixels are left out"), HasSubstr("features 0 and 8"))),
                    Contains(AllOf(HasSubstr("off the image"), HasSubstr("feature 9"))),
                    Contains(HasSubstr("no class: feature 10"))));

  features.emplace_back(R"({"type": "Feature", "properties": {"class": 1}, "geometry": {"type": "Polygon",
      "coordinates": [[[0, 0], [9, 9], [9, 0], [0, 9], [0, 0]]]}})");
  EXPECT_TRUE(refuses({"feature 11", "Self-intersection"}, [&] { train_on({{image}}, features); }));
  EXPECT_TRUE(refuses({"CRS"}, [&] { train_on({{image}}, {box("1", 900, 0, 5, 5)}); }));
  EXPECT_TRUE(refuses({"no field 'id'", "class"}, [&] {
    read_samples({{image}}, {file("labels.geojson"), "id"});
  }));
}

TEST_P(Maps, TablesAsSpreadsheetsSaveThem) {
  for (const char* text :
       {"red,nir,class\n1.5,2,a\n3,4,b\n",
        "\xef\xbb\xbfSamples;;\r\n\r\nRed;NIR;Class\r\n1,5;2;a\r\n;;\r\n3;4; B \r\n5;#N/A;a\r\n",
        "class\tred\tnir\n\"a\"\t1.5\t2\nb\t3\t4"}) {
    const Samples samples = read_samples({}, {folder.write("table.csv", text)}).samples;
    EXPECT_THAT(samples.values, ElementsAre(1.5, 2, 3, 4)) << text;
    EXPECT_THAT(samples.classes, ElementsAre(0, 1)) << text;
  }
}

TEST_P(Maps, ChunksLeaveNoSeams) {
  // Noise in place of the stripes, so that the filter has work at every border of a chunk.
  const Model model = train_on({{image}});
  Stripes large{771, 531};
  std::mt19937 engine{1};
  for (float& value : large.values) value = static_cast<float>(20 + engine() % 80);
  const std::string tiled = large.save(file("tiled.tif"), {"-co", "TILED=YES"});
  const std::vector<int> raw = map_of(model, {{large.save(file("strips.tif"))}});
  const std::vector<std::uint8_t> expected = reference_majority({raw.begin(), raw.end()}, large.width, 3);
  EXPECT_TRUE(std::ranges::equal(map_of(model, {{tiled}}, {.cog = true, .majority = 3}), expected));
  EXPECT_THAT(info(file("map.tif")),
              AllOf(HasSubstr("LAYOUT=COG"), HasSubstr("Overviews: "), HasSubstr("Color Table")));
  EXPECT_EQ(summary.pixels[0], std::ranges::count(expected, 1));

  if (device().kind() != DeviceKind::cpu || device().properties().compute_units < 2) return;
  write_map(sub_devices(device(), {1, 1}), model, {{tiled}}, file("halves.tif"));
  EXPECT_TRUE(band_of(file("halves.tif")) == raw);
}

TEST_P(Maps, AFailureKeepsTheOldMapAndLeavesNothingElse) {
  const Model model = train_on({{image}});
  map_of(model, {{image}});
  const std::string cut = stripes.save(file("cut.tif")), old = bytes_in(file("map.tif"));
  std::filesystem::resize_file(cut, std::filesystem::file_size(cut) - 100);
  const Words before = names_in(folder.path());
  EXPECT_TRUE(fails_with(ErrorKind::io, {"cut.tif"}, [&] { map_of(model, {{cut}}, {.cog = true}); }));
  EXPECT_TRUE(refuses({"replace the input"}, [&] { write_map({device()}, model, {{image}}, image); }));
  EXPECT_EQ(bytes_in(file("map.tif")), old);
  EXPECT_EQ(names_in(folder.path()), before);
}

TEST_P(Maps, HectaresOnAGridInDegrees) {
  const Model model = train_on({{image}});
  map_of(model, {{stripes.save(file("world.tif"), {"-a_srs", "EPSG:4326", "-a_ullr", "0", "1", "1", "0"})}});
  // The square degree at the equator has 12,308.5 square kilometres.
  EXPECT_NEAR(std::reduce(summary.hectares.begin(), summary.hectares.end()), 1'230'850, 50);
}

TEST_P(Maps, ASceneTooLargeForMemoryIsClusteredInPasses) {
  if (!device().properties().fp64) GTEST_SKIP() << "the device has no float64";
  Stripes large{800, 800};
  const Model start = train_on({{image}});
  const Clustering result = cluster(context(), {{large.save(file("large.tif"))}}, {}, 10, &start);
  EXPECT_TRUE(result.converged);
  double sum = 0;
  for (int pixel = 0; pixel < 200 * 800; ++pixel) sum += large.at(6, 600 + pixel % 200, pixel / 200);
  EXPECT_EQ(result.model.means.back(), sum / (200 * 800));
}

KERNWERK_ON_EVERY_DEVICE(Maps);

}  // namespace
}  // namespace kernwerk::test
