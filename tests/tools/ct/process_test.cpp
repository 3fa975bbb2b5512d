// The kernels under Oclgrind, for which this program starts itself again.

#include <utility>

#include "reference.hpp"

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
