#include <gmock/gmock.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "measure/energy.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace kernwerk::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

Outcome bench(std::vector<std::string> words) {
  words.insert(words.begin(), {built_program("kernwerk"), "bench"});
  return run_program(words);
}

class Bench : public DeviceTest {
 protected:
  ScratchFolder folder_;
};
KERNWERK_ON_EVERY_DEVICE(Bench);

TEST_P(Bench, RelatesRatesToCeilingsWattsAndPrice) {
  const std::string saved = folder_.path() / "saved.json";
  const Outcome outcome = bench({"gemm", "sum", "--device", GetParam(), "--seconds", "0.02", "--price", "500",
                                 "--sensor", folder_.write("power1_input", "25000000\n"), "-o", saved});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("SGEMM +[0-9.]+ +GFLOP/s +[0-9]+% +fp32"));

  const auto results = nlohmann::json::parse(read_file(saved)).at("devices").at(0).at("results");
  const auto figure = [&](const std::string& name, const char* key) {
    for (const auto& result : results) {
      if (result.at("name") == name && result.at(key).is_number()) return result.at(key).get<double>();
    }
    return std::nan("");
  };
  const double gflops = figure("SGEMM", "rate");
  EXPECT_NEAR(figure("SGEMM", "share") * figure("fp32", "rate") / gflops, 1, 1e-9);
  EXPECT_NEAR(figure("SGEMM", "gflops_per_dollar") * 500 / gflops, 1, 1e-9);
  EXPECT_NEAR(figure("SGEMM", "gflops_per_watt") * 25 / gflops, 1, 1e-9);
  EXPECT_NEAR(figure("Sum", "share") * figure("memory", "rate") / figure("Sum", "rate"), 1, 1e-9);
  EXPECT_EQ(bench({"--compare", saved, "--json"}).out, read_file(saved));
}

TEST_P(Bench, RefusesBadOptionsBeforeMeasuring) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"gem"}, "'gem' is not one of"},
      {{"--price", "1.299,50"}, "not '1.299,50'"},
      {{"--watts", "0"}, "above zero"},
      {{"--price", "1", "--price", "2"}, "given twice"},
      {{"--sensor", folder_.write("temp1_input", "1")}, "not named like a sensor"},
      {{"--sensor", folder_.write("energy_uj", "none")}, "energy_uj holds no number"},
      {{"--svg", folder_.path() / "absent/plot.svg"}, "absent/plot.svg"}};
  for (auto [words, cause] : cases) {
    words.insert(words.end(), {"--device", GetParam()});
    const Outcome outcome = bench(words);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(cause), testing::Not(HasSubstr("fp32"))));
  }
}

/// As version 1 of the format was written.
std::string saved_results(const std::string& name, const std::string& rate, const std::string& estimated) {
  return R"({"version": 1, "devices": [{"machine": "lab", "id": "opencl:0", "name": ")" + name +
         R"(", "sensor": "", "watts_are_estimated": )" + estimated + R"(, "price": 100, "results": [
    {"name": "SGEMM", "unit": "GFLOP/s", "is_ceiling": false, "flops_per_byte": 256, "bound": "fp32",
     "share": 0.5, "watts": 10, "rate": )" +
         rate + R"(, "gflops": )" + rate + "}]}]}";
}

TEST(SavedResults, AreComparedAndTheirTextStaysText) {
  const ScratchFolder folder;
  const std::string plot = folder.path() / "plot.svg";
  const Outcome outcome =
      bench({"--compare", folder.write("a.json", saved_results("<b>&\\u001b", "200", "false")),
             folder.write("b.json", saved_results("board", "300", "true")), "--svg", plot});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("SGEMM +GFLOP/s +200 +300 +\\[2]"),
                                 ContainsRegex("SGEMM +20.0 +~30.0"), ContainsRegex("SGEMM +2.00 +3.00"),
                                 HasSubstr("~ marks an estimate"), testing::Not(HasSubstr("\x1b"))));
  EXPECT_THAT(read_file(plot), AllOf(HasSubstr("&lt;b&gt;&amp;  (opencl:0 on lab)"), HasSubstr("<circle"),
                                     testing::Not(HasSubstr("nan"))));
}

TEST(SavedResults, ThatAreDamagedAreNamed) {
  const ScratchFolder folder;
  const std::string whole = saved_results("a", "1", "false");
  for (const std::string& text : {whole.substr(0, whole.size() / 2), std::string{"[]"}, std::string{},
                                  std::string{R"({"version": 2})"}, saved_results("a", "-1", "false")}) {
    const Outcome outcome = bench({"--compare", folder.write("bad.json", text)});
    EXPECT_EQ(outcome.status, 1) << text;
    EXPECT_THAT(outcome.err, HasSubstr("bad.json"));
  }
}

TEST(Sensors, OfPackagesAreSummedAcrossWrapAroundAndCountedOnce) {
  const auto all = devices();
  const auto cpu = std::ranges::find(all, DeviceKind::cpu, &Device::kind);
  if (cpu == all.end()) GTEST_SKIP() << "there is no CPU device";
  const ScratchFolder system;
  EXPECT_FALSE(find_sensor(*cpu, system.path()).read);

  const auto set = [&](const std::string& zone, const char* name, const char* microjoules) {
    std::filesystem::create_directories(system.path() / "class/powercap" / zone);
    system.write("class/powercap/" + zone + "/name", name);
    system.write("class/powercap/" + zone + "/max_energy_range_uj", "10000000");
    system.write("class/powercap/" + zone + "/energy_uj", microjoules);
  };
  const auto set_all = [&](const char* first, const char* second) {
    set("intel-rapl:0", "package-0", first);
    set("intel-rapl:1", "package-1", second);
    set("intel-rapl:0:0", "core", first);
    set("intel-rapl-mmio:0", "package-0", first);
  };
  set_all("1000000", "9000000");
  const Sensor sensor = find_sensor(*cpu, system.path());
  ASSERT_TRUE(sensor.read) << sensor.name;
  set_all("4000000", "1000000");
  EXPECT_NEAR(sensor.read(), 3 + 2, 1e-9);
}

TEST(Sensors, ThatDoNotMoveGiveNoWatts) {
  const Timed work{[] { std::this_thread::sleep_for(std::chrono::milliseconds{1}); }, [] {}};
  EXPECT_EQ(sustain(work, 0.03, {"stuck", [] { return 5.0; }}).watts, std::nullopt);
}

TEST(Sensors, OfPowerServeTheShortestRun) {
  EXPECT_EQ(sustain({[] {}}, 0, {"steady", [] { return 5.0; }, false}).watts, 5.0);
}

}  // namespace
}  // namespace kernwerk::test
