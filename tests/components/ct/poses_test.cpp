#include "command/poses.hpp"

#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

class PoseFiles : public testing::Test {
 protected:
  std::vector<Projection> read(const std::string& text) const {
    return poses_of({.pixels = "8x6", .detector = "80x60", .poses = scratch.write("poses", text)}, grid)
        .projections;
  }

  std::vector<Projection> read_matrices(const std::string& text, const std::string& pixels = "8x6") const {
    return poses_of({.pixels = pixels, .poses = scratch.write("poses", text)}, grid).projections;
  }

  ScratchFolder scratch;
  Grid grid = centred({9, 9, 9});
};

TEST(Angles, MoveTheSourceToTheLeftThenToTheHeadAndRollAnticlockwise) {
  const auto near = [](const Vector& expected) { return Pointwise(DoubleNear(1e-12), expected); };
  EXPECT_THAT(turned({}, 90).forward, near({-1, 0, 0}));
  EXPECT_THAT(turned({}, 90, 30).forward, near({-std::sqrt(0.75), 0, -0.5}));
  EXPECT_THAT(turned({}, 0, 0, 90).up, near({1, 0, 0}));
}

TEST_F(PoseFiles, AsPeopleSaveThemGiveTheSamePoses) {
  const std::array expected{
      projection_of({turned({}, 30.5, -10), {1, 2, 3}, 900, 1350, {80, 60}, {8, 6}}).matrix,
      projection_of({{}, {}, 1000, 1500, {80, 60}, {8, 6}}).matrix};
  for (
      const char* text :
      {"primary,secondary,x,y,z,sad\n30.5,-10,1,2,3,900\n0,0,0,0,0,1000",
       "\xEF\xBB\xBFPoses of Monday;;\r\n\r\nSAD (mm);Primary Angle;Secondary [deg];X;Y;Z;Note\r\n"
       "900;30,5;-10;1;2;3;\"a; b\"\r\n;;;;;;\r\n1000;0;0;0;0;0;\r\n\r\n",
       "\tazimuth\televation\tiso_x\tiso_y\tiso_z\tsad\n0\t "
       "30.5\t-1e1\t+1\t2\t3\t900\n1\t0\t0\t0\t0\t0\t1000\n",
       R"([{"primary": 30.5, "secondary": -10, "isocenter": [1, 2, 3], "sad": "900"}, {"View": "AP"}])",
       R"({"roll": 0, "poses": [{"primary": 30.5, "secondary": -10, "x": 1, "y": 2, "z": 3, "sad": 900}, {}]})"}) {
    const std::vector<Projection> poses = read(text);
    ASSERT_EQ(poses.size(), 2U) << text;
    EXPECT_EQ((std::array{poses[0].matrix, poses[1].matrix}), expected) << text;
  }
}

TEST_F(PoseFiles, UnitsInNamesAreConverted) {
  const Projection expected =
      projection_of({turned(named_view("left"), 90), {25.4, 0, 0}, 900, 1200, {80, 60}, {8, 6}});
  for (const char* text :
       {"view,primary (°),SAD (cm),sdd,x [in]\nleft,90,90,1200,1\n",
        "ID;View;Primary/rad;SOD in metres;SID_cm;iso_x (µm)\n17;left;1,5707963267948966;0,9;120;25400\n",
        R"([{"id": 4, "view": "left", "angles [degrees]": [90, 0, 0], "sad_m": "0.9", "SDD": 1200,
                                "isocentre_cm": [2.54, 0, 0], "operator": "Kim"}])"}) {
    const Projection found = read(text).at(0);
    for (std::size_t row = 0; row < 3; ++row)
      EXPECT_THAT(found.matrix[row], Pointwise(DoubleNear(1e-9), expected.matrix[row])) << text;
  }
  EXPECT_EQ(read("Monday\nprimary (°)\n1\n2\n").size(), 2U);
}

TEST_F(PoseFiles, MatricesMayHaveEitherSignAndFollowTheImagesSize) {
  using Matrix = decltype(Projection::matrix);
  const Matrix expected{{{10, 3, 0, 300}, {0, 2, -10, 200}, {0, 1, 0, 100}}};
  for (const char* text :
       {"p11,p12,p13,p14,p21,p22,p23,p24,p31,p32,p33,p34\n10,3,0,300,0,2,-10,200,0,1,0,100\n",
        "[[[-10, -3, 0, -300], [0, -2, 10, -200], [0, -1, 0, -100]]]"}) {
    EXPECT_EQ(read_matrices(text).at(0).matrix, expected) << text;
  }
  const auto finer =
      read_matrices(R"({"pixels": [7, 5], "matrix": [10, 3, 0, 300, 0, 2, -10, 200, 0, 1, 0, 100]})", "21x5");
  EXPECT_EQ(finer.at(0).matrix, (Matrix{{{30, 10, 0, 1000}, expected[1], expected[2]}}));
}

TEST_F(PoseFiles, AFaultIsNamedWithItsPlace) {
  for (const auto& [text, parts] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"primary\n1\nten\n", {"line 3", "'ten'"}},
           {"primary,sad\n1,\n", {"line 2", "sad is empty"}},
           {"primary,sad\n1,-5\n", {"line 2", "positive"}},
           {"view\nsideways\n", {"line 2", "'sideways' is no view"}},
           {"primary,tilt\n1,0\n2,1\n", {"column 'tilt'", "secondary"}},
           {"primary,SAD (ft)\n1,3\n", {"'SAD (ft)'", "cm"}},
           {"view,primary (mm)\nap,3\n", {"'primary (mm)'"}},
           {"primary;tilt\n1;2,5°\n", {"'tilt'"}},
           {"primary,,roll\n1,2,3\n", {"column 2"}},
           {"primary,projection\n1,PA\n2,LAO 30\n", {"'projection'"}},
           {"sid,sdd\n1000,1500\n", {"sid is given twice"}},
           {R"([{"primary": 1}, {"shift": {"by": [1, 2]}}])", {"item 2", "key 'shift'"}},
           {R"({"units": "cm", "poses": [{"sad": 90}]})", {"key 'units'"}},
           {"primary\n", {"holds no poses"}},
           {R"([{"primary": 1}, {"isocentre": [1, 2]}])", {"item 2", "x, y, z"}},
           {R"([{"primary": 1}, )", {"not valid JSON"}},
           {R"([[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]])", {"item 1", "singular"}},
           {R"({"version": 2, "poses": []})", {"later"}}}) {
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, parts, [&, &text = text] { read(text); })) << text;
  }
}

}  // namespace
}  // namespace kernwerk::ct
