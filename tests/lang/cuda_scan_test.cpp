#include "lang/cuda_scan.hpp"

#include <gmock/gmock.h>

namespace kernwerk::lang {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(CudaScan, FindsKernelsAndTheNamesOfTheirParameters) {
  const std::string_view text = R"text(
    // __global__ void commented(int a);
    template <class T> __global__ void __launch_bounds__(64) first(Box<Box<T>> boxes, const float*, int n = 1 << 2) {}
    const char* note = "__global__ void quoted(int a)";
    __global__ void sec\
ond(std::size_t count) {}
    const char* raw = R"(
      /* never closed)";)text";
  EXPECT_THAT(scan_kernels(text), ElementsAre(FieldsAre("first", true, ElementsAre("boxes", "", "n")),
                                              FieldsAre("second", false, ElementsAre("count"))));
}

TEST(CudaScan, FindsIncludesInTextThatNoCompilerWouldTake) {
  const Includes found = scan_includes({"\xFF\xFE#include <math.h>\n#if 0\nit's\n# include \"cuda/x\"\n/*"});
  EXPECT_THAT(found.embedded, testing::Contains(testing::Key("math.h")));
  EXPECT_TRUE(found.has_cuda_std);
  EXPECT_TRUE(found.complete);
  EXPECT_FALSE(scan_includes({"#include HEADER\n"}).complete);
}

}  // namespace
}  // namespace kernwerk::lang
