// The variant for GPUs with sub-groups. Intel's CPU runtime takes their width from
// CL_CONFIG_CPU_VECTORIZER_MODE, and under KERNWERK_ACT_AS=amd-gpu it has no shuffles.

#include <cmath>
#include <cstdlib>

#include "arrays.hpp"

namespace kernwerk::arrays {
namespace {

class SubGroups : public ArrayTest {
 protected:
  void SetUp() override {
    ArrayTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!capabilities_of(device()).sub_groups)
      GTEST_SKIP() << "the device has no sub-groups for this variant";
  }

 private:
  Forced forced_{"arrays", "sub_groups"};
};
KERNWERK_ON_EVERY_DEVICE(SubGroups);

/// The last of the full sub-groups pretends to be the first, as OpenCL would allow it to be.
constexpr const char* scan_in_reversed_sub_groups = R"(
  #include "algo/common/dialect.clh"
  uint reversed_id() {
    const uint full = GROUP / get_max_sub_group_size(), id = get_sub_group_id();
    return id < full ? full - 1 - id : id;
  }
  #define get_sub_group_id reversed_id
  #define SUB_GROUPS 1
  typedef uint2 State;
  FUNCTION State combine(State a, State b) { return (uint2)(a.x * b.x, a.y * b.x + b.y); }
  #include "algo/common/group.clh"

  GROUP_KERNEL scan(global State* maps, global State* totals, global uint* width) {
    local State scratch[SCRATCH];
    const uint item = get_local_id(0);
    State total;
    maps[item] = group_scan(maps[item], (uint2)(1, 0), &total, scratch);
    totals[item] = total;
    if (item == 0) *width = get_max_sub_group_size();
  })";

TEST_P(SubGroups, MayLieAnywhereInTheirGroupAndTheLastMayBeShort) {
  for (const std::size_t group : {4U, 100U}) {
    const Kernel kernel =
        library_kernel(context(), {.text = scan_in_reversed_sub_groups,
                                   .name = "scan",
                                   .options = {.defines = {{"GROUP", std::to_string(group)}}}});
    if (test::leaves_out(group > kernel.max_group_size(), "a group past the kernel's limit")) continue;
    const std::vector<Affine> maps = random_maps(group, 1);
    std::vector<Affine> expected(group);
    std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), Affine{1, 0}, compose);
    const Buffer<Affine> scanned = upload(maps), totals{context(), group};
    const Buffer<std::uint32_t> width{context(), 1};
    queue().launch(kernel, groups(1, group), scanned, totals, width);
    EXPECT_TRUE(same_bits(queue().read(scanned), expected)) << group;
    EXPECT_TRUE(same_bits(queue().read(totals), std::vector(group, compose(expected.back(), maps.back()))));

    // A kernel from the cache would have the width of an earlier run.
    if (const char* asked = std::getenv("CL_CONFIG_CPU_VECTORIZER_MODE"); asked && group > 64) {
      EXPECT_EQ(std::to_string(queue().read(width)[0]), asked);
    }
  }
}

TEST_P(SubGroups, ReduceAndScanInOrder) {
  const std::vector<Affine> maps = random_maps(lengths().back(), 2);
  std::vector<Affine> earlier(maps.size() + 1, {1, 0});
  std::inclusive_scan(maps.begin(), maps.end(), earlier.begin() + 1, compose);
  const Buffer<Affine> input = upload(maps), output{context(), maps.size()};
  for (const std::size_t n : lengths()) {
    EXPECT_EQ(reduce(queue(), input.view(0, n), composition()), earlier[n]) << n;
    exclusive_scan(queue(), input.view(0, n), output.view(0, n), composition());
    EXPECT_TRUE(same_bits(queue().read(output.view(0, n)), {earlier.data(), earlier.data() + n}));
  }
}

TEST_P(SubGroups, ReduceAndScanRowsAndColumnsInOrder) {
  const ArrayOperator composition_of_words{
      "upsample((uint)(a >> 32) * (uint)b + (uint)(b >> 32), (uint)a * (uint)b)", 1};
  for (const auto [rows, columns] : {std::array<std::size_t, 2>{3001, 3}, {3, 3001}, {131, 67}, {67, 20}}) {
    const std::vector<Affine> maps = random_maps(rows * columns, 3);
    const Buffer<Affine> input = upload(maps), output{context(), maps.size()};
    const auto as_words = [shape = Shape{rows, columns}](const Buffer<Affine>& buffer) {
      return Array{buffer.as<std::uint64_t>()}.reshaped(shape);
    };
    for (const int axis : {0, 1}) {
      SCOPED_TRACE(testing::Message() << rows << " by " << columns << " along " << axis);
      std::vector<Affine> scanned(maps.size()), totals(axis == 0 ? columns : rows, {1, 0});
      for (std::size_t i = 0; i < maps.size(); ++i) {
        Affine& total = totals[axis == 0 ? i % columns : i / columns];
        scanned[i] = total = compose(total, maps[i]);
      }
      const auto whole = matrix(input, rows, columns);
      const Buffer<Affine> results{context(), totals.size()};
      reduce(queue(), axis == 0 ? each_column(whole) : each_row(whole), results, composition());
      EXPECT_TRUE(same_bits(queue().read(results), totals));
      inclusive_scan(queue(), as_words(input), as_words(output), composition_of_words, {.axis = axis});
      EXPECT_TRUE(same_bits(queue().read(output), scanned));
    }
  }
}

TEST_P(SubGroups, FindTheFirstOfEqualExtremes) {
  auto x = random_bits<std::int64_t>(70001, 4);
  for (std::int64_t& value : x) value %= 1000;
  EXPECT_EQ(argmax(queue(), upload(x)).index, std::ranges::max_element(x) - x.begin());
}

TEST_P(SubGroups, KeepSumsOfFloatsFromFalling) {
  const auto bits = random_bits<std::uint16_t>(140009, 5);
  std::vector<float> x(bits.size());
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = bits[i] % 2 == 0 ? 0 : std::ldexp(static_cast<float>(bits[i]) / 7, -(bits[i] % 31));
  const Buffer<float> input = upload(x), output{context(), x.size()};
  inclusive_scan(queue(), input, output);
  const std::vector<float> through = queue().read(output);
  exclusive_scan(queue(), input, output);
  const std::vector<float> before = queue().read(output);
  double exact = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    exact += x[i];
    ASSERT_EQ(before[i], i == 0 ? 0 : through[i - 1]) << i;
    ASSERT_TRUE(x[i] == 0 ? through[i] == before[i] : through[i] >= before[i]) << i;
    ASSERT_NEAR(through[i], exact, 1e-5 * exact) << i;
  }
}

TEST_P(SubGroups, SortStably) {
  for (const std::size_t n : {2U, 127U, 3329U, 40009U}) {
    const auto keys = random_bits<std::uint8_t>(n, n);
    std::vector<std::uint32_t> expected(n);
    std::iota(expected.begin(), expected.end(), 0);
    const Buffer<std::uint32_t> values = upload(expected);
    std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return keys[i]; });
    sort(queue(), upload(keys), values);
    EXPECT_TRUE(same_bits(queue().read(values), expected));
  }
}

}  // namespace
}  // namespace kernwerk::arrays
