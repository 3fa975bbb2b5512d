#include <gmock/gmock.h>

#include "measure/gemm_workload.hpp"
#include "support/devices.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::gemm_parts {
namespace {

using testing::HasSubstr;

class Tuning : public test::DeviceTest {
 protected:
  SearchResult search_with(const Trial& trial, double seconds = 60) const {
    return search(device(), space_, {{"X", 1}, {"Y", 1}}, trial, std::chrono::duration<double>{seconds},
                  [](const auto&) {});
  }

  test::Outcome run(const std::string& program, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), test::built_program(program));
    return test::run_program(arguments,
                             {"KERNWERK_TUNING_FILE=" + file.string(), "KERNWERK_DEVICE=" + GetParam()});
  }

  /// In another process, which reads the file afresh.
  test::Outcome look_up() const {
    return run("test_algo_internals", {"--gtest_filter=Tuning.EveryTypeHasAPortableRow/*"});
  }

  std::string file_with(const std::string& parameters) const {
    return fmt::format(
        R"({{"version": 1, "rows": [{{"space": "gemm.vector.f32", "device": "{}: {}", "parameters": {{{}}}}}]}})",
        device().backend() == Backend::cuda ? "cuda" : "opencl", device().name(), parameters);
  }

  test::ScratchFolder folder;
  std::filesystem::path file = folder.path() / "tuning.json";

 private:
  TuningSpace space_{"test", {{"X", {1, 2, 3, 4}}, {"Y", {1, 2, 3}}}, [](const Device&, const Parameters& p) {
                       return p.at("Y") != 3;
                     }};
};
KERNWERK_ON_EVERY_DEVICE(Tuning);

TEST_P(Tuning, EveryTypeHasAPortableRow) {
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16}) {
    for (const Variant variant : {Variant::vector, Variant::packed})
      EXPECT_NE(tuned(device(), space_of(variant, type)), nullptr);
  }
  fmt::print("vector: {}\n", parameter_text(*tuned(device(), space_of(Variant::vector, Type::f32))));
}

TEST_P(Tuning, TheSearchKeepsTheFastestCandidateThatFitsAndIsRight) {
  const SearchResult result = search_with([](const Parameters& p) {
    if (p.at("X") == 4) fail(ErrorKind::numerical, "wrong");
    return 1.0 / (p.at("X") * p.at("Y"));
  });
  EXPECT_EQ(parameter_text(result.best), "X=3 Y=2");
  EXPECT_EQ(result.start_seconds, 1);
  EXPECT_EQ(result.tried, 8);
  EXPECT_EQ(result.rejected, 2);
}

TEST_P(Tuning, TheSearchEndsWithItsBudget) {
  EXPECT_EQ(search_with([](const Parameters&) { return 1.0; }, 0).tried, 1);
  EXPECT_TRUE(test::fails_with(ErrorKind::numerical, {"none of 8"}, [&] {
    search_with([](const Parameters&) -> double { fail(ErrorKind::build, "no"); });
  }));
}

TEST_P(Tuning, TheCheckFindsOneWrongElement) {
  const Operands operands = random_operands({70, 67, 33});
  const Workload work{context(), operands};
  multiply(queue(), work.a, work.b, work.c);
  std::vector<std::byte> c = work.result(queue());
  const Checker checker{operands};
  EXPECT_NO_THROW(checker.check(c, "it"));
  c[4 * 1234 + 2] ^= std::byte{8};
  EXPECT_TRUE(test::fails_with(ErrorKind::numerical, {"wrong product"}, [&] { checker.check(c, "it"); }));
}

TEST_P(Tuning, TheUsersRowComesFirst) {
  folder.write("tuning.json", "\xef\xbb\xbf" + file_with(R"("ITEMS": 1, "ROWS": 4, "UNROLL": 16)") + "\r\n");
  const test::Outcome outcome = look_up();
  EXPECT_THAT(outcome.out, HasSubstr("vector: ITEMS=1 ROWS=4 UNROLL=16"));
  EXPECT_EQ(outcome.err, "");
}

TEST_P(Tuning, ADamagedFileIsReportedAndIgnored) {
  const std::string shipped =
      "vector: " + parameter_text(*tuned(device(), space_of(Variant::vector, Type::f32)));
  for (const std::string& text :
       {std::string{R"({"version": 1, "rows": [{"spa)"}, std::string{R"({"version": 2, "rows": []})"},
        file_with(R"("ITEMS": 0, "ROWS": 4, "UNROLL": 16)"),
        file_with(R"("ITEMS": 1.5, "ROWS": 4, "UNROLL": 16)"), file_with(R"("ITEMS": 1)")}) {
    folder.write("tuning.json", text);
    const test::Outcome outcome = look_up();
    EXPECT_THAT(outcome.out, HasSubstr(shipped)) << text;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("ignoring"), HasSubstr(file.string()))) << text;
  }
}

TEST_P(Tuning, TheCommandStoresItsResultAndLosesNothing) {
  folder.write("tuning.json", "damaged");
  const test::Outcome outcome = run("kernwerk", {"tune", "gemm", "--seconds", "0.01"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("[1/"));
  EXPECT_THAT(read_file(file), testing::AllOf(HasSubstr(".f32"), HasSubstr(device().name())));
  EXPECT_EQ(read_file(file.string() + ".damaged"), "damaged");
  EXPECT_EQ(look_up().err, "");
}

TEST_P(Tuning, TheCommandsRefuseWhatTheyDoNotKnow) {
  for (const std::string command : {"tune", "bench"}) {
    const test::Outcome outcome = run("kernwerk", {command, "gem"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("'gem' is not one of: "));
  }
  EXPECT_THAT(run("kernwerk", {"tune", "--seconds", "nan"}).err, HasSubstr("--seconds must be"));
  EXPECT_FALSE(std::filesystem::exists(file));
}

}  // namespace
}  // namespace kernwerk::gemm_parts
