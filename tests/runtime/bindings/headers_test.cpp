#include <gmock/gmock.h>

#include "support/clang.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

class HeadersAsText : public DeviceTest {
 protected:
  static ProgramOptions with_factor(Language language, int factor) {
    return {.language = language,
            .headers = {
                {"lib/answer.h", "#pragma once\n#include \"lib/factor.h\"\n#define ANSWER (6 * FACTOR)\n"},
                {"lib/factor.h", "#define FACTOR " + std::to_string(factor)},
                {"lib/lib/factor.h", "#error only whole names count"}}};
  }

  void check(Language language, const std::string& kernel) const {
    const ScratchFolder folder;
    const auto file = folder.write("main", "#include \"lib/answer.h\"\n#include <lib/answer.h>\n" + kernel);
    const auto answer = [&](const ProgramOptions& options) {
      const Buffer<int> out{context(), 1};
      queue().launch(Program::from_file(context(), file, options).kernel("answer"), Range{1}.group(1), out);
      return queue().read(out)[0];
    };
    // The cache must tell the two programs apart, and the text must win over a file.
    const char* const before = std::getenv("KERNWERK_CACHE_DIR");
    const std::string cache = before ? before : "/dev/null";
    setenv("KERNWERK_CACHE_DIR", (folder.path() / "cache").c_str(), 1);
    EXPECT_EQ(answer(with_factor(language, 7)), 42);
    std::filesystem::create_directory(folder.path() / "lib");
    folder.write("lib/answer.h", "#define ANSWER 0\n");
    EXPECT_EQ(answer(with_factor(language, 8)), 48);
    setenv("KERNWERK_CACHE_DIR", cache.c_str(), 1);

    ProgramOptions broken = with_factor(language, 7);
    broken.headers["lib/factor.h"] = "\n\n#error no factor\n";
    EXPECT_TRUE(fails_with(ErrorKind::build, {"lib/factor.h", "3", "no factor"}, [&] { answer(broken); }));
  }
};

TEST_P(HeadersAsText, ServeOpenClC) {
  check(Language::opencl_c, "kernel void answer(global int* out) { *out = ANSWER; }");
}

TEST_P(HeadersAsText, ServeCudaCpp) {
  if (!runs_cuda(device())) GTEST_SKIP() << "Clang is not installed";
  check(Language::cuda, "__global__ void answer(int* out) { *out = ANSWER; }");
}

TEST_P(HeadersAsText, NeedPlainRelativeNames) {
  for (const char* name : {"", ".", "/a.h", "../a.h", "a/../../b.h", "./a.h", "a/", "a\"b.h"}) {
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"name of a header"}, [&] {
      Program::from_source(context(), "", {.headers = {{name, ""}}});
    })) << name;
  }
}

KERNWERK_ON_EVERY_DEVICE(HeadersAsText);

}  // namespace
}  // namespace kernwerk::test
