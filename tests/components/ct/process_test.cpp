// The library as a guest in a process; and the kernels under Oclgrind, for which this program starts itself
// again.

#include <csignal>
#include <utility>

#include "dicom_files.hpp"
#include "reference/radiograph.hpp"
#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

class Surroundings : public test::DeviceTest {
 protected:
  void check_radiograph(const ProjectorOptions& options) const {
    const std::vector<Projection> projections{projection_of(camera)};
    const Projector projector{queue(), volume, options};
    const std::vector<float> image = projector.project(queue(), projections);
    EXPECT_LT(error_of(image, reference_image(volume, camera, options)),
              options.method == Method::exact ? 1e-4 : 0.02);
    EXPECT_NEAR(projector.score(queue(), projections, Buffer<float>{context(), image}).at(0).gradient, 1,
                1e-5);
  }

  Volume volume = sampled(centred({7, 6, 5}), [](const Vector& p) { return 900 - 100 * dot(p, p); });
  Camera camera = framed({.view = turned({}, 30, 20), .pixels = {7, 3}}, volume.grid);
};
KERNWERK_ON_EVERY_DEVICE(Surroundings);

TEST_P(Surroundings, TheLibraryLeavesSignalHandlersAloneAndPrintsNothing) {
  check_radiograph({});  // A driver may install handlers of its own when it starts.
  const ScratchFolder scratch;
  for (const double z : {0, 1, 3})
    scratch.write("uneven/" + std::to_string(z), dicom_of(slice_of(filled({{3, 2, 1}, {0, 0, z}}, 0))));
  const auto cut = scratch.write("cut", dicom_of(slice_of(volume)).substr(0, 200));
  void (*const own)(int) = [](int) {};
  std::map<int, void (*)(int)> before;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGABRT, SIGPROF})
    before[signal] = std::signal(signal, own);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_NO_THROW(radiograph(queue(), Projector{queue(), read_volume(scratch.path() / "uneven")}, camera));
  EXPECT_THROW(read_volume(cut), Error);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  for (const auto& [signal, handler] : before) EXPECT_EQ(std::signal(signal, handler), own) << signal;
}

TEST_P(Surroundings, EveryKernel) {
  if (!std::getenv("OCLGRIND_DATA_RACES")) GTEST_SKIP() << "runs under Oclgrind";
  check_radiograph({});
  const View oblique = std::exchange(camera.view, turned({}, 30));
  check_radiograph({});
  camera.view = oblique;
  for (const Storage storage : {Storage::buffer, Storage::texture}) {
    check_radiograph({.method = Method::trilinear, .storage = storage});
    const Renderer renderer{queue(), volume, storage};
    for (const Mode mode : {Mode::lit, Mode::volume, Mode::mip}) {
      const auto picture =
          renderer.render(queue(), projection_of(camera), {.mode = mode, .antialias = false});
      EXPECT_GT(picture[10][0], picture[0][0] + 50) << static_cast<int>(mode);
    }
  }
}

TEST_P(Surroundings, OclgrindFindsNoRaceAndNoStrayAccessWithAGroupLimitOfOne) {
  if (device().kind() != DeviceKind::cpu || !std::filesystem::exists(OCLGRIND_ICD))
    GTEST_SKIP() << "runs once, if Oclgrind is installed";
  const ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  const test::Outcome outcome =
      test::run_program({test::built_program("test_ct"), "--gtest_filter=Surroundings.EveryKernel/*"},
                        {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0",
                         "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_MAX_WGSIZE=1"});
  EXPECT_THAT(outcome.out, HasSubstr("[  PASSED  ] 1 test"));
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace kernwerk::ct
