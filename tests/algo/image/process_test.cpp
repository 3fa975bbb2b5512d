// The kernels in other surroundings: this program runs itself with one of the two tests at the top.

#include <clocale>
#include <locale>

#include "trial.hpp"

namespace kernwerk::imaging {
namespace {

constexpr auto role = "KERNWERK_TEST_ROLE";

bool plays(std::string_view name) {
  const char* given = std::getenv(role);
  return given && given == name;
}

class Surroundings : public Filters {
 protected:
  void check_otsu() const {
    const Buffer<float> samples{context(), std::vector<float>{0, 256, 3, 250, 1, 255}};
    EXPECT_EQ(otsu_level(queue(), {samples, {3, 2}}), 3);
  }

  /// Succeeds if the test passes there, and nothing is said on stderr.
  static testing::AssertionResult passes(const std::string& test, std::vector<std::string> environment) {
    environment.push_back(std::string{role} + "=" + test);
    const test::Outcome outcome = test::run_program(
        {test::built_program("test_image"), "--gtest_filter=Surroundings." + test + "/*"}, environment);
    if (outcome.out.find("[  PASSED  ] 1 test") != std::string::npos && outcome.err.empty()) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << outcome.out << outcome.err.substr(0, 2000);
  }
};
KERNWERK_ON_EVERY_DEVICE(Surroundings);

// Small enough for a simulator.
TEST_P(Surroundings, EveryKernel) {
  if (!plays("EveryKernel")) GTEST_SKIP() << "runs under Oclgrind";
  for (const char* form : {"gpu", "cpu"}) {
    const Forced forced{"image", form};
    const Format colour{Type::u8, Type::u8, 3};
    check(separable({4, 3}), colour, {91, 5}, Border::wrap, true);
    check(dense({3, 2}), {}, {263, 7}, Border::constant, true);
    check(magnitude(), {}, {35, 6, 3}, Border::mirror, false);
    check(median({3, 3}), {}, {37, 7}, Border::reflect, false);
    check(median({2, 1, 2}), colour, {7, 2, 2}, Border::nearest, false);
    check_otsu();
    const Buffer<std::uint16_t> wide{context(), std::vector<std::uint16_t>{7, 7, 900, 901}};
    EXPECT_EQ(otsu_level(queue(), {wide, {2, 2}}), 7);
    threshold(queue(), {wide, {1, 4}}, {wide, {1, 4}}, 7, 9);
    to_grey(queue(), {wide, {1, 1}, {.channels = 3}}, {wide, {1, 1}});
    EXPECT_EQ(queue().read(wide), (std::vector<std::uint16_t>{1, 0, 9, 9}));
  }
  check(resizing({9, 4}, Interpolation::cubic), {}, {5, 7}, Border::nearest, false);
  check(warping({9, 4}, {0.7, 0.3, -2, -0.3, 0.7, 1}, Interpolation::cubic), {}, {5, 7}, Border::constant,
        false);
}

// One of each way in which groups are chosen.
TEST_P(Surroundings, EveryLaunch) {
  if (!plays("EveryLaunch")) GTEST_SKIP() << "runs with a small group limit, and with a decimal comma";
  std::locale::global(std::locale{std::getenv("LOCPATH") ? "de_DE" : "C"});
  const std::string locale = std::setlocale(LC_ALL, nullptr);
  check(separable({4, 3}), {Type::u8, Type::u8, 3}, {47, 37}, Border::constant, true);
  const Forced forced{"image", "gpu"};
  std::vector<std::uint8_t> samples(300, 200), expected(300, 9);
  samples[77] = 3;
  expected[77] = 0;
  const Buffer bytes{context(), samples};
  const Pixels image{bytes, {100, 3}};
  threshold(queue(), image, image, otsu_level(queue(), image), 9);
  EXPECT_EQ(queue().read(bytes), expected);
  EXPECT_EQ(locale, std::setlocale(LC_ALL, nullptr));
}

TEST_P(Surroundings, SmallGroupLimits) {
  if (!on_cpu()) GTEST_SKIP() << "only PoCL's limit can be lowered";
  for (const std::string limit : {"64", "1"}) {
    EXPECT_TRUE(
        passes("EveryLaunch", {"KERNWERK_DEVICE=" + GetParam(), "POCL_MAX_WORK_GROUP_SIZE=" + limit}));
  }
}

TEST_P(Surroundings, ADecimalComma) {
  const test::ScratchFolder folder;
  if (test::run_program({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder.path() / "de_DE"}).status !=
      0) {
    GTEST_SKIP() << "localedef cannot make a German locale";
  }
  EXPECT_TRUE(passes("EveryLaunch", {"KERNWERK_DEVICE=" + GetParam(), "LOCPATH=" + folder.path().string()}));
}

TEST_P(Surroundings, OclgrindFindsNoRace) {
  if (!on_cpu() || !std::filesystem::exists(OCLGRIND_ICD))
    GTEST_SKIP() << "runs once, if Oclgrind is installed";
  const test::ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  EXPECT_TRUE(passes("EveryKernel", {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0",
                                     "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1"}));
}

}  // namespace
}  // namespace kernwerk::imaging
