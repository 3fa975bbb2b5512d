#include <fmt/core.h>

#include "classify/labels/fixture.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using testing::ElementsAre;

class Tables : public testing::Test, protected WithStripes {};

TEST_F(Tables, AreReadAsSpreadsheetsSaveThem) {
  for (const char* text :
       {"red,nir,class\n1.5,2,a\n3,4,b\n",
        "\xef\xbb\xbfSamples;;\r\n\r\nRed;NIR;Class\r\n1,5;2;a\r\n;;\r\n3;4; B \r\n5;#N/A;a\r\n",
        "class\tred\tnir\n\"a\"\t1.5\t2\nb\t3\t4"}) {
    const Samples samples = read_samples({}, {folder.write("table.csv", text)}).samples;
    EXPECT_THAT(samples.values, ElementsAre(1.5, 2, 3, 4)) << text;
    EXPECT_THAT(samples.classes, ElementsAre(0, 1)) << text;
  }
}

TEST_F(Tables, IdsAreNoBands) {
  const auto bands_of = [&](const std::string& name, const auto& id_of, const Words& listed = {}) {
    std::string text = name + ",red,class\n";
    for (int row = 0; row < 31; ++row) text += fmt::format("{},{},{}\n", id_of(row), 50 + row % 7, row / 16);
    return read_samples({.bands = listed}, {folder.write("table.csv", text)}).samples.schema.bands.size();
  };
  for (const char* name : {"fid", "id", "OBJECTID", "plot_id", "PlotID", "system:index"})
    EXPECT_EQ(bands_of(name, [](int row) { return 1000 + 3 * row; }), 1) << name;
  EXPECT_EQ(bands_of("Nr", [](int row) { return row + 1; }), 1);
  EXPECT_EQ(bands_of("row", [](int row) { return row * 7 % 31; }), 1);
  EXPECT_EQ(bands_of("humid", [](int row) { return row / 2; }), 2);
  EXPECT_EQ(bands_of("id", [](int row) { return row; }, {"id", "red"}), 2);
  EXPECT_EQ(bands_of("remarks", [](int row) { return row == 3 ? "checked 2 times" : ""; }), 1);
  EXPECT_TRUE(fails_with(ErrorKind::io, {"'1 200'"}, [&] { bands_of("nir", [](int) { return "1 200"; }); }));
  EXPECT_EQ(bands_of("Polygon", [](int row) { return row / 4; }), 1);
  EXPECT_EQ(read_samples({}, {file("table.csv")}).samples.groups.back(), 7);
  EXPECT_TRUE(refuses({"coordinates", "--labels", "--bands"},
                      [&] { read_samples({}, {folder.write("points.csv", "x,y,class\n1,2,a\n")}); }));
}

TEST_F(Tables, NamesAreComparedAsPeopleReadThem) {
  const auto classes_in = [&](const std::string& rows) {
    return read_samples({}, {folder.write("table.csv", "red,class\n" + rows)}).samples.schema.classes;
  };
  const auto classes =
      classes_in("1,fore\xcc\x82t\n2,for\xc3\xaat\xc2\xa0\n3,FOR\xc3\x8aT\n4,for\xc3\xabt\n");
  ASSERT_EQ(classes.size(), 2);
  EXPECT_EQ(classes[0].name, "for\xc3\xaat");
  EXPECT_TRUE(
      fails_with(ErrorKind::io, {"line 3", "Windows-1252"}, [&] { classes_in("1,a\n2,for\xeat\n"); }));
  EXPECT_TRUE(fails_with(ErrorKind::io, {"line 2", "Windows-1252"}, [&] { classes_in("1,caf\xe9"); }));
  EXPECT_TRUE(refuses({"line 4", "Total"}, [&] { classes_in("1,a\n2,b\n3,Total\n"); }));
  EXPECT_TRUE(refuses({"line 4", "SUM:"}, [&] { classes_in("1,a\n2,b\nSUM:,\n"); }));
  EXPECT_EQ(classes_in("1,total\n2,partial\n3,total\n").size(), 2);
  EXPECT_TRUE(refuses({"feature 0", "Windows-1252"},
                      [&] { read_samples({{image}}, labels_of({box("\"for\xeat\"", 0, 0, 2, 2)})); }));
}

TEST_F(Tables, GetAClassForEachRowAndKeepTheirCells) {
  const std::string samples = folder.write(
      "samples.csv",
      "a,b,c,d,e,f,g,class\n1,1,1,1,1,1,1,=1+1\n9,1,1,1,1,1,1,\"high; dry\"\n20,1,1,1,1,1,1,@SUM(A1)\n");
  const std::string rows = folder.write("rows.csv",
                                        "\xef\xbb\xbfid;G;F;E;D;C;B;A;predicted\r\n"
                                        "1,1;1;1;1;1;1;1;7,50; \"a \"\"b\"\"\"\r\n"
                                        "1,10;9;1;1;1;1;1;+2;+49 30 1234\r\n"
                                        "007;1;1;1;1;1;1;2e1;=2+2\r\n"
                                        "-1;1;1;1;1;1;1");
  succeed({"train", samples, "--method", "mindist", "-o", file("model.json")});
  succeed({"predict", rows, "--model", file("model.json"), "-o", file("out.csv")});
  EXPECT_EQ(bytes_in(file("out.csv")),
            "\xef\xbb\xbfid;G;F;E;D;C;B;A;predicted;predicted_2;predicted_name\r\n"
            "1,1;1;1;1;1;1;1;7,50; \"a \"\"b\"\"\";3;\"high; dry\"\r\n"
            "1,10;9;1;1;1;1;1;+2;+49 30 1234;1;'=1+1\r\n"
            "007;1;1;1;1;1;1;2e1;'=2+2;2;'@SUM(A1)\r\n"
            "-1;1;1;1;1;1;1;;;;\r\n");
  const Samples again = read_samples({.bands = {"A"}}, {file("out.csv"), "predicted_name"}).samples;
  EXPECT_EQ(again.schema.classes[0].name, "=1+1");
}

}  // namespace
}  // namespace kernwerk::test
