// Float products against float64: on tensor cores where there are any, and as chosen elsewhere.

#include <cmath>

#include "exact_product.hpp"
#include "reference.hpp"
#include "support/devices.hpp"

namespace kernwerk::gemm_parts {
namespace {

constexpr std::size_t m = 260, n = 140, k = 300;

class GemmAccuracy : public test::DeviceTest {
 protected:
  bool has_tensor_cores() const { return offers(device(), Variant::warp_split, Type::f32); }

  std::vector<Variant> splits() const {
    if (offers(device(), Variant::tensor_split, Type::f32))
      return {Variant::tensor_split, Variant::warp_split};
    return {Variant::warp_split};
  }

  std::vector<float> product(Variant variant, std::size_t slices = 1) const {
    const Buffer<float> left{context(), a}, right{context(), b}, c{context(), m * n};
    const bool is_lacking = test::leaves_out(!offers(device(), variant, Type::f32),
                                             "tensor cores, in whose place the usual kernel ran");
    const Forced forced{"gemm", is_lacking ? "" : name_of(variant), {{"slices", slices}}};
    gemm(queue(), matrix(left, m, k), matrix(right, k, n), matrix(c, m, n));
    return queue().read(c);
  }

  void expect_as_accurate_as_plain() const {
    const Reference reference{a, b, k};
    for (const Variant split : splits()) {
      for (const std::size_t slices : {1u, 2u}) {
        SCOPED_TRACE(name_of(split));
        const std::vector<float> c = product(split, slices);
        EXPECT_LE(reference.norm_error(c), 1.5 * reference.norm_error(reference.plain));
        EXPECT_LE(reference.largest_error(c), 1.5 * reference.largest_error(reference.plain));
      }
    }
  }

  template <class Draw>
  void fill(Draw draw) {
    for (float& value : a) value = draw();
    for (float& value : b) value = draw();
  }
  float normal() { return distribution(engine); }
  int exponent(int limit) { return std::uniform_int_distribution{-limit, limit}(engine); }

  std::vector<float> a = test::random_floats(m * k, 1), b = test::random_floats(k * n, 2);
  std::mt19937 engine{3};
  std::normal_distribution<float> distribution;
};
KERNWERK_ON_EVERY_DEVICE(GemmAccuracy);

TEST_P(GemmAccuracy, NormalData) {
  fill([&] { return normal(); });
  expect_as_accurate_as_plain();
}

TEST_P(GemmAccuracy, PositiveData) {
  fill([&] { return std::abs(normal()); });
  expect_as_accurate_as_plain();
}

TEST_P(GemmAccuracy, SpreadExponents) {
  for (const int limit : {5, 12, 40}) {
    fill([&] { return std::ldexp(normal(), exponent(limit)); });
    expect_as_accurate_as_plain();
  }
}

TEST_P(GemmAccuracy, VeryLargeAndVerySmallOperands) {
  for (const auto& [of_a, of_b] :
       {std::pair{100, -100}, {-45, -45}, {-50, -50}, {46, 46}, {58, 58}, {-120, 110}}) {
    fill([&] { return normal(); });
    for (float& value : a) value = std::ldexp(value, of_a);
    for (float& value : b) value = std::ldexp(value, of_b);
    expect_as_accurate_as_plain();
  }
}

TEST_P(GemmAccuracy, ARowFarSmallerThanItsNeighbours) {
  for (std::size_t l = 0; l < k; ++l) a[5 * k + l] *= 0x1p-45f;
  expect_as_accurate_as_plain();
}

TEST_P(GemmAccuracy, ATinyElementThatIsAllThatCounts) {
  a[7] = 0x1.234568p-50f;
  for (std::size_t l = 0; l < k; ++l) b[l * n] = l == 7 ? 1 : 0;
  for (const Variant split : splits()) EXPECT_EQ(product(split)[0], a[7]) << name_of(split);
}

TEST_P(GemmAccuracy, InfinitiesAndNansLandWherePlainArithmeticPutsThem) {
  a[3 * k + 70] = INFINITY;
  a[4 * k + 299] = NAN;
  b[70 * n + 5] = 0;
  b[200 * n + 130] = -INFINITY;
  a[259 * k] = b[1] = 1e30f;
  const std::vector<float> plain = Reference{a, b, k}.plain;
  for (const Variant split : splits()) {
    SCOPED_TRACE(name_of(split));
    const std::vector<float> c = product(split);
    for (std::size_t i = 0; i < c.size(); ++i) {
      ASSERT_EQ(std::isnan(c[i]), std::isnan(plain[i])) << i;
      ASSERT_EQ(std::isinf(c[i]) ? c[i] : 0, std::isinf(plain[i]) ? plain[i] : 0) << i;
    }
  }
}

TEST_P(GemmAccuracy, TensorCoresServeOrdinaryTilesAndLeaveTheOthers) {
  if (!has_tensor_cores()) GTEST_SKIP() << "needs tensor cores under CUDA";
  a[0] = 1e-20f;          // harmless among ordinary elements
  a[130 * k] = INFINITY;  // in the second tile of rows
  const std::vector<float> plain = product(Variant::medium);
  const auto row = [](const std::vector<float>& all, std::size_t i) {
    return std::vector(&all[i * n], &all[i * n + n]);
  };
  for (const Variant split : splits()) {
    SCOPED_TRACE(name_of(split));
    const std::vector<float> c = product(split);
    EXPECT_NE(row(c, 0), row(plain, 0));
    EXPECT_EQ(row(c, 131), row(plain, 131));
    EXPECT_NE(row(c, 257), row(plain, 257));
  }
}

}  // namespace
}  // namespace kernwerk::gemm_parts
