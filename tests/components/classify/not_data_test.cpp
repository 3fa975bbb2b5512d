// Fill, masks and alpha bands.

#include <cmath>

#include "classify/maps_fixture.hpp"
#include "io/gdal.hpp"
#include "io/masks.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::Contains;
using testing::HasSubstr;

class NotData : public MapTest {
 protected:
  /// Sets rows from 14 up to 18, which no label covers, in the bands from `first` up to `end`.
  void fill_rows(float value, int first = 0, int end = Stripes::bands) {
    for (int band = first; band < end; ++band) std::fill_n(&stripes.at(band, 0, 14), 4 * 48, value);
  }

  std::vector<int> truth_with_rows(int code) const {
    std::vector<int> map = stripes.truth();
    std::fill_n(map.begin() + 14 * 48L, 4 * 48, code);
    return map;
  }

  /// A mask with one value in those rows, and another elsewhere.
  std::string mask_file(const std::string& name, float in_rows, float elsewhere, Words options = {}) const {
    Stripes mask;
    std::ranges::fill(mask.values, elsewhere);
    std::fill_n(&mask.at(0, 0, 14), 4 * 48, in_rows);
    options.insert(options.end(), {"-b", "1"});
    return mask.save(file(name), options);
  }

  /// Labels all of the scene, so that the samples show which pixels have data.
  Samples all_pixels(const SceneFiles& scene) const {
    return samples_on(scene, {box("1", 0, 0, 24, 40), box("2", 24, 0, 24, 40)});
  }
};

TEST_P(NotData, ZeroFillUnlessTrainingHeldIt) {
  const Model model = train_on({{image}});
  fill_rows(0);
  const std::string filled = stripes.save(file("filled.tif"));
  EXPECT_EQ(map_of(model, {{filled}}, {.confidence = true}), truth_with_rows(255));
  EXPECT_EQ(band_of(file("map.tif"), 2)[14 * 48L], 255);
  map_of(model, {.images = {filled}, .nodata = NAN});
  EXPECT_EQ(summary.pixels[no_data], 0);

  Words labels = boxes_in_stripes();
  labels.push_back(box("9", 0, 14, 10, 4));
  EXPECT_EQ(map_of(train(samples_on({{filled}}, labels), {Method::mindist}), {{filled}}), truth_with_rows(9));
  if (!leaves_out_doubles()) {
    map_of(cluster(context(), {{filled}}, {.classes = 4}).model, {{filled}});
    EXPECT_EQ(summary.pixels[no_data], 4 * 48);
    EXPECT_EQ(summary.pixels[0], 12 * 36);
  }

  fill_rows(30, 6, 7);
  map_of(model, {{stripes.save(file("dark.tif"))}});
  EXPECT_EQ(summary.pixels[no_data], 0);
}

TEST_P(NotData, OtherFillThatIsNotDeclared) {
  const Model model = train_on({{image}});
  for (const auto& [marker, type] :
       {std::pair{-9999.F, "Int16"}, {-32768.F, "Int16"}, {65535.F, "Float32"}}) {
    fill_rows(marker);
    const std::string filled = stripes.save(file("filled.tif"), {"-ot", type});
    EXPECT_EQ(map_of(model, {{filled}}), truth_with_rows(255)) << marker;
    map_of(model, {.images = {filled}, .nodata = NAN});
    EXPECT_EQ(summary.pixels[no_data], 0) << marker;
  }
}

TEST_P(NotData, ZeroFillDoesNotBlendIntoResampledPixels) {
  std::ranges::fill(stripes.values, 100.F);
  fill_rows(0);
  const std::string fine = stripes.save(file("fine.tif"), {"-b", "1"});
  for (const Words& bands : {Words{"-b", "2"}, Words{"-b", "2", "-b", "3"}}) {
    Words options{"-tr", "60", "60"};
    options.insert(options.end(), bands.begin(), bands.end());
    const std::string coarse = stripes.save(file("coarse.tif"), options);
    for (const char* method : {"bilinear", "cubic"}) {
      const Samples samples = all_pixels({.images = {fine, coarse}, .resample = method});
      ASSERT_EQ(samples.classes.size(), 40 * 48);
      for (std::size_t i = 0, count = samples.schema.bands.size(); i < samples.values.size(); ++i)
        ASSERT_NEAR(samples.values[i], samples.values[i - i % count], 1e-3) << method << " at " << i;
    }
  }
}

TEST_P(NotData, AModelNamesNoFoldersAndMovesWithItsFiles) {
  const Words dates = split(image, "one/{}/red.tif", {"1999", "2002"});
  const std::string clouds = mask_file("one/1999/clouds.tif", 1, 0);
  Model model = train_on({.images = dates, .mask = clouds});
  EXPECT_THAT(to_json(model), testing::Not(HasSubstr("one/")));
  const std::vector<int> before = map_of(model, {.images = dates, .mask = clouds});
  std::filesystem::rename(file("one"), file("two"));
  const Words moved{file("two/1999/red.tif"), file("two/2002/red.tif")};
  EXPECT_EQ(map_of(model, {moved}), before);
  for (Band& band : model.schema.bands) band.name = "as/in/version_1/" + band.name;
  EXPECT_EQ(map_of(model, {moved}), before);

  // A mask from elsewhere is not mistaken for its namesake.
  const Model apart = train_on({.images = moved, .mask = mask_file("clouds.tif", 1, 0)});
  EXPECT_TRUE(refuses({"--mask clouds.tif", "--no-mask"}, [&] { map_of(apart, {moved}); }));
}

TEST_P(NotData, TheModelKeepsItsNodata) {
  const Model model = train_on({.images = {image}, .nodata = -1});
  fill_rows(-1, 2, 3);
  EXPECT_EQ(map_of(model, {{stripes.save(file("other.tif"))}}), truth_with_rows(255));
  EXPECT_THAT(summary.notices, Contains(HasSubstr("--nodata -1")));

  // Another scene's own value holds as well, but not one that training overruled.
  std::fill_n(&stripes.at(2, 0, 14), 48, -9999);
  EXPECT_EQ(map_of(model, {{stripes.save(file("both.tif"), {"-a_nodata", "-9999"})}}), truth_with_rows(255));
  const std::string wrong = translate(image, file("wrong.tif"), {"-a_nodata", "23"});
  EXPECT_EQ(map_of(train_on({.images = {wrong}, .nodata = NAN}), {{wrong}}), stripes.truth());
}

TEST_P(NotData, TheModelKeepsItsMask) {
  const std::string clouds = mask_file("clouds.tif", 4, 1), other = translate(image, file("other.tif"), {});
  const Model by_band = train_on({.images = {image, clouds}, .mask_band = 8, .clear = {0, 1}});
  EXPECT_EQ(map_of(by_band, {{image, clouds}}), truth_with_rows(255));
  EXPECT_THAT(summary.notices, Contains(HasSubstr("--mask-band 8 --clear 0,1")));
  EXPECT_TRUE(refuses({"--mask-band 8", "--no-mask"}, [&] { map_of(by_band, {{image}, {"1-7"}}); }));

  const Model by_file = train_on({.images = {image}, .mask = clouds, .mask_preset = "fmask"});
  EXPECT_EQ(map_of(by_file, {{image}}), truth_with_rows(255));
  EXPECT_TRUE(refuses({"clouds.tif", "--no-mask"}, [&] { map_of(by_file, {{other}}); }));
  EXPECT_EQ(map_of(by_file, {.images = {other}, .mask = mask_file("shadows.tif", 2, 3)}),
            truth_with_rows(255));
  EXPECT_EQ(map_of(by_file, {.images = {image}, .no_mask = true}), stripes.truth());
}

TEST_P(NotData, SettingsThatCannotWorkAreErrors) {
  const Model model = train_on({{image}});
  const std::string scl = mask_file("scl.tif", 9, 4);
  EXPECT_TRUE(refuses({"--clear", "no mask"}, [&] { map_of(model, {.images = {image}, .clear = {4, 5}}); }));
  EXPECT_TRUE(refuses({"--mask-bits", "no mask"}, [&] { train_on({.images = {image}, .mask_bits = 8}); }));
  EXPECT_TRUE(refuses({"no pixel gets a class", "--mask-preset"},
                      [&] { map_of(model, {.images = {image}, .mask = scl}); }));
  EXPECT_TRUE(refuses({"value 9", "fmask"},
                      [&] { map_of(model, {.images = {image}, .mask = scl, .mask_preset = "fmask"}); }));
  std::ranges::fill(stripes.values, 0.F);
  EXPECT_TRUE(
      refuses({"no pixel gets a class"}, [&] { map_of(model, {{stripes.save(file("zeros.tif"))}}); }));
  EXPECT_FALSE(std::filesystem::exists(file("map.tif")));
  EXPECT_EQ(map_of(model, {.images = {image}, .mask = scl, .mask_preset = "scl"}), truth_with_rows(255));
}

TEST(MaskRules, PresetsBitsAndRanges) {
  const auto hidden = [](const Exclusions& exclusions, const std::vector<double>& values) {
    std::vector<std::uint8_t> masked(values.size());
    apply_mask(exclusions, values, masked.data());
    std::string text;
    for (const std::uint8_t flag : masked) text += flag ? 'x' : '.';
    return text;
  };
  EXPECT_EQ(hidden({}, {0, 1, NAN, 0}), ".xx.");
  EXPECT_EQ(hidden({.mask_preset = "scl"}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), "xx.x....xxx.");
  EXPECT_EQ(hidden({.mask_preset = "fmask"}, {0, 1, 2, 3, 4, 255}), "..x.xx");
  // Fill, land, dilated cloud, water, cloud, shadow, snow and cirrus on Landsat 8; land and cloud on
  // Landsat 5.
  EXPECT_EQ(hidden({.mask_preset = "qa_pixel"},
                   {1, 21824, 21826, 21952, 22280, 23888, 30048, 54596, 5440, 5896, NAN}),
            "x.x.xx.x.xx");
  EXPECT_EQ(hidden({.mask_preset = "hls"}, {64, 66, 68, 72, 80, 96, 255}), ".xxx..x");
  EXPECT_EQ(hidden({.mask_bits = 0x8001}, {2, 3, 32768, -32768}), ".xxx");
  EXPECT_EQ(hidden({.clear = {{0, 0.4}, {7, 7}}}, {-1, 0, 0.4, 0.5, 7}), "x..x.");
}

TEST_P(NotData, AlphaHidesPixelsWhereverItIs) {
  const auto expect_hidden = [&](Words options, std::size_t bands, float opaque) {
    std::fill_n(&stripes.at(6, 0, 0), 40 * 48, opaque);
    fill_rows(0, 6, 7);
    stripes.at(6, 0, 0) = opaque / 2;
    options.insert(options.end(), {"-colorinterp_" + std::to_string(bands + 1), "alpha"});
    const std::string with_alpha = stripes.save(file("alpha.tif"), options);
    const Samples samples = all_pixels({{with_alpha}});
    EXPECT_EQ(samples.schema.bands.size(), bands);
    EXPECT_EQ(samples.classes.size(), 36 * 48) << testing::PrintToString(options);
    const std::string finer = translate(image, file("finer.tif"), {"-b", "1", "-tr", "15", "15"});
    EXPECT_EQ(all_pixels({.images = {with_alpha, finer}, .resample = "nearest"}).classes.size(), 4 * 36 * 48);
  };
  expect_hidden({"-ot", "Byte"}, 6, 255);
  expect_hidden({"-ot", "Float32", "-b", "1", "-b", "2", "-b", "3", "-b", "7"}, 3, 1);
  expect_hidden({"-ot", "UInt16", "-b", "1", "-b", "7"}, 1, 65535);
  expect_hidden({"-ot", "Byte", "-a_nodata", "1", "-b", "1", "-b", "2", "-b", "3", "-b", "7"}, 3, 255);

  const std::string rgba = file("alpha.tif"),
                    rgb = stripes.save(file("rgb.tif"), {"-ot", "Byte", "-b", "1", "-b", "2", "-b", "3"});
  EXPECT_EQ(map_of(train_on({{rgb}}), {{rgba}}), truth_with_rows(255));
  EXPECT_EQ(map_of(train_on({{rgba}}), {{rgb}}), stripes.truth());
}

TEST_P(NotData, InfraredTaggedAsAlphaIsABand) {
  fill_rows(0, 3, 4);
  const std::string tagged = stripes.save(file("rgbn.tif"), {"-ot", "Byte", "-b", "1", "-b", "2", "-b", "3",
                                                             "-b", "4", "-colorinterp_4", "alpha"});
  ASSERT_THAT(info(tagged), HasSubstr("PER_DATASET ALPHA"));
  EXPECT_EQ(all_pixels({{tagged}}).values.size(), 4 * 40 * 48);
  const std::string finer = translate(image, file("finer.tif"), {"-b", "1", "-tr", "15", "15"});
  EXPECT_EQ(all_pixels({.images = {tagged, finer}, .resample = "nearest"}).values.size(), 5 * 4 * 40 * 48);
}

TEST_P(NotData, AMaskOnAnotherGridIsResampledEvenToARotatedScene) {
  const Model model = train_on({{image}});
  const std::string mask = mask_file("mask.tif", 1, 0, {"-tr", "60", "60"});
  EXPECT_EQ(map_of(model, {.images = {image}, .mask = mask}), truth_with_rows(255));

  std::array<double, 6> transform{500'301, 24, 18, 1'899'702, 18, -24};
  const std::string rotated = translate(image, file("rotated.tif"), {});
  GDALSetGeoTransform(Dataset{GDALOpen(rotated.c_str(), GA_Update)}.get(), transform.data());
  std::vector<int> expected = stripes.truth();
  for (int pixel = 0; int& code : expected) {
    const int column = pixel % 48, row = pixel / 48;
    const double east = (301 + 24 * (column + 0.5) + 18 * (row + 0.5)) / 30,
                 south = (298 - 18 * (column + 0.5) + 24 * (row + 0.5)) / 30;
    if (east >= 48 || south < 0 || south >= 40 || (south >= 14 && south < 18)) code = 255;
    ++pixel;
  }
  EXPECT_EQ(map_of(model, {.images = {rotated}, .mask = mask}), expected);
}

KERNWERK_ON_EVERY_DEVICE(NotData);

}  // namespace
}  // namespace kernwerk::test
