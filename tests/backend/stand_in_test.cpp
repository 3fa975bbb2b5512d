// What the library does with NVIDIA cards that this machine does not have: see stand_in_cuda.cpp.

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "support/devices.hpp"

namespace kernwerk {
namespace {

using testing::HasSubstr, testing::Not;
using Strings = std::vector<std::string>;

class StandIn : public testing::Test {
 protected:
  test::Outcome run(Strings command, Strings settings) const {
    command[0] = test::built_program(command[0]);
    const char* path = std::getenv("LD_LIBRARY_PATH");
    settings.push_back("LD_LIBRARY_PATH=" + test::built_program("stand_in") +
                       (path ? std::string{":"} + path : ""));
    for (const char* name : {"KERNWERK_DEVICE", "KERNWERK_ACT_AS"})
      settings.push_back(name + std::string{"="});
    // NVIDIA's real OpenCL must not meet the stand-in.
    if (const std::string pocl = "/etc/OpenCL/vendors/pocl.icd"; std::filesystem::exists(pocl))
      settings.push_back("OCL_ICD_VENDORS=" + pocl);
    return test::run_program(command, settings);
  }

  /// The launches of one large fp16 product.
  std::string launches(Strings settings, const std::string& cache) const {
    settings.insert(settings.end(), {"STAND_IN_LOG=1", "KERNWERK_CACHE_DIR=" + cache});
    const test::Outcome outcome = run({"every_algorithm", "fp16"}, settings);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string file(const std::string& name) const { return folder_.path() / name; }

 private:
  test::ScratchFolder folder_;
};

TEST_F(StandIn, ACardThatNoCompilerServesIsNotTheDefaultAndSaysWhy) {
  EXPECT_THAT(run({"kernwerk", "devices"}, {"STAND_IN_SM=35"}).out,
              testing::ContainsRegex("NVRTC .* does not know sm_35: install an older one|NVRTC: install it"));
  EXPECT_THAT(run({"kernwerk", "devices"}, {"STAND_IN_CUDA=11040"}).out,
              HasSubstr("the driver is for CUDA 11.4"));
  const test::Outcome outcome = run({"every_algorithm", "transforms"}, {"STAND_IN_SM=35", "STAND_IN_LOG=1"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
}

TEST_F(StandIn, TensorCoresAreMeasuredOnceAndABundleKeepsTheAnswer) {
  if (run({"kernwerk", "devices"}, {}).out.find("NVRTC") != std::string::npos)
    GTEST_SKIP() << "NVRTC is not installed";
  const std::string cache = file("cache");
  // Each race has a driver of its own, which makes it another card to the cache.
  for (const auto& [winner, loser, driver] :
       {std::array<std::string, 3>{"warp_half", "tiled", "STAND_IN_CUDA=13010"},
        {"tiled", "warp_half", "STAND_IN_CUDA=13020"}}) {
    const std::string recording = file(winner + ".kwr"), bundle = file(winner + ".kwb");
    const auto only_the_winner = testing::AllOf(HasSubstr(winner), Not(HasSubstr(loser)));
    const std::string first =
        launches({driver, "STAND_IN_SLOW=" + loser, "KERNWERK_RECORD=" + recording}, cache);
    EXPECT_THAT(first, HasSubstr(loser));
    EXPECT_GT(first.rfind(winner), first.rfind(loser));

    // Another measurement would now give the other answer.
    const std::string turned = "STAND_IN_SLOW=" + winner;
    EXPECT_THAT(launches({driver, turned}, cache), only_the_winner);
    ASSERT_EQ(run({"kernwerk", "bundle", recording, "--cuda", "sm_86", "-o", bundle},
                  {"KERNWERK_CACHE_DIR=" + cache})
                  .status,
              0);
    EXPECT_THAT(launches({driver, turned, "KERNWERK_BUNDLE=" + bundle}, "/dev/null"), only_the_winner);
  }
  EXPECT_THAT(launches({"STAND_IN_SLOW=warp_half", "STAND_IN_SM=80"}, "/dev/null"), Not(HasSubstr("tiled")));
}

}  // namespace
}  // namespace kernwerk
