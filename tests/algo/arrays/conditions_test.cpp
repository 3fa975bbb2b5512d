// All the array algorithms together, under unusual conditions.

#include <clocale>
#include <locale>

#include "arrays.hpp"

namespace kernwerk::arrays {
namespace {

class Conditions : public ArrayTest {
 protected:
  /// Few elements, as a simulator needs, and mostly kernels that other tests build too. In groups of 64,
  /// every kernel that uses local memory has several.
  void expect_all_right(const Queue& used) const {
    constexpr std::size_t count = 8300;
    const Buffer<int> integers{context(), count};
    const std::vector<int> drawn = used.read(integers, {{fill_integers(used, integers, 0, 255, 1)}});
    // Every sum of these is exact.
    std::vector<float> x(drawn.begin(), drawn.end()), expected(count);
    const Buffer<float> a = upload(x), results{context(), count};
    EXPECT_EQ(sum(used, a), std::accumulate(x.begin(), x.end(), 0.F));

    std::inclusive_scan(x.begin(), x.end(), expected.begin());
    EXPECT_TRUE(same_bits(used.read(results, {{inclusive_scan(used, a, results)}}), expected));

    const Buffer<std::uint64_t> counts{context(), 4};
    std::vector<std::uint64_t> quarters(4);
    for (const int value : drawn) ++quarters[static_cast<std::size_t>(value / 64)];
    EXPECT_EQ(used.read(counts, {{histogram(used, a, counts, 0, 256)}}), quarters);

    expected.clear();
    std::ranges::copy_if(x, std::back_inserter(expected), [](float value) { return value > 99; });
    ASSERT_EQ(compact(used, a, a > 99.F, results), expected.size());
    EXPECT_TRUE(same_bits(used.read(results.view(0, expected.size())), expected));

    expected.assign(4, 0);
    for (std::size_t i = 0; i < count; ++i) expected[i % 4] += x[i];
    const Buffer<float> four = results.view(0, 4);
    EXPECT_EQ(used.read(four, {{sum(used, each_column(a, count / 4, 4), four)}}), expected);

    std::vector<int> backwards(count);
    std::iota(backwards.rbegin(), backwards.rend(), 0);
    const Event reversed = scatter(used, a, upload(backwards), results);
    EXPECT_TRUE(same_bits(used.read(results, {{reversed}}), {x.rbegin(), x.rend()}));

    const Buffer<std::uint8_t> bytes{context(), count};
    const Event narrowed = assign(used, bytes, a * 0.25F);
    const Event sorted = sort(used, bytes, a, {.after = {narrowed}});
    std::ranges::stable_sort(x, {}, [](float value) { return static_cast<int>(value) / 4; });
    EXPECT_TRUE(same_bits(used.read(a, {{sorted}}), x));
  }
};
KERNWERK_ON_EVERY_DEVICE(Conditions);

TEST_P(Conditions, PortableKernels) {
  KERNWERK_RARE_KERNELS();
  const Forced forced{"arrays", "portable"};
  expect_all_right(queue());
}

TEST_P(Conditions, OutOfOrderQueue) {
  expect_all_right(Queue{context(), {.timing = true, .out_of_order = true}});
}

TEST_P(Conditions, DecimalComma) {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
  };
  expect_all_right(queue());
  const std::size_t built = compile_count();
  const std::locale comma{std::locale::classic(), new Comma};
  const std::locale before = std::locale::global(comma);
  expect_all_right(queue());
  EXPECT_TRUE(std::locale::global(before) == comma);
  EXPECT_EQ(compile_count(), built) << "the generated source has changed";
}

TEST_P(Conditions, Replay) {
  const Buffer<float> a{context(), 500000}, total{context(), 1};
  const Recording recording = queue().record([&](Queue& recorder) {
    inclusive_scan(recorder, a, a);
    sum(recorder, a, total);
  });
  for (const float value : {1.F, 3.F}) {
    queue().fill(a, value);
    queue().replay(recording);
    EXPECT_FLOAT_EQ(queue().read(total)[0], value * 250000 * 500001);
  }
}

TEST_P(Conditions, MoreThanTwoToThe32Elements) {
  constexpr std::uint64_t count = (std::uint64_t{1} << 32) + 100003;
  if (!can_hold(2 * count)) GTEST_SKIP() << "needs a GPU with 26 GB of free memory";
  const auto i = indices(count);
  const Buffer<std::uint8_t> a{context(), count, uninitialized}, b{context(), count, uninitialized};
  const auto tail = [&](const Buffer<std::uint8_t>& array) {
    return queue().read(array.view(count - 1000, 1000));
  };

  fill_integers(queue(), a, 0, 255, 1);
  fill_integers(queue(), b.view(count - 1000, 1000), 0, 255, 1, {.offset = count - 1000});
  EXPECT_EQ(tail(a), tail(b));

  assign(queue(), a, where(i == count - 5, 3, 1));
  EXPECT_EQ(sum(queue(), a), count + 2);
  EXPECT_EQ(argmax(queue(), a).index, count - 5);
  const Buffer<std::uint64_t> two{context(), 2};
  histogram(queue(), a, two, 0, 4);
  EXPECT_EQ(queue().read(two), (std::vector<std::uint64_t>{count - 1, 1}));
  gather(queue(), a, count - 1 - i, b);
  EXPECT_EQ(argmax(queue(), b).index, 4);

  with_each_variant([&] {
    exclusive_scan(queue(), a, b);
    EXPECT_EQ(sum(queue(), b == cast<std::uint8_t>(where(i > count - 5, i + 2, i))), count);
    EXPECT_EQ(compact(queue(), i, i != 7, b), count - 1);
    EXPECT_EQ(sum(queue(), i < 7 || i == count - 1 || b == cast<std::uint8_t>(i + 1)), count);

    // Each 16-bit key occurs 2^16 times, and the first 100003 that are dealt once more.
    const Buffer<std::uint16_t> keys{context(), count, uninitialized};
    assign(queue(), keys, i * 40503);
    const std::uint64_t squares = dot(queue(), cast<std::uint32_t>(keys), keys);
    sort(queue(), keys);
    EXPECT_EQ(sum(queue(), keys.view(0, count - 1) <= keys.view(1, count - 1)), count - 1);
    EXPECT_EQ(dot(queue(), cast<std::uint32_t>(keys), keys), squares);
  });
}

/// Runs another of these tests in a process of its own.
void expect_passes(const std::string& name, const std::vector<std::string>& environment) {
  const test::Outcome outcome =
      test::run_program({test::built_program("test_arrays"), "--gtest_also_run_disabled_tests",
                         "--gtest_filter=" + name + "/*"},
                        environment);
  EXPECT_NE(outcome.out.find("[  PASSED  ] 1 test"), std::string::npos) << outcome.out;
  EXPECT_EQ(outcome.err, "");
}

TEST_P(Conditions, GroupsOf64AndOf1) {
  if (!test::is_pocl(device())) GTEST_SKIP() << "only PoCL has the setting";
  for (const std::string limit : {"64", "1"}) {
    const std::vector environment{"KERNWERK_DEVICE=" + device().id(), "POCL_MAX_WORK_GROUP_SIZE=" + limit};
    expect_passes("Conditions.OutOfOrderQueue", environment);
    if (!leaves_out_rare("the portable kernels")) expect_passes("Conditions.PortableKernels", environment);
  }
}

TEST(ArrayRaces, OclgrindFindsNone) {
  if (!std::filesystem::exists(OCLGRIND_ICD)) GTEST_SKIP() << "Oclgrind is not installed";
  const test::ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  for (const char* name :
       {"Conditions.PortableKernels", "Layouts.PortableKernels", "AlongAxes.GpuShapedKernels"}) {
    expect_passes(name, {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0",
                         "OCLGRIND_MAX_WGSIZE=64", "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1",
                         "OCLGRIND_NUM_THREADS=1"});
  }
}

}  // namespace
}  // namespace kernwerk::arrays
