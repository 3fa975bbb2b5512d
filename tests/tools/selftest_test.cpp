#include <fstream>
#include <nlohmann/json.hpp>

#include "command.hpp"

namespace kernwerk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json, testing::AllOf, testing::ContainsRegex, testing::Not;

std::map<std::string, json> checks_in(const json& report) {
  std::map<std::string, json> checks;
  for (const json& check : report.at("devices").at(0).at("checks")) checks[check.at("name")] = check;
  return checks;
}

class Selftest : public DeviceTest {};
KERNWERK_ON_EVERY_DEVICE(Selftest);

TEST_P(Selftest, ACheckOfEachProgramPasses) {
  Words words{"selftest", "--json", "--device", device().id(), "runtime.transfers", "fft.real"};
  if (!leaves_out(!fs::exists(built_program("kernwerk-ct")), "kernwerk-ct, which is not built"))
    words.push_back("ct.lit");
  if (!leaves_out(!fs::exists(built_program("kernwerk-classify")), "kernwerk-classify, which is not built"))
    words.push_back("classify.majority");
  const Outcome outcome = command(words);
  ASSERT_TRUE(succeeded(outcome)) << outcome.out;
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["kernwerk"], KERNWERK_VERSION);
  EXPECT_EQ(report["devices"][0]["driver_version"], device().properties().driver_version);
  EXPECT_EQ(report["summary"], (json{{"passed", words.size() - 4}, {"failed", 0}, {"skipped", 0}}));
  EXPECT_THAT(outcome.err, HasSubstr("fft.real: passed"));
}

/// An installation whose kernwerk-ct is faulty_worker.cpp, and which has no kernwerk-classify.
class FaultySelftest : public testing::Test {
 protected:
  FaultySelftest() {
    fs::copy_file(built_program("kernwerk"), file("kernwerk"));
    fs::create_symlink(built_program("faulty_worker"), file("kernwerk-ct"));
  }

  std::string file(const std::string& name) const { return folder_.path() / name; }

  Outcome run(Words words) const {
    words.insert(words.begin(), {file("kernwerk"), "selftest", "--device", default_device().id()});
    return run_program(words, {"PATH=" + file("none"), "HOME=" + file("ann smith"), "USER=ann"});
  }

 private:
  ScratchFolder folder_;
};

TEST_F(FaultySelftest, WrongResultsAndCrashesFailAndTheRestGoOn) {
  const Words failing{"ct.far",   "ct.nan",   "ct.different", "ct.short",
                      "ct.empty", "ct.crash", "ct.exit",      "ct.wrong-then-lacking"};
  Words words{"ct.lacking", "ct.right", "classify.ml", "-o", file("report.json")};
  words.insert(words.end(), failing.begin(), failing.end());
  const Outcome outcome = run(words);
  EXPECT_TRUE(refused(outcome, {"8 of the checks failed"}));
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("ct.far +FAILED +0.25 +1e-06 +two numbers"),
                                 HasSubstr("1 passed, 8 failed, 2 skipped"), Not(HasSubstr("smith"))));

  auto checks = checks_in(json::parse(std::ifstream{file("report.json")}));
  for (const std::string& name : failing) EXPECT_EQ(checks[name]["verdict"], "failed") << name;
  EXPECT_TRUE(checks["ct.nan"]["measurements"].at(0).at("error").is_null());
  EXPECT_EQ(checks["ct.crash"]["reason"],
            "it crashed: Killed\ncannot read ~/cache or ~/k.cl or /tmp/pocl-USER/annex");
  EXPECT_EQ(checks["ct.right"]["verdict"], "passed");
  EXPECT_EQ(checks["ct.lacking"]["verdict"], "skipped");
  EXPECT_EQ(checks["ct.lacking"]["reason"], "the device has no wings");
  EXPECT_EQ(checks["classify"]["verdict"], "skipped");
  EXPECT_THAT(checks["classify"]["reason"], HasSubstr("kernwerk-classify is not installed"));
}

TEST_F(FaultySelftest, ACheckThatHangsIsStopped) {
  const Outcome outcome = run({"ct.hang", "classify", "--timeout", "0.5"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(ContainsRegex("ct.hang +FAILED +it hung"), HasSubstr("1 failed, 1 skipped")));
}

TEST(SelftestCommand, WhatIsUnknownIsNamed) {
  EXPECT_TRUE(refused(command({"selftest", "fourier"}), {"'fourier'", "arrays, gemm"}));
  EXPECT_TRUE(refused(command({"selftest", "fft.3d"}), {"'fft.3d'", "fft.2d"}));
  EXPECT_TRUE(refused(command({"selftest", "--device", "opencl:99"}), {"opencl:99"}));
  EXPECT_TRUE(refused(command({"selftest", "-o", "/no/such/folder/report.json"}), {"/no/such/folder"}));
  EXPECT_THAT(command({"selftest", "--list", "solve"}).out,
              AllOf(HasSubstr("solve.lu\n"), Not(HasSubstr("fft"))));
}

TEST(SelftestCommand, ADriverThatIsNotUsedIsReportedWithTheReason) {
  const ScratchFolder vendors;
  vendors.write("gone.icd", "libgone.so\n");
  const Outcome outcome = command({"selftest", "fft.real"}, {"OCL_ICD_VENDORS=" + vendors.path().string(),
                                                             "CUDA_VISIBLE_DEVICES=", "KERNWERK_DEVICE="});
  EXPECT_TRUE(refused(outcome, {"no device to test"}));
  EXPECT_THAT(outcome.out, HasSubstr("cannot be loaded: libgone.so"));
}

}  // namespace
}  // namespace kernwerk::test
