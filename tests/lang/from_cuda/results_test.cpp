// The same expectations hold for the GPU's own compiler and for the translation.

#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "kernels.hpp"

namespace kernwerk::test {
namespace {

long double inverse_erfc(long double value) {
  long double low = -10, high = 10;
  for (int step = 0; step < 90; ++step) (erfcl((low + high) / 2) > value ? low : high) = (low + high) / 2;
  return low;
}

struct MathFunction {
  const char* call;
  long double (*exact)(long double, long double);
  double low, high, ulps;
};

class Results : public CudaKernels {
 protected:
  /// Runs all kernels of a file that uses check.cuh.
  void expect_checks_to_hold(const std::string& name, std::size_t threads) const {
    const std::string text = read_file(path_of(name + ".cu"));
    const Buffer<int> report{context(), 2 * std::ranges::count(text, '\n') + 2};
    const LaunchOptions options{.shared_bytes = threads * sizeof(int)};
    for (const std::string& kernel : program(name).kernel_names())
      queue().launch(program(name).kernel(kernel), Range{threads}.group(threads), options, report);
    const std::vector<int> marks = queue().read(report);
    EXPECT_GT(std::ranges::count(marks, 1), 30);
    std::istringstream lines{text};
    std::size_t number = 0;
    for (std::string line; ++number, std::getline(lines, line);) {
      if (line.find("CHECK(") == std::string::npos) continue;
      EXPECT_TRUE(!marks[2 * number] && marks[2 * number + 1])
          << name << ".cu:" << number << (marks[2 * number] ? " fails:" : " is never reached:") << line;
    }
  }

  template <class T>
  void expect_accurate_functions(const std::string& kernel) const {
    const std::vector<MathFunction> functions{
#define FUNCTION(call, exact, ...) \
  {#call, [](long double x, [[maybe_unused]] long double y) { return exact; }, __VA_ARGS__},
#include "kernels/functions.cuh"
#undef FUNCTION
    };
    constexpr std::size_t width = 64;
    std::mt19937 random{1};
    std::vector<T> in;
    for (const MathFunction& function : functions) {
      std::uniform_real_distribution<double> draw{function.low, function.high};
      std::generate_n(std::back_inserter(in), 2 * width, [&] { return static_cast<T>(draw(random)); });
    }
    const Buffer<T> out{context(), functions.size() * width};
    queue().launch(program("math").kernel(kernel), Range{width}.group(width), upload(in), out);
    const std::vector<T> results = queue().read(out);
    for (std::size_t row = 0; row < functions.size(); ++row) {
      const MathFunction& function = functions[row];
      for (std::size_t i = 0; i < width; ++i) {
        const T x = in[2 * row * width + i], y = in[(2 * row + 1) * width + i],
                got = results[row * width + i];
        const long double exact = function.exact(x, y);
        const long double ulp = function.ulps >= 0 ? ldexpl(std::numeric_limits<T>::epsilon(), ilogbl(exact))
                                : sizeof(T) == 4   ? 1e-6
                                                   : 1e-12;
        const long double error = std::abs(got - exact) / ulp;
        if (error <= std::abs(function.ulps) + 0.001) continue;
        ADD_FAILURE() << function.call << " of " << x << ", " << y << " is " << error << " ulps off";
        break;
      }
    }
  }

  /// `property` gets random values, their buffer, and a range of whole blocks of 64 that covers them.
  void for_random_arrays(
      const std::function<void(std::vector<int>, const Buffer<int>&, const Range&)>& property) const {
    const auto run = [&](std::size_t count, std::uint32_t seed) {
      std::mt19937 random{seed};
      std::vector<int> values(count);
      for (int& value : values) value = std::uniform_int_distribution{-1'000'000, 1'000'000}(random);
      property(values, upload(values), Range{count}.group(64).round_up());
    };
    for (const std::size_t count : {0U, 1U, 31U, 64U, 65U, 1009U}) run(count, 1);
    EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
      run(*rc::gen::inRange(0U, 200U), seed);
      RC_ASSERT(!HasFailure());
    }));
  }
};
KERNWERK_ON_EVERY_DEVICE(Results);

TEST_P(Results, ObjectsNumbersAndPointers) { expect_checks_to_hold("language", 67); }
TEST_P(Results, Intrinsics) { expect_checks_to_hold("intrinsics", 1); }
TEST_P(Results, BarriersWarpsAndAtomics) { expect_checks_to_hold("threads", 80); }

TEST_P(Results, MathOfFloats) { expect_accurate_functions<float>("evaluate<float>"); }
TEST_P(Results, MathOfDoubles) { expect_accurate_functions<double>("evaluate<double>"); }

TEST_P(Results, TiledProduct) {
  struct Sides {
    std::uint32_t rows, columns, depth;
  };
  for (const auto [rows, columns, depth] : {Sides{1, 1, 1}, {3, 5, 0}, {8, 16, 8}, {17, 9, 31}}) {
    const std::vector<float> a = random_floats(rows * depth, 1), b = random_floats(depth * columns, 2);
    const Buffer<float> c = upload(std::vector<float>(rows * columns, NAN));
    queue().launch(program("algorithms").kernel("product<8>"), Range{columns, rows}.group(8, 8).round_up(),
                   upload(a), upload(b), c, Sides{rows, columns, depth});
    const std::vector<float> result = queue().read(c);
    for (std::size_t i = 0; i < result.size(); ++i) {
      double exact = 0;
      for (std::size_t k = 0; k < depth; ++k)
        exact += double{a[i / columns * depth + k]} * b[k * columns + i % columns];
      ASSERT_NEAR(result[i], exact, 1e-5) << rows << " rows, at " << i;
    }
  }
}

TEST_P(Results, SumByShuffles) {
  const Kernel sum = program("algorithms").kernel("sum");
  for_random_arrays([&](const auto& values, const auto& buffer, const Range&) {
    const Buffer<std::uint64_t> total{context(), 1};
    queue().launch(sum, Range{192}.group(96), buffer, total, values.size());
    EXPECT_EQ(static_cast<std::int64_t>(queue().read(total)[0]),
              std::reduce(values.begin(), values.end(), 0L));
  });
}

TEST_P(Results, ScanInEachWarp) {
  const Kernel scan = program("algorithms").kernel("scan_warps");
  for_random_arrays([&](auto values, const auto& buffer, const Range& range) {
    queue().launch(scan, range, buffer, values.size());
    for (std::size_t first = 0; first < values.size(); first += 32) {
      const std::span warp{&values[first], std::min<std::size_t>(32, values.size() - first)};
      std::partial_sum(warp.begin(), warp.end(), warp.begin());
      const auto positives = static_cast<int>(std::ranges::count_if(warp, [](int x) { return x > 0; }));
      for (int& value : warp) value += positives;
    }
    EXPECT_EQ(queue().read(buffer), values);
  });
}

TEST_P(Results, CompactionByActiveLanes) {
  const Kernel keep = program("algorithms").kernel("keep_odd");
  for_random_arrays([&](auto values, const auto& buffer, const Range& range) {
    const Buffer<int> kept{context(), values.size()}, size{context(), 1};
    queue().launch(keep, range, buffer, kept, size, values.size());
    std::erase_if(values, [](int x) { return x % 2 == 0; });
    std::vector<int> result = queue().read(kept.view(0, queue().read(size)[0]));
    std::ranges::sort(values);
    std::ranges::sort(result);
    EXPECT_EQ(result, values);
  });
}

TEST_P(Results, SortUntilNothingMoves) {
  const Kernel sort = program("algorithms").kernel("sort_blocks");
  for_random_arrays([&](auto values, const auto& buffer, const Range& range) {
    queue().launch(sort, range, LaunchOptions{.shared_bytes = 64 * sizeof(int)}, buffer, values.size());
    for (std::size_t first = 0; first < values.size(); first += 64)
      std::sort(&values[first], values.data() + std::min(first + 64, values.size()));
    EXPECT_EQ(queue().read(buffer), values);
  });
}

TEST_P(Results, TheLastBlockSeesWhatTheOthersWrote) {
  const Kernel gather = program("algorithms").kernel("gather");
  constexpr int blocks = 3001;
  const Buffer<int> parts{context(), blocks}, total{context(), 1};
  for (int turn = 1; turn <= 50; ++turn) {
    queue().launch(gather, Range{32 * blocks}.group(32), parts, total, turn);
    ASSERT_EQ(queue().read(total)[0], turn * blocks * (blocks + 1) / 2);
  }
}

TEST_P(Results, Printf) {
  const Kernel print = program("output").kernel("print");
  testing::internal::CaptureStdout();
  queue().launch(print, Range{1}, 11, 2.5F);
  queue().finish();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-11    11|b   |-12094627905536 l 2.50 5.000000e-01 100%\nliteral, many,   kern|\n");
}

TEST_P(Results, AFailedAssertionOrTooDeepARecursionNamesItsLine) {
  if (is_native()) GTEST_SKIP() << "it would spoil the CUDA context for the other tests";
  const Kernel demand = program("output").kernel("demand");
  const Queue own{context()};
  own.launch(demand, Range{1}, 9).wait();
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"output.cu:", "'number < 10' failed", "'demand'"},
                         [&] { own.launch(demand, Range{1}, 10).wait(); }));
  const Kernel recurse = program("output").kernel("recurse");
  const Buffer<int> out{context(), 1};
  own.launch(recurse, Range{1}, 64, out).wait();
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"output.cu:", "more than 64 calls deep"},
                         [&] { own.launch(recurse, Range{1}, 65, out).wait(); }));
}

}  // namespace
}  // namespace kernwerk::test
