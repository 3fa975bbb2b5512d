#include <gmock/gmock.h>

#include <cstdlib>

#include "runtime/library.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace kernwerk::test {
namespace {

class Dump : public DeviceTest {
 protected:
  void TearDown() override { unsetenv("KERNWERK_DUMP"); }
};

TEST_P(Dump, WritesAGeneratedKernelAndItsTranslation) {
  using testing::HasSubstr, testing::MatchesRegex, testing::Pair;
  const ScratchFolder scratch;
  const std::filesystem::path folder = scratch.path() / "new" / "kernels";
  const Context fresh{device()};
  const auto generate = [&](const std::string& text) {
    library_kernel(fresh, {.text = text, .name = "mark"});
  };
  const std::string text = "#define MARK 271828\nkernel void mark(global int* out) { *out = MARK; }\n";

  setenv("KERNWERK_DUMP", folder.c_str(), 1);
  generate(text);
  EXPECT_TRUE(fails_with(ErrorKind::build, {}, [&] { generate("kernel void mark("); }));
  std::map<std::string, std::string> files;
  for (const auto& file : std::filesystem::directory_iterator{folder})
    files[file.path().filename()] = read_file(file.path());
  const std::string source = "mark-[0-9a-f]{8}\\.cl";
  const std::string translation = std::string{"mark-[0-9a-f]{8}\\.translated-[0-9a-f]{8}\\."} +
                                  (device().backend() == Backend::cuda ? "cu" : "cl");
  EXPECT_THAT(files, testing::UnorderedElementsAre(Pair(MatchesRegex(source), text),
                                                   Pair(MatchesRegex(source), "kernel void mark("),
                                                   Pair(MatchesRegex(translation), HasSubstr("271828"))));

  setenv("KERNWERK_DUMP", scratch.write("notes.txt", "mine").c_str(), 1);
  EXPECT_TRUE(fails_with(ErrorKind::io, {"KERNWERK_DUMP", "notes.txt"}, [&] { generate(text + '\n'); }));
}

KERNWERK_ON_EVERY_DEVICE(Dump);

}  // namespace
}  // namespace kernwerk::test
