// Stratified samples of maps, and the areas that are estimated from them.

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <set>

#include "classify/labels/fixture.hpp"
#include "common/table.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

using CodeAt = std::function<int(int x, int y)>;

struct MapShape {
  int width = 200, height = 100;
  std::string crs = "EPSG:32615";
  std::array<double, 6> transform{500'000, 30, 0, 1'900'000, 0, -30};
};

class Areas : public testing::Test, protected WithStripes {
 protected:
  /// Of bytes, with 255 as nodata.
  std::string map_of(const CodeAt& code_at) {
    std::vector<std::uint8_t> codes;
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) codes.push_back(static_cast<std::uint8_t>(code_at(x, y)));
    }
    const Dataset map{GDALCreate(GDALGetDriverByName("GTiff"), file("map.tif").c_str(), shape.width,
                                 shape.height, 1, GDT_Byte, nullptr)};
    GDALSetGeoTransform(map.get(), shape.transform.data());
    GDALSetSpatialRef(map.get(), make_crs(shape.crs).get());
    GDALRasterBandH band = GDALGetRasterBand(map.get(), 1);
    GDALSetRasterNoDataValue(band, 255);
    EXPECT_EQ(GDALRasterIO(band, GF_Write, 0, 0, shape.width, shape.height, codes.data(), shape.width,
                           shape.height, GDT_Byte, 0, 0),
              CE_None);
    return file("map.tif");
  }

  /// The columns and rows of a sample.
  std::vector<std::array<int, 2>> drawn_pixels(const std::string& map, const SampleOptions& options) const {
    write_sample(map, file("drawn.csv"), options);
    const tools::Table table{file("drawn.csv"), {"x"}};
    std::vector<std::array<int, 2>> pixels;
    const auto& [west, step_x, skew_x, north, skew_y, step_y] = shape.transform;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      pixels.push_back({static_cast<int>((table.number(row, table.column("x")) - west) / step_x),
                        static_cast<int>((table.number(row, table.column("y")) - north) / step_y)});
    }
    return pixels;
  }

  std::string point(int x, int y, const std::string& label) const {
    return fmt::format("{},{},{}\n", shape.transform[0] + (x + 0.5) * shape.transform[1],
                       shape.transform[3] + (y + 0.5) * shape.transform[5], label);
  }

  LabelFiles points(const std::string& rows) const {
    return {folder.write("points.csv", "x,y,class\n" + rows)};
  }

  MapShape shape;
};

TEST_F(Areas, AreThoseOfOlofssonsExample) {
  constexpr std::array<int, 4> first_rows{0, 80, 140, 1420};
  constexpr std::array<std::array<int, 4>, 4> counts{
      {{66, 0, 5, 4}, {0, 55, 8, 12}, {1, 0, 153, 11}, {2, 1, 9, 313}}};
  shape.width = 2500;
  shape.height = 4000;
  const std::string map = map_of([](int, int y) { return 1 + (y >= 80) + (y >= 140) + (y >= 1420); });
  std::string rows;
  for (std::size_t cell = 0; cell < 16; ++cell) {
    for (int i = 0; i < counts[cell / 4][cell % 4]; ++i)
      rows += point(i, first_rows[cell / 4], std::to_string(cell % 4 + 1));
  }
  const Words command{"assess",          "--map",  map,  "--labels",
                      points(rows).path, "--area", "-o", file("areas.json")};
  EXPECT_THAT(succeed(command).out, HasSubstr("overall accuracy 94.65% +- 1.85%"));
  const nlohmann::json result = nlohmann::json::parse(bytes_in(file("areas.json")));
  constexpr std::array<std::array<double, 2>, 4> hectares{
      {{21'158, 6158}, {11'686, 3756}, {285'770, 15'510}, {581'386, 16'282}}};
  for (std::size_t index = 0; index < 4; ++index) {
    EXPECT_NEAR(result["classes"][index]["area_ha"], hectares[index][0], 0.5);
    EXPECT_NEAR(result["classes"][index]["area_ha_95"], hectares[index][1], 0.5);
  }
  const nlohmann::json& first = result["classes"][0];
  EXPECT_NEAR(first["producers_accuracy"], 0.7487, 5e-5);
  EXPECT_NEAR(first["producers_accuracy_95"], 0.21, 5e-3);
  EXPECT_NEAR(first["users_accuracy"], 0.88, 1e-12);
  EXPECT_NEAR(first["users_accuracy_95"], 0.07, 5e-3);
  EXPECT_NEAR(result["proportions"][0][3], 0.645 * 2 / 325, 1e-12);
}

TEST_F(Areas, IntervalsCoverTheTruthNineteenTimesInTwenty) {
  // Errors cluster in space, and pixels shrink to the north, so only a sample that is even on the ground is
  // right.
  shape = {120, 100, "+proj=longlat +R=6371000", {0, 0.5, 0, 80, 0, -0.8}};
  const CodeAt mapped = [](int x, int) { return x < 12 ? 0 : x < 50 ? 1 : 2; };
  const CodeAt truth = [&](int x, int y) {
    return y < 45 && (x + y) % 2 == 0 ? (mapped(x, y) + 1) % 3 : mapped(x, y);
  };
  const std::string map = map_of(mapped);
  std::array<double, 3> true_hectares{};
  constexpr double degree = std::numbers::pi / 180;
  for (int pixel = 0; pixel < 120 * 100; ++pixel) {
    const int row = pixel / 120;
    true_hectares.at(static_cast<std::size_t>(truth(pixel % 120, row))) +=
        6371e3 * 6371e3 * 0.5 * degree *
        (std::sin((80 - 0.8 * row) * degree) - std::sin((79.2 - 0.8 * row) * degree)) / 1e4;
  }
  constexpr int trials = 150;
  double covered = 0;
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    std::string rows;
    for (const auto& [x, y] : drawn_pixels(map, {.count = 300, .seed = seed}))
      rows += point(x, y, std::to_string(truth(x, y)));
    const AreaEstimates result = assess_areas(map, points(rows));
    for (std::size_t index = 0; index < 3; ++index)
      covered += std::abs(result.classes[index].hectares.value - true_hectares[index]) <=
                 result.classes[index].hectares.margin;
  }
  RecordProperty("coverage", std::to_string(covered / (3 * trials)));
  EXPECT_NEAR(covered / (3 * trials), 0.95, 0.03);
}

TEST_F(Areas, HectaresAreThoseOfTheGround) {
  const auto hectares_of = [&](const MapShape& other) {
    shape = other;
    return write_sample(map_of([](int, int) { return 1; }), file("points.csv"), {.count = 2})
        .front()
        .hectares;
  };
  // Between the equator and a latitude, for one radian of longitude on WGS 84.
  const auto zone = [](double latitude) {
    const double e = 0.0818191908426, sine = std::sin(latitude);
    return std::pow(6356752.314245, 2) / 2 * (sine / (1 - e * e * sine * sine) + std::atanh(e * sine) / e) /
           1e4;
  };
  constexpr double degree = std::numbers::pi / 180, radius = 6378137;
  EXPECT_NEAR(hectares_of({}), 1800, 1e-9);
  EXPECT_NEAR(hectares_of({200, 100, "EPSG:2263", {1e6, 100, 0, 2e5, 0, -100}}),
              2e4 * std::pow(1200 / 39.37, 2) / 1e4, 1e-6);
  EXPECT_NEAR(hectares_of({200, 700, "EPSG:4326", {170, 0.1, 0, 90, 0, -0.1}}) /
                  (20 * degree * (zone(90 * degree) - zone(20 * degree))),
              1, 1e-5);
  for (const auto& [top, step] : {std::pair{8.4e6, 30.0}, {12e6, 1e4}, {2e4, 30.0}}) {
    const auto zone_at = [&](double y) { return zone(std::atan(std::sinh(y / radius))); };
    const double expected = 300 * step / radius * (zone_at(top) - zone_at(top - 997 * step));
    EXPECT_NEAR(hectares_of({300, 997, "EPSG:3857", {0, step, 0, top, 0, -step}}) / expected, 1, 1e-4) << top;
  }
  EXPECT_TRUE(std::isnan(hectares_of({200, 100, ""})));
  const AreaEstimates shares = assess_areas(file("map.tif"), points(point(0, 0, "1") + point(1, 0, "2")));
  EXPECT_EQ(shares.classes[1].share.value, 0.5);
  EXPECT_TRUE(std::isnan(shares.classes[1].hectares.value));
}

TEST_F(Areas, SamplesGiveRareClassesTheirFloorAndRepeat) {
  const CodeAt mapped = [](int x, int y) {
    return y >= 90 ? 255 : y == 0 ? (x < 3 ? 9 : 0) : y < 30 ? 1 : 2;
  };
  const std::string map = map_of(mapped);
  const auto pixels = drawn_pixels(map, {.count = 500, .seed = 1});
  std::map<int, int> per_class;
  for (const auto& [x, y] : std::set(pixels.begin(), pixels.end())) ++per_class[mapped(x, y)];
  EXPECT_EQ(per_class, (std::map<int, int>{{0, 50}, {1, 146}, {2, 301}, {9, 3}}));
  const std::string tiled =
      translate(map, file("tiled.tif"), {"-co", "TILED=YES", "-co", "BLOCKXSIZE=16", "-ot", "Float32"});
  EXPECT_EQ(drawn_pixels(tiled, {.count = 500, .seed = 1}), pixels);
  EXPECT_NE(drawn_pixels(map, {.count = 500, .seed = 2}), pixels);
  EXPECT_TRUE(refuses({"at least 8"}, [&] { drawn_pixels(map, {.count = 7}); }));
  EXPECT_TRUE(refuses({"only 18000 pixels"}, [&] { drawn_pixels(map, {.count = 18'001}); }));
  EXPECT_TRUE(refuses({"no map of classes"}, [&] {
    drawn_pixels(translate(map, file("halves.tif"), {"-ot", "Float32", "-scale", "0", "2", "0", "1"}),
                 {.count = 50});
  }));
}

TEST_F(Areas, SamplesAreLabelledInAGisAndNeverOverwritten) {
  const std::string map = map_of([](int x, int) { return x < 50 ? 1 : 2; });
  for (const std::string ending : {".gpkg", ".geojson"}) {
    const std::string drawn = file("points" + ending);
    write_sample(map, drawn, {.count = 9});
    succeed({"sample", map, "--count", "40", "-o", drawn});
    EXPECT_TRUE(refuses({"holds no labels"}, [&] { assess_areas(map, {drawn}); }));
    const std::string labelled =
        convert_shapes(drawn, file("labelled" + ending),
                       {"-sql", "SELECT map_class, map_class AS class FROM points", "-dialect", "OGRSQL"});
    const AreaEstimates result = assess_areas(map, {labelled});
    EXPECT_EQ(result.counts.correct(), 40);
    EXPECT_NEAR(result.classes[0].hectares.value, 450, 1e-9);
    EXPECT_TRUE(refuses({"would be lost"}, [&] { write_sample(map, labelled, {.count = 40}); }));
  }
  EXPECT_TRUE(refuses({"the map that the points were drawn on"}, [&] {
    assess_areas(map_of([](int x, int) { return x < 150 ? 1 : 2; }), {file("labelled.gpkg")});
  }));
}

TEST_F(Areas, OnlyLabelledPointsOnTheMapCount) {
  const std::string map = map_of([](int x, int) { return x < 50 ? 1 : x < 100 ? 2 : 255; });
  const std::string rows =
      point(0, 0, "1") + point(0, 0, "7") + point(1, 0, "") + point(150, 0, "1") + point(900, 0, "1");
  EXPECT_TRUE(refuses({"no labelled point lies in class 2"}, [&] { assess_areas(map, points(rows)); }));
  const AreaEstimates result = assess_areas(map, points(rows + point(60, 0, "2") + point(60, 0, "2")));
  EXPECT_THAT(result.proportions,
              ElementsAre(ElementsAre(0.25, 0, 0, 0), ElementsAre(0, 0.5, 0, 0), ElementsAre(0.25, 0, 0, 0)));
  EXPECT_NEAR(result.classes[2].hectares.value, 225, 1e-9);
  EXPECT_THAT(result.counts.notices, Contains(HasSubstr("no class: point 3")));
  EXPECT_THAT(result.counts.notices, Contains(HasSubstr("off the map: point 4, 5")));
  EXPECT_TRUE(refuses({"polygons", "sample"}, [&] { assess_areas(map, labels_of(boxes_in_stripes())); }));
  EXPECT_TRUE(refuses({"a raster"}, [&] { assess_areas(map, {map}); }));
}

}  // namespace
}  // namespace kernwerk::test
