// What is decided from the text alone.

#include <fmt/core.h>

#include "loops/run/state.hpp"
#include "loops/versus_c.hpp"

namespace kernwerk::loop_tests {
namespace {

std::string in_function(const std::string& body) {
  return "#include <math.h>\nvoid f(int n, float* a, float* b, const int* at) {\n" + body + "\n}\n";
}

testing::AssertionResult is_refused(const std::string& body, const std::vector<std::string>& parts) {
  return test::fails_with(ErrorKind::build, parts, [&] { Loop::from_source(in_function(body)); });
}

TEST(Refusal, NamesBothAccessesAndTheirLines) {
  EXPECT_TRUE(is_refused(
      "for (int i = 1; i < n; i++) {\nfloat t = a[i - 1];\na[i] = t + b[i];\n}",
      {"source:3:", "writes 'a[i]' (line 5)", "'a[i - 1]' (line 4)", "#pragma kernwerk independent"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) a[at[i]] = b[i];", {"'a[at[i]]' (line 3)"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) a[at[i]] += 1;", {"'a[at[i]]' (line 3)"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) a[i] = a[n - 1 - i];", {"'a[i]'", "'a[n - 1 - i]'"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) a[i / 2] = b[i];", {"'a[i / 2]'"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < 999; i++) a[i] = a[i + 1];", {"'a[i + 1]'"}));
  EXPECT_TRUE(is_refused(
      "for (int i = 1; i < n; i++)\nfor (int j = 1; j < n; j++) a[i * n + j] = a[i * n + j - 1] + a[at[j]];",
      {"source:3:", "source:4:", "'a[i * n + j]'", "'a[at[j]]'"}));
}

TEST(Refusal, AValueThatIsLookedAtIsNoReduction) {
  EXPECT_TRUE(is_refused("float s = 0;\nfor (int i = 0; i < n; i++) {\ns += a[i];\nb[i] = s;\n}",
                         {"'s' (line 5)", "'s' (line 6)"}));
  for (const char* update :
       {"s = s * 2 + a[i]", "s = a[i] - s", "s += s * a[i]", "s += a[i], s *= a[i]", "s = a[i]", "k += a[i]",
        "if (a[i] > s) s = a[i], k = i", "if (a[i] > s) s = b[i]", "k = k < a[i] ? a[i] : k", "s /= a[i]"}) {
    EXPECT_TRUE(is_refused(
        fmt::format("float s = 1; int k = 0; for (int i = 0; i < n; i++) {}; b[0] = s + k;", update),
        {"another may"}))
        << update;
  }
}

TEST(Refusal, AnAssertionCoversNoVariable) {
  EXPECT_TRUE(is_refused(
      "int k = 0;\n#pragma kernwerk independent\nfor (int i = 0; i < n; i++) if (a[i] > 0) b[k++] = a[i];",
      {"'k'"}));
}

TEST(Refusal, AnArrayOutsideTheLoopIsShared) {
  for (const char* pragma : {"", "#pragma kernwerk independent"}) {
    const std::string loop =
        "for (int i = 0; i < n; i++) { for (int k = 0; k < 3; k++) d[k] = b[i + k]; a[i] = d[1] * d[2]; }";
    EXPECT_TRUE(is_refused(fmt::format("float d[3];\n{}\n{}", pragma, loop), {"own 'd', declare it inside"}));
  }
}

TEST(Refusal, SaysWhyALoopCannotBeCounted) {
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) {\nif (a[i] < 0)\nbreak;\nb[i] = 1; }",
                         {"left early on line 5"}));
  EXPECT_TRUE(is_refused("for (int i = 1; i < n; i *= 2) b[i] = 1;", {"by a constant"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) { b[i] = 1; i += at[i]; }", {"by a constant"}));
}

TEST(Refusal, NamesWhatDevicesCannotDo) {
  EXPECT_TRUE(is_refused("again: goto again;", {"source:3:", "goto"}));
  EXPECT_TRUE(is_refused("printf(\"%d\", n);", {"printf"}));
  EXPECT_TRUE(is_refused("f(n - 1, a, b, at);", {"recursive"}));
  EXPECT_TRUE(is_refused("for (int i = 0; i < n; i++) *a++ = 0;", {"pointer"}));
  EXPECT_TRUE(is_refused("#pragma kernwerk independant\nfor (;;) {}", {"independant"}));
  EXPECT_TRUE(test::fails_with(ErrorKind::build, {"'count' is a global"},
                               [] { Loop::from_source("int count; void f(int* a) { *a = count; }"); }));
}

TEST(Refusal, SaysWhenTheSolverHasGivenUp) {
  std::string index = "0";
  for (const int prime : {3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47})
    index += fmt::format(" + (i + n) % {} * {}", prime, prime * prime + 7);
  const std::string loop = "for (int i = 0; i < n; i++) a[" + index + "] = b[i];";
  testing::internal::CaptureStderr();
  EXPECT_TRUE(is_refused(loop, {"source:3:", "too intricate"}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_NO_THROW(Loop::from_source(in_function("#pragma kernwerk independent\n" + loop)));
}

TEST(Reading, JoinsTheStatementsOfAnUnrolledLoop) {
  std::string body;
  for (int k = 0; k < 300; ++k) body += fmt::format("a[300 * i + {0}] = b[i] * {0};\n", k);
  EXPECT_EQ(Loop::from_source(in_function("for (int i = 0; i < n; i++) {\n" + body + '}')).explain(),
            "line 3, loop over i: work-items in dimension 0 [f_1]\n");
}

TEST(Reading, FindsTheFunctionAmongOthers) {
  const std::string file =
      "\xEF\xBB\xBF#include <stdio.h>\r\nvoid one(int n, int* a) { for (int i = 0; i < n; i++) a[i] = VALUE; "
      "}\r\n"
      "int main(int argc, char** argv) { FILE* out = fopen(argv[1], \"w\"); one(0, 0); }\r\n";
  const std::map<std::string, std::string> defines{{"VALUE", "3"}};
  EXPECT_EQ(Loop::from_source(file, {.defines = defines}).explain(),
            "line 2, loop over i: work-items in dimension 0 [one_1]\n");
  EXPECT_TRUE(test::fails_with(ErrorKind::invalid_argument, {"one, two"},
                               [&] { Loop::from_source(file + "void two(void) {}"); }));
  EXPECT_TRUE(test::fails_with(ErrorKind::not_found, {"'three'", "one"},
                               [&] { Loop::from_source(file, {.function = "three"}); }));
  EXPECT_TRUE(test::fails_with(ErrorKind::not_found, {"no function"}, [] { Loop::from_source(""); }));
}

TEST(Reading, DivisionIsExactOutsideSums) {
  const auto is_exact = [](const std::string& body) {
    const detail::LoopState loop{in_function(body), "f.c", {}};
    return write_kernel(loop.first_plan(), *loop.first_plan().tasks.at(0), {}).needs_exact_division;
  };
  EXPECT_TRUE(is_exact("for (int i = 0; i < n; i++) a[i] = b[i] / 3;"));
  EXPECT_FALSE(is_exact("for (int i = 0; i < n; i++) a[0] += 1 / sqrtf(b[i]);"));
  EXPECT_TRUE(is_exact("for (int i = 0; i < n; i++) a[0] += floorf(b[i] / 3);"));
}

}  // namespace
}  // namespace kernwerk::loop_tests
