// The functions of cases.c.

#include <fmt/core.h>

#include <sstream>

#include "loops/versus_c.hpp"

namespace kernwerk::loop_tests {
namespace {

struct Case {
  std::string name;
  std::vector<std::string> says;

  Loop loop(bool unchecked = false) const {
    return Loop::from_source(embedded_files().at("cases.c"),
                             {.function = name, .trust_subscripts = unchecked});
  }
};

std::vector<Case> all_cases() {
  std::vector<Case> cases(1);
  std::istringstream lines{std::string{embedded_files().at("cases.c")}};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("// says: ")) cases.back().says.push_back(line.substr(9));
    if (!line.starts_with("CASE(")) continue;
    cases.back().name = line.substr(5, line.find(')') - 5);
    cases.emplace_back();
  }
  cases.pop_back();
  return cases;
}

const Sizes case_sizes{{0, 0}, {1, 1}, {0, 5}, {7, 0}, {2, 3}, {37, 21}, {3, 259}, {259, 3}};

TEST(Cases, AreExplained) {
  const std::vector<Case> cases = all_cases();
  ASSERT_GE(cases.size(), 20);
  for (const Case& one : cases) {
    const std::string text = one.loop().explain();
    for (const std::string& words : one.says)
      EXPECT_NE(text.find(words), text.npos) << one.name << " lacks: " << words << '\n' << text;
  }
}

class CasesOn : public test::DeviceTest {};
KERNWERK_ON_EVERY_DEVICE(CasesOn);

TEST_P(CasesOn, ADeviceGiveWhatTheHostsCompilerGives) {
  const HostLibrary host{embedded_files().at("cases.c")};
  for (const Case& one : all_cases()) {
    if (one.name != "row_sums" &&
        test::leaves_out(is_slow_to_build(device()), "most cases: a CPU needs KERNWERK_TEST_NESTS"))
      continue;
    SCOPED_TRACE(one.name);
    // Oclgrind checks bounds itself, and cannot run the host function that reports ours.
    EXPECT_NO_THROW(
        expect_as_host(queue(), one.loop(is_oclgrind(device())), host.function(one.name), case_sizes));
  }
}

TEST_P(CasesOn, AGroupGiveWhatTheHostsCompilerGives) {
  if (is_slow_to_build(device())) GTEST_SKIP() << "slow to build for a CPU: set KERNWERK_TEST_NESTS";
  const HostLibrary host{embedded_files().at("cases.c")};
  const bool can_halve =
      device().kind() == DeviceKind::cpu && !is_oclgrind(device()) && device().properties().compute_units > 1;
  const DeviceGroup group{can_halve ? sub_devices(device(), {1, 1}) : std::vector{device()}};
  for (const Case& one : all_cases()) {
    SCOPED_TRACE(one.name);
    EXPECT_NO_THROW(expect_as_host(group, one.loop(is_oclgrind(device())), host.function(one.name),
                                   {{0, 0}, {37, 21}, {259, 3}}));
  }
}

TEST(LoopRaces, OclgrindFindsNone) {
  if (!std::filesystem::exists(OCLGRIND_ICD)) GTEST_SKIP() << "Oclgrind is not installed";
  const test::ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  const test::Outcome outcome =
      test::run_program({test::built_program("test_loops"),
                         "--gtest_filter=CasesOn.ADevice*:RandomNests.*:Ranges.*InEachForm*"},
                        {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0",
                         "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_NUM_THREADS=1"});
  EXPECT_NE(outcome.out.find("[  PASSED  ] 3 tests"), std::string::npos) << outcome.out;
  EXPECT_EQ(outcome.err.find("Kernel:"), std::string::npos) << outcome.err;
}

}  // namespace
}  // namespace kernwerk::loop_tests
