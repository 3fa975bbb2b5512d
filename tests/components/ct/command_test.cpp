#include "command.hpp"

#include "command/film.hpp"
#include "dicom_files.hpp"
#include "reference/radiograph.hpp"
#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

using CtCommand = CommandTest;
KERNWERK_ON_EVERY_DEVICE(CtCommand);

TEST_P(CtCommand, InfoGivesGeometryAndRangeAndNoOutputNamesThePatient) {
  for (const double z : {5, 8}) {
    const Grid grid{{2, 1, 1}, {1, -2, z}, {{{0, 0.5, 0}, {-2, 0, 0}, {0, 0, 1}}}};
    scratch.write("dicom/" + std::to_string(z), dicom_of(slice_of({grid, {-10, static_cast<float>(z)}})));
  }
  EXPECT_EQ(succeeds("info dicom --json").out,
            R"({"size": [2, 1, 2], "spacing": [0.5, 2, 3], "origin": [1, -2, 5], )"
            R"("directions": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]], "min": -10, "max": 8, "mean": -1.75})"
            "\n");
  const test::Outcome outcome =
      succeeds("drr dicom --pixels 4x4 -o x.nrrd; kernwerk ct info dicom; cat x.nrrd x.nrrd.json");
  EXPECT_THAT(outcome.out, HasSubstr("2 x 1 x 2 voxels"));
  EXPECT_THAT(outcome.out + outcome.err, testing::Not(HasSubstr("MUSTERMANN")));
}

TEST_P(CtCommand, DrrWritesTheIntegralsInEachFormatAndItsMatrixReadsBackIn) {
  succeeds(
      "drr scan.mha --view Left --angles=-20,15,30 --isocentre=-1,2,3 --sad 200 --sid 300 --detector 60x45 "
      "--pixels 24x15 --mu-water 0.03 --air=-500 -o a.npy");
  const Camera camera{turned(named_view("left"), -20, 15, 30), {-1, 2, 3}, 200, 300, {60, 45}, {24, 15}};
  const std::vector<float> image = floats_of_npy("a.npy");
  EXPECT_LT(error_of(image, reference_image(scan, camera, {.mu_water = 0.03, .air = -500})), 1e-4);
  EXPECT_THAT(file("a.npy"), HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (15, 24), }"));

  const std::string again = "drr scan.mha --matrix a.npy.json --mu-water 0.03 --air=-500 ";
  succeeds(again + "-o b.nrrd");
  EXPECT_EQ(file("b.nrrd"),
            "NRRD0004\ntype: float\ndimension: 2\nsizes: 24 15\nendian: little\nencoding: raw\n\n" +
                bytes_of(image));
  succeeds(again + "--window 0.1,0.6 -o c.png");
  const auto levels = png<std::uint16_t>("c.png");
  ASSERT_EQ(levels.size(), image.size());
  for (std::size_t n = 0; n < image.size(); ++n)
    ASSERT_NEAR(levels[n], 65535 * std::clamp((image[n] - 0.1) / 0.5, 0.0, 1.0), 0.51);
  succeeds(again + "-o d.png");
  std::vector<float> film = as_film(image, 24);
  for (float& grey : film) grey *= 65535;
  const auto greys = png<std::uint16_t>("d.png");
  EXPECT_LT(error_of(std::vector<float>(greys.begin(), greys.end()), film), 1e-4);
}

TEST_P(CtCommand, DrrFramesTheVolumeByItselfAndWarnsWhenAllRaysMiss) {
  EXPECT_EQ(succeeds("drr scan.mha --air=-1000 -o a.npy").err, "");
  EXPECT_THAT(file("a.npy"), HasSubstr(", 512)"));
  const std::vector<float> image = floats_of_npy("a.npy");
  EXPECT_GT(std::ranges::count_if(image, [](float value) { return value > 0; }), std::ssize(image) / 2);
  EXPECT_EQ(image.at(0), 0);
  EXPECT_THAT(succeeds("drr scan.mha --isocentre 500,0,0 --detector 50x50 --pixels 4x4 -o b.npy").err,
              HasSubstr("all rays miss"));
}

TEST_P(CtCommand, ValuesThatAreNotHounsfieldUnitsNeedARescaling) {
  const auto write_changed = [&](const std::string& name, const std::function<float(float)>& change) {
    std::vector<float> voxels = scan.voxels;
    std::ranges::transform(voxels, voxels.begin(), change);
    const std::string whole = file("scan.mha");
    scratch.write(name, whole.substr(0, whole.size() - 4 * voxels.size()) + bytes_of(voxels));
  };
  write_changed("small.mha", [](float hu) { return hu / 4096; });
  write_changed("cut.mha", [](float hu) { return std::max(hu, -160.f); });
  for (const auto& [arguments, remedy] :
       std::vector<std::pair<std::string, std::string>>{{"drr small.mha", "--rescale SLOPE"},
                                                        {"render small.mha", "--rescale SLOPE"},
                                                        {"drr cut.mha", "--air=-160"}}) {
    const test::Outcome outcome = shell("kernwerk ct " + arguments + " -o x.png");
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(remedy));
  }
  EXPECT_THAT(succeeds("info small.mha").err, HasSubstr("not Hounsfield units"));
  succeeds("drr cut.mha --air=-160 --pixels 9x9 -o a.npy");
  succeeds("drr small.mha --rescale 4096,0 --air=-160 --pixels 9x9 -o b.npy");
  EXPECT_EQ(file("a.npy"), file("b.npy"));
}

TEST_P(CtCommand, ThePoseThatRelease01WroteGivesItsView) {
  SKIP_WITHOUT_SCANS();
  succeeds("drr " + scan_path("abdomen_pelvis.nii.gz") + " --matrix " +
           scan_path("../release-0.1/pose.npy.json") + " -o a.npy");
  const std::vector<float> image = floats_of_npy("a.npy");
  EXPECT_EQ(image.size(), 64U * 48);
  EXPECT_NEAR(std::accumulate(image.begin(), image.end(), 0.0), 5228.40, 0.05);
}

TEST_P(CtCommand, InfoRunsInAStepOfSeveralSlurmTasks) {
  const test::Outcome outcome = shell("SLURM_STEP_NUM_TASKS=4 kernwerk ct info scan.mha");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("15 x 11 x 13"));
}

TEST_P(CtCommand, RenderShowsWhatTheLibraryShowsFromAllAround) {
  scratch.write("tissue.csv", "My tissue\r\n\r\nHU;Opacity;Colour\r\n600;0,5;#0000FF\r\n100;0;#ff0000\r\n");
  succeeds(
      "render scan.mha --transfer tissue.csv --pixels 33x21 --angles 10,20 --turntable 3 --background white "
      "-o t.png");
  std::vector<Camera> cameras;
  for (const double angle : {10, 130, 250})
    cameras.push_back({.view = turned({}, angle, 20), .pixels = {33, 21}, .parallel = true});
  frame(cameras, scan.grid);
  const Renderer renderer{queue(), scan};
  const RenderOptions options{.mode = Mode::volume,
                              .transfer = {{100, 0, {1, 0, 0}}, {600, 0.5f, {0, 0, 1}}},
                              .background = Colour{1, 1, 1}};
  for (std::size_t n = 0; n < 3; ++n) {
    EXPECT_EQ(png("t_00" + std::to_string(n) + ".png"),
              renderer.render(queue(), projection_of(cameras[n]), options));
  }
  EXPECT_GT(share_that_differs(png("t_000.png"), png("t_001.png"), 20), 0.05);
}

TEST_P(CtCommand, ThePhantomHasItsPacemakerOnThePatientsLeft) {
  succeeds("phantom -o p.nii");
  const Volume phantom = read_volume(scratch.path() / "p.nii");
  const float* most = std::max_element(phantom.voxels.data(), phantom.voxels.data() + phantom.voxels.size());
  EXPECT_EQ(*most, 3000);
  EXPECT_EQ(phantom.voxels[0], -1000);
  EXPECT_LT(length(place_of(phantom.grid, Size{most - phantom.voxels.data()}) - Vector{78, -72, 88}), 17);
}

TEST_P(CtCommand, BadInputNamesItsCauseAndLosesNothing) {
  scratch.write("old.npy", "old");
  scratch.write("cut.mha", file("scan.mha").substr(0, 999));
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"drr cut.mha -o old.npy", "cut.mha: it is cut short"},
           {"drr scan.mha --pixels 100000x2 -o old.npy", "16384"},
           {"drr scan.mha --mu-water 0 -o old.npy", "water"},
           {"drr scan.mha -o nowhere/x.npy", "nowhere/x.npy"},
           {"render scan.mha -o scan.mha", ".png"},
           {"render scan.mha --clip 90,99,0,1,0,1 -o x.png", "leaves nothing"}}) {
    const test::Outcome outcome = shell("kernwerk ct " + arguments);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2)) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(file("old.npy"), "old");
  EXPECT_THAT(file_names(), ElementsAre("cut.mha", "old.npy", "scan.mha"));
}

TEST_P(CtCommand, TheWindowTurnsZoomsAndChangesItsPreset) {
  if (shell("command -v xvfb-run && command -v xdotool").status != 0)
    GTEST_SKIP() << "it needs Xvfb and xdotool";
  const test::Outcome outcome = shell(R"(
    timeout 300 kernwerk ct view scan.mha --pixels 64x48 >log 2>&1 & viewer=$!
    await() { until grep -qs "$1" log; do kill -0 $viewer || { cat log >&2; exit 1; }; sleep 0.05; done; }
    await quit
    window=$(xdotool search --name 'kernwerk ct')
    xdotool mousemove --window $window 10 10 key s; await view_001
    xdotool key Left Left plus 4 s; await view_002
    xdotool key r mousedown 1 mousemove --window $window 60 10 mouseup 1 click 5 key s; await view_003
    xdotool key q; wait $viewer)",
                                      {"xvfb-run", "-a"});
  if (outcome.err.find("has no window") != std::string::npos) GTEST_SKIP() << "this build has no window";
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  const Renderer renderer{queue(), scan};
  const double side = framed({.pixels = {1, 1}, .parallel = true}, scan.grid).detector[0];
  const auto expected = [&](double angle, double zoom, const RenderOptions& options) {
    const Camera camera{.view = turned({}, angle),
                        .detector = {side / zoom * 64 / 48, side / zoom},
                        .pixels = {64, 48},
                        .parallel = true};
    return renderer.render(queue(), projection_of(camera), options);
  };
  EXPECT_LT(share_that_differs(png("view_001.png"), expected(0, 1, {}), 1), 0.002);
  EXPECT_LT(share_that_differs(png("view_002.png"),
                               expected(30, 1.25, {.mode = Mode::volume, .transfer = preset("heart")}), 1),
            0.002);
  EXPECT_LT(share_that_differs(png("view_003.png"), expected(-20, 0.8, {}), 1), 0.002);
}

}  // namespace
}  // namespace kernwerk::ct
