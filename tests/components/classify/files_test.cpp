#include <cmath>
#include <csignal>
#include <numeric>

#include <kernwerk/group.hpp>

#include "classify/maps_fixture.hpp"
#include "compute/training.hpp"
#include "io/colours.hpp"
#include "io/gdal.hpp"
#include "reference/classify.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class Maps : public MapTest {
 protected:
  Words split_into_bands() const { return split(image, "T15_{}_20m.tif", sentinel2_bands); }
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
}

TEST_P(Maps, DescriptionsAndVariablesNameBands) {
  const Words files = split_into_bands();
  const Model model = train_on({files});
  const Words backwards{
      "B12, central wavelength 2190 nm", "B11 (SWIR)", "B8A: narrow NIR", "B8 - NIR", "B4, red", "Band 3",
      "B2, central wavelength 490 nm"};
  const std::string described =
      translate(stack({files.rbegin(), files.rend()}, file("stack.vrt")), file("described.tif"), {});
  const std::string netcdf = file("scene.nc");
  {
    const Dataset dataset{GDALOpen(described.c_str(), GA_Update)};
    for (int number = 0; const std::string& description : backwards)
      GDALSetDescription(GDALGetRasterBand(dataset.get(), ++number), description.c_str());
  }
  EXPECT_EQ(map_of(model, {{described}}), stripes.truth());
  EXPECT_EQ(samples_on({{described}, {"B2"}}).schema.bands[0].number, 7);
  Model of_version_1 = model;
  for (std::size_t i = 0; i < 7; ++i) of_version_1.schema.bands[i].name = backwards[6 - i];
  EXPECT_EQ(map_of(of_version_1, {{described}}), stripes.truth());

  if (!GDALGetDriverByName("netCDF")) GTEST_SKIP() << "this GDAL has no netCDF";
  // The variables are called Band1 to Band7, and two more hold coordinates.
  translate(image, netcdf, {"-co", "WRITE_LONLAT=YES"});
  EXPECT_EQ(samples_on({{netcdf}}).values, samples_on({{image}}).values);
  EXPECT_EQ(map_of(train_on({{image}}), {{netcdf}}), stripes.truth());
  const Words numbered = split(image, "scene_{}.tif", {"B1", "B2", "B3", "B4", "B5", "B6", "B7"});
  const Model backwards_model = train_on({Words(numbered.rbegin(), numbered.rend())});
  EXPECT_EQ(map_of(backwards_model, {{netcdf}}), stripes.truth());
  EXPECT_TRUE(
      refuses({"replace the input"}, [&] { write_map({device()}, backwards_model, {{netcdf}}, netcdf); }));
}

TEST_P(Maps, WithConfidencesComeWithAStyleForQgis) {
  const Model model =
      train_on({{image}}, boxes_in_stripes({R"("a")", R"("b")", R"("c \"<&>")", R"("water")"}));
  map_of(model, {{image}}, {.confidence = true});
  EXPECT_THAT(bytes_in(file("map.qml")),
              AllOf(HasSubstr(R"(type="paletted" band="1")"), HasSubstr("c &quot;&lt;&amp;&gt;"),
                    HasSubstr(R"(value="4" color="#2864c8")")));
  map_of(model, {{image}});
  EXPECT_FALSE(std::filesystem::exists(file("map.qml")));
  folder.write("map.qml", "the user's own");
  for (const bool confidence : {true, false}) map_of(model, {{image}}, {.confidence = confidence});
  EXPECT_EQ(bytes_in(file("map.qml")), "the user's own");
}

TEST(Colours, FitTheClassesNames) {
  std::vector<Class> classes;
  for (const char* name :
       {"Open Water", "deciduous_forest", "Pine forest", "Built-up", "non-forest", "seasonal"})
    classes.push_back({.name = name});
  const std::vector<Colour> colours = colours_for(classes, {});
  const auto strongest = [&](std::size_t index) {
    return std::ranges::max_element(colours[index]) - colours[index].begin();
  };
  EXPECT_THAT((std::array{strongest(0), strongest(1), strongest(2), strongest(3)}),
              testing::ElementsAre(2, 1, 1, 0));
  EXPECT_NE(colours[1], colours[2]);
  EXPECT_EQ(colours_for({classes[4], classes[5]}, {}), colours_for({{}, {}}, {}));
}

TEST_P(Maps, LeaveTheHostsSignalHandlerAlone) {
  // In a process of its own, where no earlier map can have set up handlers once and for all.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto map_and_terminate = [&] {
    const Model model = train_on({{image}});
    const Classifier started{context(), model};  // A driver may set handlers of its own as it starts.
    std::signal(SIGTERM, [](int) { std::_Exit(42); });
    map_of(model, {{image}});
    std::filesystem::remove_all(folder.path());
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(map_and_terminate(), testing::ExitedWithCode(42), "");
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

  const bool can_halve = device().kind() == DeviceKind::cpu && device().properties().compute_units >= 2;
  if (leaves_out(!can_halve, "two devices, which takes a CPU of two cores")) return;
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

TEST_P(Maps, HectaresAreThoseOnTheGround) {
  const Model model = train_on({{image}});
  map_of(model, {{stripes.save(file("world.tif"), {"-a_srs", "EPSG:4326", "-a_ullr", "0", "1", "1", "0"})}});
  // The square degree at the equator has 12,308.5 square kilometres.
  EXPECT_NEAR(std::reduce(summary.hectares.begin(), summary.hectares.end()), 1'230'850, 50);
  // The one from 60 degrees north has 6,123.1, and four times as many on a Mercator map.
  map_of(model, {{stripes.save(file("web.tif"), {"-a_srs", "EPSG:3857", "-a_ullr", "0", "8625823.2",
                                                 "111319.49", "8399737.89"})}});
  EXPECT_NEAR(std::reduce(summary.hectares.begin(), summary.hectares.end()), 612'314, 100);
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
