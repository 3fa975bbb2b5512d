// Each variant, forced. A CPU compiles the GPU's kernel slowly, so there only some of its builds are tried.

#include "exact_product.hpp"

namespace kernwerk::gemm_parts {
namespace {

constexpr std::array all_types{Type::f32, Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16};

constexpr auto left_to_oclgrind = "slow to build for a CPU, so tried under Oclgrind";

class GemmVariants : public test::DeviceTest {
 protected:
  bool on_cpu() const { return device().kind() == DeviceKind::cpu; }

  bool lacks(Variant variant, Type type) const {
    return test::leaves_out(!offers(device(), variant, type), "types for which the device lacks the variant");
  }

  /// Runs one build of a kernel over edges, batches, triangles and slices. Extents are multiples of `unit`.
  void try_build(Variant variant, Type type, unsigned column_major, std::size_t unit) {
    if (lacks(variant, type)) return;
    const auto check = [&](std::size_t m, std::size_t n, std::size_t k, Case product) {
      product.m = round_up(m, unit);
      product.n = round_up(n, unit);
      product.k = round_up(k, unit);
      product.type = type;
      product.column_major = column_major;
      product.variant = variant;
      product.margin = unit == 1 ? 1 : 8;
      if (is_complex(type)) product.options.alpha += std::complex<double>{0, 1};
      if (is_complex(type) && product.options.beta != 0.0) product.options.beta += std::complex<double>{0, 2};
      EXPECT_TRUE(is_exact(queue(), product));
    };
    check(2, 2, 2, {});
    check(on_cpu() ? 139 : 271, 131, on_cpu() ? 37 : 331, {.conjugated = 1});
    check(131, 129, 7, {.options = {}});
    check(19, 5, 197, {.conjugated = 2, .count = 3, .slices = 3});
    check(33, 17, 9, {.single = 1, .count = 2});
    check(33, 17, 9, {.single = 2, .count = 2});
    if (variant == Variant::as_real) return;
    check(263, 257, 5, {.options = {.alpha = -1, .beta = 1, .triangle = Triangle::lower}});
    check(67, 61, 130, {.options = {.triangle = Triangle::upper}, .slices = 2});
  }

  void try_builds(Variant variant, Type type, const std::vector<unsigned>& layouts = {0, 1, 2, 3}) {
    for (const unsigned column_major : layouts) {
      for (const std::size_t unit : {1u, 8u}) try_build(variant, type, column_major, unit);
    }
  }
};
KERNWERK_ON_EVERY_DEVICE(GemmVariants);

TEST_P(GemmVariants, Packed) {
  for (const Type type : all_types) {
    if (test::leaves_out(!on_cpu() && type != Type::f32, "other types in the kernel for CPUs, on a GPU"))
      continue;
    for (const unsigned column_major : {0u, 3u}) try_build(Variant::packed, type, column_major, 1);
  }
  EXPECT_TRUE(is_exact(queue(), {.m = 13, .n = 1100, .k = 1100, .variant = Variant::packed}));
}

TEST_P(GemmVariants, Large) {
  if (on_cpu()) GTEST_SKIP() << left_to_oclgrind;
  try_builds(Variant::large, Type::f32, {0u, 3u});
}

TEST_P(GemmVariants, Small) {
  if (test::leaves_out(on_cpu(), "most layouts, slow to build for a CPU"))
    return try_build(Variant::small, Type::f32, 0, 8);
  try_builds(Variant::small, Type::f32);
}

TEST_P(GemmVariants, MediumAndNarrow) {
  if (on_cpu()) GTEST_SKIP() << left_to_oclgrind;
  for (const Variant variant : {Variant::medium, Variant::narrow}) {
    try_builds(variant, Type::f32, {1u, 2u});
  }
  EXPECT_TRUE(is_exact(queue(), {.m = 9, .n = 131, .k = 70, .variant = Variant::narrow, .slices = 2}));
}

TEST_P(GemmVariants, TilesOfOtherTypes) {
  if (on_cpu()) GTEST_SKIP() << left_to_oclgrind;
  for (const Type type : {Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16}) {
    const auto turn = static_cast<unsigned>(type);
    try_build(Variant::large, type, turn % 4, 8);
    try_build(turn % 2 ? Variant::small : Variant::medium, type, 3 - turn % 4, 1);
  }
}

TEST_P(GemmVariants, ComplexAsReal) {
  try_build(Variant::as_real, Type::c32, 0, 1);
  try_build(Variant::as_real, Type::c64, 3, 1);
}

TEST_P(GemmVariants, TheChosenPlanForALargeComplexProduct) {
  if (on_cpu()) GTEST_SKIP() << "it takes a GPU to be quick";
  EXPECT_TRUE(is_exact(queue(), {.m = 700, .n = 600, .k = 150, .type = Type::c32}));
}

TEST_P(GemmVariants, Vector) {
  for (const Type type : all_types) {
    const bool is_rare = type != Type::f32 && type != Type::c64;
    if (lacks(Variant::vector, type) ||
        test::leaves_out(on_cpu() && is_rare, "most types, slow to build for a CPU"))
      continue;
    for (const unsigned column_major : {0u, 1u, 6u}) {
      Case product{.m = 301,
                   .n = 1,
                   .k = 577,
                   .type = type,
                   .column_major = column_major,
                   .conjugated = 3,
                   .count = 2,
                   .margin = 1,
                   .variant = Variant::vector,
                   .slices = 1 + column_major % 2};
      EXPECT_TRUE(is_exact(queue(), product));
      std::swap(product.m, product.n);
      EXPECT_TRUE(is_exact(queue(), product));
    }
  }
}

TEST_P(GemmVariants, TensorSplit) {
  if (!offers(device(), Variant::tensor_split, Type::f32)) GTEST_SKIP() << "needs Hopper under CUDA";
  try_builds(Variant::tensor_split, Type::f32, {0u, 3u});
  EXPECT_TRUE(
      is_exact(queue(), {.m = 130, .n = 70, .k = 70, .count = 150, .variant = Variant::tensor_split}));
  EXPECT_TRUE(is_exact(
      queue(), {.m = 300, .n = 290, .k = 310, .variant = Variant::tensor_split, .workspace_bytes = 200'000}));
}

TEST_P(GemmVariants, TensorHalf) {
  if (!offers(device(), Variant::tensor_half, Type::f16)) GTEST_SKIP() << "needs Hopper under CUDA";
  try_builds(Variant::tensor_half, Type::f16);
  try_build(Variant::tensor_half, Type::bf16, 0, 8);
  EXPECT_TRUE(is_exact(
      queue(),
      {.m = 130, .n = 72, .k = 72, .type = Type::f16, .count = 150, .variant = Variant::tensor_half}));
}

TEST_P(GemmVariants, TensorDouble) {
  if (!offers(device(), Variant::tensor_double, Type::f64)) GTEST_SKIP() << "needs Hopper under CUDA";
  try_builds(Variant::tensor_double, Type::f64);
}

// Hopper runs the kernels for older cards too. emulation/ tries more of their builds.
TEST_P(GemmVariants, WarpSplit) {
  if (!offers(device(), Variant::warp_split, Type::f32)) GTEST_SKIP() << "needs tensor cores under CUDA";
  try_build(Variant::warp_split, Type::f32, 0, 1);
  EXPECT_TRUE(is_exact(queue(), {.m = 130, .n = 70, .k = 70, .count = 150, .variant = Variant::warp_split}));
  const Forced as_turing{
      "gemm.warp_split.f32",
      "",
      {{"TILE_M", 128}, {"TILE_N", 64}, {"WARP_M", 32}, {"WARP_N", 32}, {"STAGES", 2}, {"TURING", 1}}};
  try_build(Variant::warp_split, Type::f32, 0, 1);
  EXPECT_TRUE(as_turing.was_read());
}

TEST_P(GemmVariants, WarpHalf) {
  if (!offers(device(), Variant::warp_half, Type::f16)) GTEST_SKIP() << "needs tensor cores under CUDA";
  try_builds(Variant::warp_half, Type::f16, {0u});
  try_builds(Variant::warp_half, Type::bf16, {3u});
  const Forced as_turing{"gemm.warp_half.f16",
                         "",
                         {{"TILE_M", 128},
                          {"TILE_N", 256},
                          {"TILE_K", 32},
                          {"WARP_M", 64},
                          {"WARP_N", 64},
                          {"STAGES", 2},
                          {"TURING", 1}}};
  try_builds(Variant::warp_half, Type::f16, {0u});
  EXPECT_TRUE(as_turing.was_read());
}

TEST_P(GemmVariants, WarpDouble) {
  if (!offers(device(), Variant::warp_double, Type::f64)) GTEST_SKIP() << "needs Ampere or later under CUDA";
  try_build(Variant::warp_double, Type::f64, 0, 8);
  try_build(Variant::warp_double, Type::f64, 3, 1);
}

TEST_P(GemmVariants, AProductPastTheWorkspaceIsCutUp) {
  for (const Triangle triangle : {Triangle::both, Triangle::lower}) {
    EXPECT_TRUE(is_exact(queue(), {.m = 150,
                                   .n = 140,
                                   .k = 130,
                                   .column_major = 1,
                                   .single = 2,
                                   .count = 3,
                                   .options = {.alpha = 2, .beta = 3, .triangle = triangle},
                                   .variant = Variant::packed,
                                   .workspace_bytes = 30'000}));
  }
}

TEST_P(GemmVariants, TheChosenPlanIsRightForRandomShapes) {
  std::mt19937 engine{7};
  const auto draw = [&](std::size_t limit) { return engine() % limit; };
  const auto extent = [&] { return draw(std::size_t{2} << draw(on_cpu() ? 7 : 8)); };
  for (int trial = 0; trial < (on_cpu() ? 200 : 24); ++trial) {
    EXPECT_TRUE(is_exact(queue(), {.m = extent(),
                                   .n = extent(),
                                   .k = extent(),
                                   .column_major = static_cast<unsigned>(draw(8)),
                                   .single = static_cast<unsigned>(draw(4)),
                                   .count = 1 + draw(2),
                                   .margin = draw(3),
                                   .options = {.alpha = static_cast<double>(draw(4)),
                                               .beta = static_cast<double>(draw(3)),
                                               .triangle = static_cast<Triangle>(draw(3))}}));
  }
  EXPECT_TRUE(is_exact(
      queue(),
      {.m = 2049, .n = 2051, .k = on_cpu() ? 2u : 48u, .options = {.beta = 1, .triangle = Triangle::lower}}));
}

// Small enough for a simulator.
TEST_P(GemmVariants, KernelsThatShareLocalMemory) {
  if (device().name().find("Oclgrind") == std::string::npos) GTEST_SKIP() << "runs under Oclgrind";
  for (const Variant variant : {Variant::large, Variant::medium, Variant::narrow}) {
    EXPECT_TRUE(is_exact(queue(), {.m = 12, .n = 40, .k = 36, .variant = variant}));
  }
  for (const Type type : all_types) {
    const auto turn = static_cast<unsigned>(type);
    EXPECT_TRUE(is_exact(queue(), {.m = 34 - turn % 2,
                                   .n = 10,
                                   .k = 70,
                                   .type = type,
                                   .column_major = turn % 4,
                                   .conjugated = turn % 4,
                                   .variant = Variant::small,
                                   .slices = 1 + turn % 2}));
  }
  EXPECT_TRUE(is_exact(queue(), {.m = 35, .n = 9, .k = 34, .column_major = 1, .variant = Variant::packed}));
  const Forced forced{"gemm", "vector"},
      for_gpus{"gemm.vector.f32", "", {{"ITEMS", 32}, {"ROWS", 2}, {"UNROLL", 4}}};
  const Buffer<float> ones{context(), std::vector(600, 1.f)}, y{context(), 3};
  gemm(queue(), matrix(ones, 3, 200), matrix(ones, 200, 1), matrix(y, 3, 1));
  EXPECT_TRUE(for_gpus.was_read());
  EXPECT_EQ(queue().read(y), std::vector(3, 200.f));
}

TEST(GemmRaces, OclgrindFindsNone) {
  if (!std::filesystem::exists(OCLGRIND_ICD)) GTEST_SKIP() << "Oclgrind is not installed";
  const test::ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  const test::Outcome outcome =
      test::run_program({test::built_program("test_gemm"), "--gtest_filter=*.KernelsThatShareLocalMemory/*"},
                        {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0",
                         "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1"});
  EXPECT_NE(outcome.out.find("[  PASSED  ] 1 test"), std::string::npos) << outcome.out;
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace kernwerk::gemm_parts
