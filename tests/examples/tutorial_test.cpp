#include <fstream>

#include "examples/example.hpp"

namespace kernwerk::test {
namespace {

// The build made the program `tutorial` from the page's C++.
TEST_P(Examples, TheTutorialPrintsWhatItsPageShows) {
  const auto blocks = [&](const std::string& language) {
    const std::string root = SOURCE_DIR;
    return run({"awk", "-v", "language=" + language, "-f", root + "/tests/examples/code_blocks.awk",
                root + "/docs/tutorial.md"});
  };
  std::ofstream{path("heat.cl")} << blocks("c");
  const std::string shown = blocks("text");
  ASSERT_FALSE(shown.empty());
  EXPECT_EQ(run({"tutorial"}), shown);
}

}  // namespace
}  // namespace kernwerk::test
