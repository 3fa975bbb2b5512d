// All the array algorithms together, under unusual conditions.

#include <clocale>
#include <locale>

#include "arrays.hpp"

namespace kernwerk::arrays {
namespace {

bool is_pocl(const Device& device) { return device.properties().platform == "Portable Computing Language"; }

class Conditions : public ArrayTest {
 protected:
  /// Few kernels and few elements, as a simulator needs. Yet every kernel that uses local memory has several
  /// groups.
  void expect_all_right(const Queue& used) const {
    constexpr std::size_t count = 8300;
    const Buffer<std::uint64_t> keys{context(), count}, results{context(), count}, counts{context(), 4};
    const Event drawn = fill_integers(used, keys, 0, 999, 1);
    std::vector<std::uint64_t> x = used.read(keys, {{drawn}}), expected(count);
    EXPECT_EQ(sum(used, keys), std::accumulate(x.begin(), x.end(), std::uint64_t{0}));

    std::inclusive_scan(x.begin(), x.end(), expected.begin());
    EXPECT_TRUE(same_bits(used.read(results, {{inclusive_scan(used, keys, results)}}), expected));

    expected.assign(4, 0);
    for (const std::uint64_t key : x) ++expected[key / 250];
    EXPECT_EQ(used.read(counts, {{histogram(used, keys, counts, 0, 1000)}}), expected);

    const Buffer<std::uint8_t> bytes{context(), count};
    const Event narrowed = assign(used, bytes, keys * 0.25F);
    const Event sorted = sort(used, bytes, keys, {.after = {narrowed}});
    std::stable_sort(x.begin(), x.end(), [](std::uint64_t a, std::uint64_t b) { return a / 4 < b / 4; });
    EXPECT_TRUE(same_bits(used.read(keys, {{sorted}}), x));
  }
};
KERNWERK_ON_EVERY_DEVICE(Conditions);

TEST_P(Conditions, PortableKernels) {
  if (is_pocl(device()) && device().properties().max_group_size > 64)
    GTEST_SKIP() << "runs with a limit of 64";
  const ForcedChoice forced{{Variant::portable}};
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
  const Buffer<std::uint64_t> a{context(), 500000}, total{context(), 1};
  const Recording recording = queue().record([&](Queue& recorder) {
    inclusive_scan(recorder, a, a);
    sum(recorder, a, total);
  });
  for (const std::uint64_t value : {1U, 3U}) {
    queue().fill(a, value);
    queue().replay(recording);
    EXPECT_EQ(queue().read(total)[0], value * 500000 * 500001 / 2);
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

void expect_passes(const std::string& name, std::vector<std::string> environment) {
  environment.emplace_back("KERNWERK_DEVICE=opencl:0");
  const test::Outcome outcome = test::run_program(
      {test::built_program("test_arrays"), "--gtest_filter=Conditions." + name + "/*"}, environment);
  EXPECT_NE(outcome.out.find("[  PASSED  ] 1 test"), std::string::npos) << outcome.out;
  EXPECT_EQ(outcome.err, "");
}

TEST(OtherDevices, WithGroupsOf64AndOf1) {
  if (std::ranges::none_of(devices(),
                           [](const Device& device) { return device.id() == "opencl:0" && is_pocl(device); }))
    GTEST_SKIP() << "opencl:0 is not PoCL";
  expect_passes("PortableKernels", {"POCL_MAX_WORK_GROUP_SIZE=64"});
  expect_passes("OutOfOrderQueue", {"POCL_MAX_WORK_GROUP_SIZE=1"});
}

TEST(OtherDevices, OclgrindFindsNoRace) {
  if (!std::filesystem::exists(OCLGRIND_ICD)) GTEST_SKIP() << "Oclgrind is not installed";
  const test::ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  expect_passes("PortableKernels", {"OCL_ICD_VENDORS=" + vendors.path().string(), "OCLGRIND_DATA_RACES=1",
                                    "OCLGRIND_UNIFORM_WRITES=1"});
}

}  // namespace
}  // namespace kernwerk::arrays
