#include <gmock/gmock.h>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::HasSubstr;

std::string output_of(const std::vector<std::string>& command) {
  const Outcome outcome = run_program(command);
  EXPECT_EQ(outcome.status, 0) << command[0] << '\n' << outcome.out << outcome.err;
  return outcome.out;
}

TEST(Package, AMovedInstallationHasTheProgramsAndServesAnotherProject) {
  if (!std::filesystem::exists(BUILD_DIR)) GTEST_SKIP() << "the build folder is not on this machine";
  const ScratchFolder scratch;
  const std::string prefix = scratch.path() / "moved here", build = scratch.path() / "build";
  output_of({CMAKE, "--install", BUILD_DIR, "--prefix", scratch.path() / "prefix"});
  std::filesystem::rename(scratch.path() / "prefix", prefix);

  EXPECT_THAT(output_of({prefix + "/bin/kernwerk", "devices"}), HasSubstr("(default)"));
  if (std::filesystem::exists(built_program("kernwerk-ct"))) {
    EXPECT_THAT(output_of({prefix + "/bin/kernwerk", "ct", "--help"}), HasSubstr("phantom"));
  }
  output_of({CMAKE, "-S", std::string{SOURCE_DIR} + "/tests/consumer", "-B", build, "-G", GENERATOR,
             "-DCMAKE_PREFIX_PATH=" + prefix, std::string{"-DCMAKE_CXX_COMPILER="} + COMPILER,
             std::string{"-DCMAKE_CXX_FLAGS="} + FLAGS});
  output_of({CMAKE, "--build", build});
  EXPECT_THAT(output_of({build + "/consumer"}), HasSubstr("in 1000003 of 1000003 elements"));
}

}  // namespace
}  // namespace kernwerk::test
