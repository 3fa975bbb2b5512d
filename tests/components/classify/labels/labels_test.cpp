#include "classify/labels/fixture.hpp"
#include "compute/training.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class LabelReading : public testing::Test, protected WithStripes {};

TEST_F(LabelReading, LabelsOfEveryKindAndCrs) {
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
  expect_same(image, convert_shapes(file("plain.shp"), file("undefined.gpkg"), {}));
  expect_same(image, convert_shapes(file("plain.shp"), file("cartesian.gpkg"),
                                    {"-a_srs", R"(LOCAL_CS["Undefined Cartesian SRS"])"}));
  expect_same(image, convert_shapes(polygons.path, file("wkt.csv"), {"-lco", "GEOMETRY=AS_WKT"}));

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

TEST_F(LabelReading, FaultyPolygonsAreReported) {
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
  EXPECT_TRUE(
      refuses({"feature 11", "Self-intersection"}, [&] { read_samples({{image}}, labels_of(features)); }));
  EXPECT_TRUE(refuses({"CRS"}, [&] { read_samples({{image}}, labels_of({box("1", 900, 0, 5, 5)})); }));
  EXPECT_TRUE(refuses({"no field 'id'", "class"}, [&] {
    read_samples({{image}}, {file("labels.geojson"), "id"});
  }));
}

TEST_F(LabelReading, PointsAsGisProgramsWriteThem) {
  const std::string clean = folder.write("clean.csv", "x,y,class\n500075,1899925,b\n501005,1899925,a\n");
  const Samples expected = read_samples({{image}}, {clean}).samples;
  const auto exported = [&](const std::string& name, const std::string& geometry) {
    const std::string layer =
        folder.write("layer.csv", "WKT,class\nPOINT (500075 1899925),b\nPOINT (501005 1899925),a\n");
    return convert_shapes(
        layer, file(name),
        {"-s_srs", "EPSG:32615", "-t_srs", "EPSG:4326", "-select", "class", "-lco", geometry});
  };
  for (const std::string& path :
       Words{folder.write("a.csv",
                          "FID,class,POINT_X,POINT_Y\n0,b,500075,1899925\n1,b,,\n2,a,501005,1899925\n"),
             folder.write("b.csv", "xcoord;ycoord;class\n500075;1899925;b\n500075;NA;a\n501005;1899925;a\n"),
             folder.write("c.csv",
                          "wkt_geom\tclass\nPoint (500075 1899925)\tb\n\ta\nPOINT Z (501005 1899925 7)\ta\n"),
             exported("degrees.csv", "GEOMETRY=AS_XY"), exported("wkt_degrees.csv", "GEOMETRY=AS_WKT")}) {
    const Samples samples = read_samples({{image}}, {path}).samples;
    EXPECT_TRUE(samples.values == expected.values && samples.classes == expected.classes) << path;
  }
  EXPECT_THAT(read_samples({{image}}, {file("a.csv")}).notices,
              Contains(HasSubstr("no coordinates: point 2")));
  EXPECT_TRUE(refuses({"line 2", "not WKT"}, [&] {
    read_samples({{image}}, {folder.write("bad.csv", "WKT,class\n500075 1899925,a\n")});
  }));
  const std::string world =
      stripes.save(file("world.tif"), {"-a_srs", "EPSG:3857", "-a_ullr", "-9e6", "9e6", "9e6", "-9e6"});
  EXPECT_TRUE(refuses({"both as degrees", "lon"}, [&] {
    read_samples({{world}}, {folder.write("either.csv", "x,y,class\n10,20,a\n")});
  }));
}

TEST_F(LabelReading, TouchingPointsOfOneClassAreOneGroup) {
  const std::string points = folder.write(
      "points.csv", "x,y,class\n500015,1899985,a\n500045,1899985,b\n500045,1899955,a\n500135,1899955,a\n");
  EXPECT_THAT(read_samples({{image}}, {points}).samples.groups, ElementsAre(0, 1, 0, 52));
}

class ClassMatching : public DeviceTest, protected WithStripes {
 protected:
  /// A point in each stripe.
  LabelFiles points(const std::string& field, const std::string& names = "") const {
    return {folder.write("points.csv",
                         "x,y,id,name,rank\n500075,1899495,1,water,4\n500435,1899495,2,FORE\xcc\x82T,2\n"
                         "500795,1899495,3,urban,3\n501155,1899495,4,crop,1\n"),
            field, names};
  }

  /// The accuracy of a model of those labels, which must be that of its map.
  double accuracy(const LabelFiles& training, const LabelFiles& reference) const {
    const Model model = train(read_samples({{image}}, training).samples, {Method::mindist});
    write_map({device()}, model, {{image}}, file("map.tif"));
    const double of_map = assess_map(file("map.tif"), reference).overall();
    EXPECT_EQ(assess(context(), model, read_samples({{image}}, reference, &model).samples).overall(), of_map);
    return of_map;
  }
};

TEST_P(ClassMatching, NumbersMeetTextThroughNamesOrNotAtAll) {
  const LabelFiles text =
      labels_of(boxes_in_stripes({"\"water\"", "\"for\xc3\xaat\"", "\"urban\"", "\"crop\""}));
  EXPECT_EQ(accuracy(text, points("name")), 1);
  EXPECT_EQ(accuracy(text, points("id", "name")), 1);
  EXPECT_TRUE(refuses({"--names", "--same-codes", "class 4 (water)"}, [&] { accuracy(text, points("id")); }));
  const Model model = train(read_samples({{image}}, text).samples, {Method::mindist});
  EXPECT_TRUE(
      refuses({"--names"}, [&] { assess(context(), model, read_samples({{image}}, points("id")).samples); }));
  // Each point's own name counts, even where one number has two.
  EXPECT_EQ(
      accuracy(text, {folder.write("two.csv", "x,y,id,name\n500075,1899495,1,water\n501155,1899495,1,crop\n"),
                      "id", "name"}),
      1);
  LabelFiles own_codes = points("rank");
  own_codes.same_codes = true;
  EXPECT_EQ(accuracy(text, own_codes), 1);

  const LabelFiles numbers = labels_of(boxes_in_stripes());
  EXPECT_EQ(accuracy(numbers, points("id", "name")), 1);
  EXPECT_EQ(accuracy(numbers, points("name", "id")), 1);
  EXPECT_TRUE(refuses({"labels are text", "--names"}, [&] { accuracy(numbers, points("name")); }));
  const LabelFiles named{folder.write("named.csv",
                                      "x,y,id,name\n500075,1899925,1,water\n500435,1899925,2,for\xc3\xaat\n"
                                      "500795,1899925,3,urban\n501155,1899925,4,crop\n"),
                         "id", "name"};
  EXPECT_EQ(accuracy(named, points("name")), 1);
  EXPECT_EQ(accuracy(named, points("id")), 1);
  EXPECT_EQ(accuracy(named, points("rank", "name")), 1);
}

KERNWERK_ON_EVERY_DEVICE(ClassMatching);

}  // namespace
}  // namespace kernwerk::test
