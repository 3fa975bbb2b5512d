#include <cmath>
#include <numbers>

#include "arrays.hpp"
#include "reference/philox.hpp"

namespace kernwerk::arrays {
namespace {

using namespace reference;

/// Pearson's statistic for fractions that should be uniform, in standard deviations from its mean.
double unevenness(const std::vector<double>& fractions, std::size_t bins) {
  std::vector<double> counts(bins);
  for (const double fraction : fractions)
    ++counts.at(static_cast<std::size_t>(fraction * static_cast<double>(bins)));
  const double expected = static_cast<double>(fractions.size()) / static_cast<double>(bins);
  const auto freedom = static_cast<double>(bins - 1);
  double statistic = 0;
  for (const double count : counts) statistic += (count - expected) * (count - expected) / expected;
  return std::abs(statistic - freedom) / std::sqrt(2 * freedom);
}

/// Alone, and in neighbouring pairs.
void expect_uniform(const std::vector<double>& fractions) {
  EXPECT_LT(unevenness(fractions, 1000), 4);
  std::vector<double> pairs;
  for (std::size_t i = 1; i < fractions.size(); i += 2)
    pairs.push_back((std::floor(32 * fractions[i - 1]) + fractions[i]) / 32);
  EXPECT_LT(unevenness(pairs, 1024), 4);
}

constexpr std::uint64_t seed = 0x1234567890ABCDEF;
constexpr std::uint64_t far_offset = (std::uint64_t{1} << 34) - 1001;

class Random : public ArrayTest {};
KERNWERK_ON_EVERY_DEVICE(Random);

TEST_P(Random, UsersKernelsGiveTheKnownAnswersOfRandom123) {
  const std::vector<Words> counters{
      {0, 0, 0, 0}, {~0U, ~0U, ~0U, ~0U}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}};
  const std::vector<std::uint32_t> keys{0, 0, ~0U, ~0U, 0xa4093822, 0x299f31d0};
  const std::vector<Words> answers{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                   {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                   {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
  EXPECT_EQ(philox(counters[2], 0x299f31d0a4093822), answers[2]);
  std::vector kernels{build(R"(#include <kernwerk/random.clh>
    kernel void draw(global uint4* x, global const uint2* keys) {
      x[get_global_id(0)] = kw_philox4x32_10(x[get_global_id(0)], keys[get_global_id(0)]);
    })")};
  if (!test::leaves_out(!device().properties().cuda_kernels, "CUDA C++, which is not native to the device")) {
    kernels.push_back(build(R"(#include <kernwerk/random.clh>
      __global__ void draw(uint4* x, const uint2* keys) {
        x[threadIdx.x] = kw_philox4x32_10(x[threadIdx.x], keys[threadIdx.x]);
      })",
                            {.language = Language::cuda}));
  }
  for (const Kernel& kernel : kernels) {
    const auto words = upload(counters);
    queue().launch(kernel, Range{3}.group(3), words, upload(keys));
    EXPECT_EQ(queue().read(words), answers);
  }
}

TEST_P(Random, UniformsDependOnlyOnTheSeedAndTheirPlace) {
  std::vector<float> expected(40002, 9);
  for (std::size_t i = 1; i < 40001; ++i) {
    expected[i] = std::fma(static_cast<float>(word_at(seed, far_offset + i) >> 8) * 0x1p-24F, 3.5F, -1.25F);
  }
  with_each_variant([&] {
    const auto a = upload(std::vector<float>(expected.size(), 9));
    const std::array<std::size_t, 8> cuts{1, 1, 2, 5, 9001, 20000, 30003, 40001};
    for (const std::size_t shift : {0U, 1U}) {
      for (std::size_t i = 1; i < cuts.size(); ++i) {
        // Shifted, the blocks are aligned for vector stores.
        fill_uniform(queue(), a.view(cuts[i - 1] - shift, cuts[i] - cuts[i - 1]), seed,
                     {.offset = far_offset + cuts[i - 1], .low = -1.25, .high = 2.25});
      }
      std::vector<float> wanted = expected;
      if (shift > 0) std::copy(&expected[1], &expected[40001], wanted.data());
      EXPECT_TRUE(same_bits(queue().read(a), wanted));
    }
  });
}

TEST_P(Random, UniformsNeverReachTheirUpperLimit) {
  const Buffer<float> a{context(), 1000};
  fill_uniform(queue(), a, 1, {.low = 1, .high = std::nextafter(1.F, 2.F)});
  EXPECT_EQ(queue().read(a), std::vector(1000, 1.F));
}

TEST_P(Random, NormalsAreWithinTheirToleranceOfBoxAndMuller) {
  const Buffer<float> a{context(), 100001};
  fill_normal(queue(), a, seed, {.offset = 3, .mean = 1, .deviation = 2});
  const std::vector<float> values = queue().read(a);
  for (std::size_t i = 3; i < values.size() + 3; ++i) {
    const float fraction = (static_cast<float>(word_at(seed, i & ~1UL)) + 0.5F) * 0x1p-32F;
    const double radius = std::sqrt(-2 * std::log(double{fraction}));
    const double angle = static_cast<std::int32_t>(word_at(seed, i | 1)) * std::numbers::pi * 0x1p-31;
    ASSERT_NEAR(values[i - 3], 1 + 2 * radius * (i % 2 == 0 ? std::cos(angle) : std::sin(angle)), 2 * 5e-6)
        << i;
  }
}

TEST_P(Random, DoublesTakeTwoWordsEach) {
  KERNWERK_RARE_KERNELS();
  KERNWERK_NEEDS_FP64();
  const Buffer<double> a{context(), 5001}, b{context(), 5001};
  fill_uniform(queue(), a, seed, {.offset = 1});
  fill_normal(queue(), b, seed);
  const std::vector<double> uniforms = queue().read(a), normals = queue().read(b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    ASSERT_EQ(uniforms[i], fraction_at(seed, i + 1));
    const double radius = std::sqrt(-2 * std::log(1 - fraction_at(seed, i & ~1UL)));
    const double angle = 2 * std::numbers::pi * fraction_at(seed, i | 1);
    ASSERT_NEAR(normals[i], radius * (i % 2 == 0 ? std::cos(angle) : std::sin(angle)), 1e-14);
  }
}

TEST_P(Random, IntegersAreDrawnAgainWhereTheyWouldBeBiased) {
  // A quarter of all words must be refused for this many choices.
  constexpr std::uint64_t choices = std::uint64_t{3} << 30;
  std::vector<std::int32_t> expected(30001);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    std::uint64_t product = 0;
    for (std::uint32_t redraws = 0; product % (1UL << 32) < 1U << 30; ++redraws)
      product = word_at(seed, i + 2, redraws) * choices;
    expected[i] = static_cast<std::int32_t>((product >> 32) - (1U << 31));
  }
  const Buffer<std::int32_t> a{context(), expected.size()};
  fill_integers(queue(), a, INT32_MIN, (1 << 30) - 1, seed, {.offset = 2});
  EXPECT_TRUE(same_bits(queue().read(a), expected));
  // Without the refusals, half would be multiples of 3 above the limit.
  const auto thirds =
      std::ranges::count_if(expected, [](std::int64_t value) { return (value - INT32_MIN) % 3 == 0; });
  EXPECT_NEAR(static_cast<double>(thirds), 10000, 330);
}

TEST_P(Random, IntegersCoverAWholeTypeOrASingleValue) {
  KERNWERK_RARE_KERNELS();
  const Buffer<std::uint64_t> a{context(), 5};
  fill_integers(queue(), a, 0, UINT64_MAX, seed);
  for (std::size_t i = 0; i < a.size(); ++i) EXPECT_EQ(queue().read(a)[i], long_word_at(seed, i));
  fill_integers(queue(), a, 7, 7, seed);
  EXPECT_EQ(queue().read(a), std::vector<std::uint64_t>(5, 7));
}

TEST_P(Random, DistributionsPassPearsonsTest) {
  const Buffer<float> a{context(), 400000};
  std::vector<double> fractions(a.size());
  fill_uniform(queue(), a, 1);
  std::ranges::copy(queue().read(a), fractions.begin());
  expect_uniform(fractions);

  fill_normal(queue(), a, 2);
  std::ranges::transform(queue().read(a), fractions.begin(),
                         [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; });
  expect_uniform(fractions);

  const auto expect_fair = [&](const auto& dice) {
    fill_integers(queue(), dice, -100, 99, 3);
    std::ranges::transform(queue().read(dice), fractions.begin(), [](double x) { return (x + 100.5) / 200; });
    EXPECT_LT(unevenness(fractions, 200), 4);
  };
  expect_fair(a.as<std::int32_t>());
  if (!leaves_out_rare("bytes")) expect_fair(Buffer<std::int8_t>{context(), a.size()});
}

TEST_P(Random, RefusesImpossibleDistributions) {
  const Buffer<float> a{context(), 1};
  constexpr auto invalid = ErrorKind::invalid_argument;
  EXPECT_TRUE(fails_with(invalid, {"2 to 1"}, [&] { fill_uniform(queue(), a, 1, {.low = 2}); }));
  EXPECT_TRUE(
      fails_with(invalid, {"finite"}, [&] { fill_uniform(queue(), a, 1, {.low = -3e38F, .high = 3e38F}); }));
  EXPECT_TRUE(fails_with(invalid, {"deviation -1"}, [&] { fill_normal(queue(), a, 1, {.deviation = -1}); }));
  EXPECT_TRUE(fails_with(invalid, {"0 to -1"}, [&] { fill_integers(queue(), a.as<int>(), 0, -1, 1); }));
}

}  // namespace
}  // namespace kernwerk::arrays
