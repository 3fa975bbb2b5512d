// The public calls.

#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <locale>
#include <numeric>
#include <thread>

#include "exact_product.hpp"

namespace kernwerk::gemm_parts {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.f);
  return values;
}

class Gemm : public test::DeviceTest {
 protected:
  Buffer<float> floats(const std::vector<float>& values) const { return {context(), values}; }

  /// Runs tests of this suite in another process.
  void expect_passes(const std::string& name, std::vector<std::string> environment) const {
    environment.push_back("KERNWERK_DEVICE=" + GetParam());
    const test::Outcome outcome = test::run_program(
        {test::built_program("test_gemm"), "--gtest_filter=Gemm." + name + "/*"}, environment);
    EXPECT_THAT(outcome.out, HasSubstr("[  PASSED  ] 1 test")) << outcome.err;
    output = outcome.out;
  }

  mutable std::string output;
};
KERNWERK_ON_EVERY_DEVICE(Gemm);

TEST_P(Gemm, MultipliesRowMajorMatricesByDefault) {
  const Buffer<float> a = floats(counting(6)), c = floats(std::vector(4, NAN));
  gemm(queue(), matrix(a, 2, 3), matrix(a, 3, 2), matrix(c, 2, 2));
  EXPECT_THAT(queue().read(c), ElementsAre(22, 28, 49, 64));
  std::printf("compiled %zu programs\n", compile_count());
}

TEST_P(Gemm, TakesViewsAndFactors) {
  const Buffer<float> a = floats(counting(6)), c = floats(counting(4));
  gemm(queue(), matrix(a, 2, 3), matrix(a, 3, 2), matrix(c, 2, 2, {.layout = Layout::column_major}),
       {.alpha = 0.5, .beta = -1});
  EXPECT_THAT(queue().read(c), ElementsAre(10, 22.5, 11, 28));
}

TEST_P(Gemm, UpdatesABlockFromItsNeighbours) {
  const Buffer<float> all = floats(counting(9));
  const Matrix<float> m = matrix(all, 3, 3);
  gemm(queue(), m.block(1, 0, 2, 1), m.block(0, 1, 1, 2), m.block(1, 1, 2, 2), {.alpha = -1, .beta = 1});
  EXPECT_THAT(queue().read(all), ElementsAre(1, 2, 3, 4, -3, -6, 7, -6, -12));
}

TEST_P(Gemm, MultipliesAnAdjoint) {
  using Complex = std::complex<float>;
  const Buffer<Complex> a{context(), std::vector<Complex>{{1, 2}, {0, 1}}}, c{context(), 4};
  gemm(queue(), matrix(a, 1, 2).adjoint(), matrix(a, 1, 2), matrix(c, 2, 2));
  EXPECT_THAT(queue().read(c), ElementsAre(Complex{5, 0}, Complex{2, 1}, Complex{2, -1}, Complex{1, 0}));
}

TEST_P(Gemm, MultipliesAVector) {
  const Buffer<float> a = floats(counting(6)), y = floats({1, 1});
  gemv(queue(), matrix(a, 2, 3), a.view(0, 3), y, {.beta = 2});
  EXPECT_THAT(queue().read(y), ElementsAre(16, 34));
}

TEST_P(Gemm, Transposes) {
  constexpr std::size_t rows = 67, columns = 131;
  const Buffer<float> from = floats(counting(2 * rows * columns)), to{context(), from.size()};
  transpose(queue(), matrix(from, rows, columns).batch(2), matrix(to, columns, rows).batch(2));
  const std::vector<float> found = queue().read(to);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::size_t within = i % (rows * columns);
    ASSERT_EQ(found[i], 1 + i - within + within % rows * columns + within / rows) << i;
  }
  transpose(queue(), matrix(from, rows, columns),
            matrix(to, columns, rows, {.layout = Layout::column_major}));
  EXPECT_EQ(queue().read(to.view(0, rows * columns)), counting(rows * columns));
}

TEST_P(Gemm, LengthZeroIsNoWorkAndAnEmptySumIsZero) {
  const Buffer<float> none{context(), 0}, a = floats(counting(4)), c = floats(counting(4));
  gemm(queue(), matrix(none, 0, 2), matrix(a, 2, 2), matrix(none, 0, 2)).wait();
  gemm(queue(), matrix(a, 2, 2), matrix(a, 2, 2), matrix(c, 2, 2).batch(0)).wait();
  transpose(queue(), matrix(none, 0, 2), matrix(none, 2, 0)).wait();
  gemm(queue(), matrix(none, 2, 0), matrix(none, 0, 2), matrix(c, 2, 2), {.alpha = INFINITY, .beta = 2});
  EXPECT_THAT(queue().read(c), ElementsAre(2, 4, 6, 8));
}

TEST_P(Gemm, AZeroFactorHidesNan) {
  const Buffer<float> a = floats(std::vector(4, NAN)), c = floats(std::vector(4, NAN));
  gemm(queue(), matrix(a, 2, 2), matrix(a, 2, 2), matrix(c, 2, 2), {.alpha = 0});
  EXPECT_THAT(queue().read(c), ElementsAre(0, 0, 0, 0));
}

TEST_P(Gemm, RefusesWhatItCannotCompute) {
  const Buffer<float> a = floats(counting(24)), c{context(), 24};
  const auto refused = [&](const Matrix<float>& x, const Matrix<float>& y, const Matrix<float>& z,
                           const std::string& why) {
    return fails_with(ErrorKind::invalid_argument, {"gemm", why}, [&] { gemm(queue(), x, y, z); });
  };
  const Matrix<float> square = matrix(a, 2, 2), result = matrix(c, 2, 2);
  EXPECT_TRUE(refused(matrix(a, 2, 3), square, result, "A is (2, 3) and B is (2, 2)"));
  EXPECT_TRUE(refused(square.batch(2), square, result.batch(3), "must be (2, 2, 2), not (3, 2, 2)"));
  EXPECT_TRUE(refused(square, matrix(c.view(3, 4), 2, 2), result, "C overlaps matrix B"));
  EXPECT_TRUE(refused(square, square, result.batch(2, 3), "strides (3, 2, 1), its elements overlap"));
  EXPECT_TRUE(refused(matrix(Buffer<float>{Context{device()}, 4}, 2, 2), square, result, "matrix A"));
  EXPECT_TRUE(
      fails_with(ErrorKind::invalid_argument, {"overlaps"}, [&] { transpose(queue(), square, square); }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"shapes"},
                         [&] { transpose(queue(), matrix(a, 2, 3), matrix(c, 2, 3)); }));
}

TEST_P(Gemm, AViewStaysInsideItsBuffer) {
  const Buffer<float> a{context(), 10};
  const auto refused = [](const std::string& why, const auto& call) {
    return fails_with(ErrorKind::invalid_argument, {why}, call);
  };
  EXPECT_EQ(matrix(a, 3, 2, {.stride = 4}).stride(), 4);
  EXPECT_TRUE(refused("needs 12 elements, but the buffer has 10", [&] { matrix(a, 3, 4); }));
  EXPECT_TRUE(refused("2^63 elements", [&] { matrix(a, std::size_t{1} << 32, std::size_t{1} << 32); }));
  EXPECT_TRUE(refused("stride 1 is less than a row", [&] { matrix(a, 2, 2, {.stride = 1}); }));
  EXPECT_TRUE(refused("leaves 3 rows by 3 columns", [&] { matrix(a, 3, 3).block(2, 0, 2, 1); }));
  EXPECT_TRUE(refused("needs 12", [&] { matrix(a, 2, 2).batch(3); }));
}

TEST_P(Gemm, ReturnsWhileEarlierWorkIsStillHeldUp) {
  constexpr std::size_t n = 1024;
  const Buffer<float> a = floats(std::vector(n * n, 1.f)), c{context(), n * n};
  const Queue other{context()};
  gemm(queue(), matrix(a, n, n), matrix(a, n, n), matrix(c, n, n)).wait();
  queue().fill(a.view(0, 1), INFINITY).wait();

  std::promise<void> go;
  const Event gate =
      other.call([opened = go.get_future().share()] { opened.wait_for(std::chrono::seconds{20}); });
  const Event done = gemm(queue(), matrix(a, n, n), matrix(a, n, n), matrix(c, n, n), {.after = {gate}});
  EXPECT_FALSE(gate.done());
  EXPECT_FALSE(done.done());
  go.set_value();
  EXPECT_THAT(queue().read(c.view(n, 2)), ElementsAre(INFINITY, n));
}

TEST_P(Gemm, EightThreadsMakeTheirFirstCallAtOnce) {
  const Context fresh{device()};
  const Queue shared{fresh};
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < 8; ++i) {
    threads.emplace_back(
        [&, i] { EXPECT_TRUE(is_exact(i % 2 ? shared : Queue{fresh}, {.m = 70 + i, .n = 67, .k = 33})); });
  }
}

TEST_P(Gemm, WorksInANewContextAfterTheLastWasDestroyed) {
  for (int round = 0; round < 2; ++round)
    EXPECT_TRUE(is_exact(Queue{Context{device()}}, {.m = 70, .n = 67, .k = 33}));
}

TEST_P(Gemm, IgnoresADecimalCommaLocale) {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale comma{std::locale::classic(), new Comma}, before = std::locale::global(comma);
  EXPECT_TRUE(is_exact(Queue{Context{device()}},
                       {.m = 70, .n = 67, .k = 33, .options = {.alpha = 0.5, .beta = 1.5}}));
  EXPECT_EQ(std::locale::global(before), comma);
}

TEST_P(Gemm, EveryKindOfProduct) {
  EXPECT_TRUE(is_exact(queue(), {.m = 70, .n = 67, .k = 33, .column_major = 1}));
  EXPECT_TRUE(is_exact(queue(), {.m = 70, .n = 1, .k = 133}));
  EXPECT_TRUE(is_exact(queue(), {.m = 70, .n = 67, .k = 0}));
}

TEST_P(Gemm, IsRightWithSmallWorkGroups) {
  if (device().properties().platform.find("Portable") == std::string::npos)
    GTEST_SKIP() << "only PoCL can be limited";
  for (const std::string limit : {"64", "1"})
    expect_passes("EveryKindOfProduct", {"POCL_MAX_WORK_GROUP_SIZE=" + limit});
}

TEST_P(Gemm, ASecondProcessCompilesNothing) {
  const test::ScratchFolder cache;
  for (const bool first : {true, false}) {
    expect_passes("MultipliesRowMajorMatricesByDefault", {"KERNWERK_CACHE_DIR=" + cache.path().string()});
    EXPECT_EQ(output.find("compiled 0 programs") == std::string::npos, first) << output;
  }
}

}  // namespace
}  // namespace kernwerk::gemm_parts
