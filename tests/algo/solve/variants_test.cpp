// Each variant of each kernel, forced.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference.hpp"

namespace kernwerk::solve_parts {
namespace {

using Sizes = std::initializer_list<std::size_t>;

Layout layout_of(std::size_t bits) { return bits % 2 == 0 ? Layout::row_major : Layout::column_major; }

void check_solution(const Plan& plan, const detail::Factors& factors, const Dense& a, std::size_t columns) {
  const Placed b{plan.queue, plan.element, random_dense(a.rows, columns, 2), layout_of(columns / 2)};
  const Dense before = b.read()[0];
  solve_with(plan, factors, b.view);
  EXPECT_LT(solution_residual(a, b.read()[0], before, plan.element), threshold) << columns << " columns";
}

void check_lu(const Plan& plan, const Dense& matrix, std::size_t columns) {
  SCOPED_TRACE(testing::Message() << "LU of order " << matrix.rows);
  const Placed placed{plan.queue, plan.element, matrix, layout_of(matrix.rows)};
  const auto [factors, verdict] = factor(plan, Method::lu, placed.view);
  ASSERT_FALSE(verdict) << "pivot " << verdict->index << " is " << verdict->pivot;
  const Dense a = placed.read()[0], both = download(plan.queue, factors.matrix)[0];
  const std::vector<std::uint32_t> rows = plan.queue.read(Buffer<std::uint32_t>{factors.rows});
  std::vector<std::uint32_t> all(a.rows);
  std::iota(all.begin(), all.end(), 0);
  ASSERT_TRUE(std::ranges::is_permutation(rows, all));

  Dense reordered = a;
  for (std::size_t i = 0; i < a.rows; ++i) std::copy_n(&a.values[rows[i] * a.rows], a.rows, &reordered(i, 0));
  const Dense l = with_diagonal(triangle_of(both, Triangle::lower), 1);
  EXPECT_LT(factor_residual(l, triangle_of(both, Triangle::upper), reordered, plan.element), 1);
  EXPECT_LE(std::abs(std::ranges::max(l.values, {}, [](double x) { return std::abs(x); })), 1 + 2e-6);
  check_solution(plan, factors, a, columns);
  check_solution(plan, factors, a, 1 + columns % 4);
}

void check_cholesky(const Plan& plan, const Dense& matrix, std::size_t columns) {
  SCOPED_TRACE(testing::Message() << "Cholesky of order " << matrix.rows);
  const Placed placed{plan.queue, plan.element, triangle_of(matrix, Triangle::lower, NAN),
                      layout_of(matrix.rows)};
  const auto [factors, verdict] = factor(plan, Method::cholesky, placed.view);
  ASSERT_FALSE(verdict) << "pivot " << verdict->index << " is " << verdict->pivot;
  const Dense l = download(plan.queue, factors.matrix)[0];
  EXPECT_EQ(l.values, triangle_of(l, Triangle::lower).values);
  EXPECT_LT(factor_residual(l, transposed(l), matrix, plan.element), 4);
  check_solution(plan, factors, matrix, columns);
  check_solution(plan, factors, matrix, 1 + columns % 4);
}

void check_failures(const Plan& plan, std::size_t order) {
  const auto first_bad = [&](Method method, const Dense& a) {
    const Verdict verdict = factor(plan, method, Placed{plan.queue, plan.element, a}.view).verdict;
    return verdict.value_or(Failure{SIZE_MAX});
  };
  for (const std::size_t k : {std::size_t{0}, order / 2, order - 1}) {
    Dense a = random_dense(order, order, k), symmetric = conditioned(order, 10, true);
    for (std::size_t i = 0; i < order; ++i) a(i, k) = 0;
    EXPECT_EQ(first_bad(Method::lu, a).index, k);
    for (const double spoiled : {double{NAN}, -HUGE_VAL}) {
      a = random_dense(order, order, k);
      a(order / 3, k) = spoiled;
      const Failure failure = first_bad(Method::lu, a);
      EXPECT_EQ(failure.index, k);
      EXPECT_FALSE(std::isfinite(failure.pivot));
    }
    symmetric(k, k) = -1;
    EXPECT_EQ(first_bad(Method::cholesky, symmetric).index, k);
    EXPECT_LE(first_bad(Method::cholesky, symmetric).pivot, -1);
  }
}

/// With two singular systems among them, and a badly scaled one.
void check_batch(const Plan& plan, Batching batching, std::size_t order, std::size_t count) {
  SCOPED_TRACE(testing::Message() << "a batch of order " << order << ", way " << static_cast<int>(batching));
  std::vector<Dense> matrices, sides;
  for (std::size_t m = 0; m < count; ++m) {
    matrices.push_back(random_dense(order, order, m));
    sides.push_back(random_dense(order, 1 + order % 3, count + m));
  }
  for (std::size_t i = 0; i < order; ++i) matrices[1](i, order / 2) = 0;
  for (std::size_t j = 0; j < order; ++j) matrices[0](0, j) *= 1e-25;
  matrices[count - 1](0, order - 1) = NAN;
  const Placed a{plan.queue, plan.element, matrices, layout_of(order)},
      b{plan.queue, plan.element, sides, layout_of(order / 2)};
  matrices = a.read();
  sides = b.read();

  const Failure failure = solve_systems(plan, batching, a.view, b.view).value_or(Failure{.pivot = 1});
  EXPECT_EQ(std::tuple(failure.system, failure.index, failure.pivot, failure.failures),
            std::tuple(1, order / 2, 0, 2));
  const std::vector<Dense> x = b.read();
  for (std::size_t m = 0; m < count; ++m) {
    if (m == 1 || m == count - 1) {
      EXPECT_EQ(x[m].values, sides[m].values);
    } else {
      EXPECT_LT(solution_residual(matrices[m], x[m], sides[m], plan.element), threshold) << "system " << m;
    }
  }
}

class SolveVariants : public test::DeviceTest {
 protected:
  void check_factors(Variant variant, const detail::ElementType& element) {
    if (!offers(device(), variant)) GTEST_SKIP() << "the device lacks this variant";
    if (element.size == 8 && !device().properties().fp64) GTEST_SKIP() << "the device lacks doubles";
    Plan plan{queue(), element, variant};
    plan.block = 128;
    for (const std::size_t order : Sizes{1, 2, 31, 32, 33, 97, 128, 130, 293}) {
      check_lu(plan, random_dense(order, order, order), 1 + order % 40);
      check_cholesky(plan, conditioned(order, 100, true), 1 + order % 40);
    }
    check_failures(plan, 150);

    // LAPACK's kinds of matrices: nearly singular, and near underflow and overflow.
    const double epsilon = std::ldexp(1.0, element.size == 4 ? -24 : -53);
    const double tiny = std::ldexp(0.25, element.size == 4 ? -126 : -1022) / epsilon;
    for (const auto& [condition, norm] :
         {std::pair{0.1 / epsilon, 1.0}, {std::sqrt(0.1 / epsilon), 1.0}, {2, tiny}, {2, 1 / tiny}}) {
      check_lu(plan, conditioned(70, condition, false, norm), 3);
      check_cholesky(plan, conditioned(70, condition, true, norm), 3);
    }
  }

  void check_batches(Variant variant, const detail::ElementType& element, Batching batching, Sizes orders) {
    if (!offers(device(), variant)) GTEST_SKIP() << "the device lacks this variant";
    if (element.size == 8 && !device().properties().fp64) GTEST_SKIP() << "the device lacks doubles";
    const Plan plan{queue(), element, variant};
    for (const std::size_t order : orders) {
      if (fits(plan, batching, order)) check_batch(plan, batching, order, order < 40 ? 37 : 4);
    }
  }

  /// A CPU's driver takes seconds for each of a GPU's kernels. The test under Oclgrind always has them.
  bool runs_grouped() const {
    return device().kind() != DeviceKind::cpu || GTEST_FLAG_GET(also_run_disabled_tests);
  }
};

constexpr const char* slow_build = "on a CPU it needs --gtest_also_run_disabled_tests";

TEST_P(SolveVariants, SerialFloat) { check_factors(Variant::serial, f32); }
TEST_P(SolveVariants, SerialDouble) { check_factors(Variant::serial, f64); }
TEST_P(SolveVariants, HopperFloat) { check_factors(Variant::hopper, f32); }
TEST_P(SolveVariants, HopperDouble) { check_factors(Variant::hopper, f64); }

TEST_P(SolveVariants, PanelsTooTallForACluster) {
  if (!offers(device(), Variant::hopper)) GTEST_SKIP() << "the device lacks this variant";
  Plan plan{queue(), f32, Variant::hopper};
  // Panels of over 128, 256 and 512 rows are then halved, quartered, and left to the portable kernel.
  plan.register_bytes = 8;
  check_lu(plan, random_dense(601, 601, 1), 1);
}

TEST_P(SolveVariants, GroupedFloat) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  check_factors(Variant::grouped, f32);
}

TEST_P(SolveVariants, GroupedDouble) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  check_factors(Variant::grouped, f64);
}

TEST_P(SolveVariants, BatchesOnOneWorkItem) {
  for (const auto& element : {f32, f64})
    check_batches(Variant::serial, element, Batching::groups, {1, 2, 7, 16, 33, 90});
}

TEST_P(SolveVariants, BatchesInTurn) { check_batches(Variant::serial, f32, Batching::in_turn, {3, 70}); }

TEST_P(SolveVariants, BatchesInGroups) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  for (const auto& element : {f32, f64})
    check_batches(Variant::grouped, element, Batching::groups, {1, 2, 5, 33, 64, 65, 100, 161, 230});
}

TEST_P(SolveVariants, BatchesByRows) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  for (const auto& element : {f32, f64})
    check_batches(Variant::grouped, element, Batching::rows, {1, 2, 3, 4, 5, 8, 13, 16, 17, 32});
}

// Small enough for a simulator.
TEST_P(SolveVariants, KernelsThatShareMemory) {
  if (device().name().find("Oclgrind") == std::string::npos) GTEST_SKIP() << "it is run under Oclgrind";
  const Plan floats{queue(), f32, Variant::grouped}, doubles{queue(), f64, Variant::grouped};
  check_lu(floats, random_dense(31, 31, 1), 3);
  check_cholesky(floats, conditioned(37, 10, true), 2);
  check_batch(doubles, Batching::rows, 13, 5);
  check_batch(floats, Batching::groups, 11, 3);
}

KERNWERK_ON_EVERY_DEVICE(SolveVariants);

TEST(SolveRaces, OclgrindFindsNone) {
  if (!std::filesystem::exists(OCLGRIND_ICD)) GTEST_SKIP() << "Oclgrind is not installed";
  const test::ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  const test::Outcome outcome =
      test::run_program({test::built_program("test_solve"), "--gtest_filter=*.KernelsThatShareMemory/*"},
                        {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0",
                         "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_NUM_THREADS=1"});
  EXPECT_NE(outcome.out.find("[  PASSED  ] 1 test"), std::string::npos) << outcome.out;
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace kernwerk::solve_parts
