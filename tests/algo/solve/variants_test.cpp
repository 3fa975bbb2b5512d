// Each variant of each kernel, forced.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algo/common/forced.hpp"
#include "reference.hpp"

namespace kernwerk::solve_parts {
namespace {

using Sizes = std::initializer_list<std::size_t>;

/// Where the equations are solved, and in which type.
struct Setting {
  Queue queue;
  detail::ElementType element;
};

/// "pivot 3 (counting from 0) is "
std::string pivot_text(std::size_t index) {
  return "pivot " + std::to_string(index) + " (counting from 0) is ";
}

/// Whether the forced variant is one that the device has, and that takes batches of this order.
bool takes(const Setting& setting, std::size_t order) {
  const Placed a{setting.queue, setting.element, with_diagonal(Dense(order, order), 1)},
      b{setting.queue, setting.element, Dense(order, 1)};
  return !test::fails_with(ErrorKind::unsupported, {"forced"},
                           [&] { detail::solve(setting.queue, a.view, b.view, {}); });
}

Layout layout_of(std::size_t bits) { return bits % 2 == 0 ? Layout::row_major : Layout::column_major; }

void check_solution(const Setting& setting, const detail::Factors& factors, const Dense& a,
                    std::size_t columns) {
  const Placed b{setting.queue, setting.element, random_dense(a.rows, columns, 2), layout_of(columns / 2)};
  const Dense before = b.read()[0];
  detail::solve(setting.queue, factors, b.view, {});
  EXPECT_LT(solution_residual(a, b.read()[0], before, setting.element), threshold) << columns << " columns";
}

void check_lu(const Setting& setting, const Dense& matrix, std::size_t columns) {
  SCOPED_TRACE(testing::Message() << "LU of order " << matrix.rows);
  const Placed placed{setting.queue, setting.element, matrix, layout_of(matrix.rows)};
  const detail::Factors factors = detail::factors_of(setting.queue, Method::lu, placed.view, {});
  const Dense a = placed.read()[0], both = download(setting.queue, factors.matrix)[0];
  const std::vector<std::uint32_t> rows = setting.queue.read(Buffer<std::uint32_t>{factors.rows});
  std::vector<std::uint32_t> all(a.rows);
  std::iota(all.begin(), all.end(), 0);
  ASSERT_TRUE(std::ranges::is_permutation(rows, all));

  Dense reordered = a;
  for (std::size_t i = 0; i < a.rows; ++i) std::copy_n(&a.values[rows[i] * a.rows], a.rows, &reordered(i, 0));
  const Dense l = with_diagonal(triangle_of(both, Triangle::lower), 1);
  EXPECT_LT(factor_residual(l, triangle_of(both, Triangle::upper), reordered, setting.element), 1);
  EXPECT_LE(std::abs(std::ranges::max(l.values, {}, [](double x) { return std::abs(x); })), 1 + 2e-6);
  check_solution(setting, factors, a, columns);
  check_solution(setting, factors, a, 1 + columns % 4);
}

void check_cholesky(const Setting& setting, const Dense& matrix, std::size_t columns) {
  SCOPED_TRACE(testing::Message() << "Cholesky of order " << matrix.rows);
  const Placed placed{setting.queue, setting.element, triangle_of(matrix, Triangle::lower, NAN),
                      layout_of(matrix.rows)};
  const detail::Factors factors = detail::factors_of(setting.queue, Method::cholesky, placed.view, {});
  const Dense l = download(setting.queue, factors.matrix)[0];
  EXPECT_EQ(l.values, triangle_of(l, Triangle::lower).values);
  EXPECT_LT(factor_residual(l, transposed(l), matrix, setting.element), 4);
  check_solution(setting, factors, matrix, columns);
  check_solution(setting, factors, matrix, 1 + columns % 4);
}

void check_failures(const Setting& setting, std::size_t order) {
  const auto refuses = [&](Method method, const Dense& a, const std::vector<std::string>& parts) {
    return test::fails_with(ErrorKind::numerical, parts, [&] {
      detail::factors_of(setting.queue, method, Placed{setting.queue, setting.element, a}.view, {});
    });
  };
  for (const std::size_t k : {std::size_t{0}, order / 2, order - 1}) {
    Dense a = random_dense(order, order, k), symmetric = conditioned(order, 10, true);
    for (std::size_t i = 0; i < order; ++i) a(i, k) = 0;
    EXPECT_TRUE(refuses(Method::lu, a, {pivot_text(k) + "0"}));
    for (const double spoiled : {double{NAN}, -HUGE_VAL}) {
      a = random_dense(order, order, k);
      a(order / 3, k) = spoiled;
      EXPECT_TRUE(refuses(Method::lu, a, {"NaN or infinity", pivot_text(k)}));
    }
    symmetric(k, k) = -1;
    EXPECT_TRUE(refuses(Method::cholesky, symmetric, {pivot_text(k) + "-1"}));
  }
}

/// With two singular systems among them, and a badly scaled one.
void check_batch(const Setting& setting, const std::string& batching, std::size_t order, std::size_t count) {
  const Forced forced{"solve.batch", batching};
  SCOPED_TRACE(testing::Message() << "a batch of order " << order << ", " << batching);
  std::vector<Dense> matrices, sides;
  for (std::size_t m = 0; m < count; ++m) {
    matrices.push_back(random_dense(order, order, m));
    sides.push_back(random_dense(order, 1 + order % 3, count + m));
  }
  for (std::size_t i = 0; i < order; ++i) matrices[1](i, order / 2) = 0;
  for (std::size_t j = 0; j < order; ++j) matrices[0](0, j) *= 1e-25;
  matrices[count - 1](0, order - 1) = NAN;
  const Placed a{setting.queue, setting.element, matrices, layout_of(order)},
      b{setting.queue, setting.element, sides, layout_of(order / 2)};
  matrices = a.read();
  sides = b.read();

  EXPECT_TRUE(test::fails_with(
      ErrorKind::numerical,
      {"matrix 1 of the batch", pivot_text(order / 2) + "0;", "2 of " + std::to_string(count)},
      [&] { detail::solve(setting.queue, a.view, b.view, {}); }));
  EXPECT_TRUE(forced.was_read());
  const std::vector<Dense> x = b.read();
  for (std::size_t m = 0; m < count; ++m) {
    if (m == 1 || m == count - 1) {
      EXPECT_EQ(x[m].values, sides[m].values);
    } else {
      EXPECT_LT(solution_residual(matrices[m], x[m], sides[m], setting.element), threshold) << "system " << m;
    }
  }
}

class SolveVariants : public test::DeviceTest {
 protected:
  void check_factors(const std::string& variant, const detail::ElementType& element) {
    if (element.size == 8 && !device().properties().fp64) GTEST_SKIP() << "the device lacks doubles";
    const Forced forced{"solve", variant, {{"block", 128}}};
    const Setting setting{queue(), element};
    if (!takes(setting, 1)) GTEST_SKIP() << "the device lacks this variant";
    for (const std::size_t order : Sizes{1, 2, 31, 32, 33, 97, 128, 130, 293}) {
      check_lu(setting, random_dense(order, order, order), 1 + order % 40);
      check_cholesky(setting, conditioned(order, 100, true), 1 + order % 40);
    }
    check_failures(setting, 150);

    // LAPACK's kinds of matrices: nearly singular, and near underflow and overflow.
    const double epsilon = std::ldexp(1.0, element.size == 4 ? -24 : -53);
    const double tiny = std::ldexp(0.25, element.size == 4 ? -126 : -1022) / epsilon;
    for (const auto& [condition, norm] :
         {std::pair{0.1 / epsilon, 1.0}, {std::sqrt(0.1 / epsilon), 1.0}, {2, tiny}, {2, 1 / tiny}}) {
      check_lu(setting, conditioned(70, condition, false, norm), 3);
      check_cholesky(setting, conditioned(70, condition, true, norm), 3);
    }
  }

  void check_batches(const std::string& variant, const detail::ElementType& element,
                     const std::string& batching, Sizes orders) {
    if (element.size == 8 && leaves_out_doubles()) return;
    const Forced forced{"solve", variant}, way{"solve.batch", batching};
    const Setting setting{queue(), element};
    for (const std::size_t order : orders) {
      if (!test::leaves_out(!takes(setting, order), "systems that do not fit in local memory"))
        check_batch(setting, batching, order, order < 40 ? 37 : 4);
    }
  }

  /// A CPU's driver takes seconds for each of a GPU's kernels. The test under Oclgrind always has them.
  bool runs_grouped() const {
    return device().kind() != DeviceKind::cpu || GTEST_FLAG_GET(also_run_disabled_tests);
  }
};

constexpr const char* slow_build = "on a CPU it needs --gtest_also_run_disabled_tests";

TEST_P(SolveVariants, SerialFloat) { check_factors("serial", f32); }
TEST_P(SolveVariants, SerialDouble) { check_factors("serial", f64); }
TEST_P(SolveVariants, HopperFloat) { check_factors("hopper", f32); }
TEST_P(SolveVariants, HopperDouble) { check_factors("hopper", f64); }

TEST_P(SolveVariants, PanelsTooTallForACluster) {
  // Panels of over 128, 256 and 512 rows are then halved, quartered, and left to the portable kernel.
  const Forced forced{"solve", "hopper", {{"register_bytes", 8}}};
  const Setting setting{queue(), f32};
  if (!takes(setting, 1)) GTEST_SKIP() << "the device lacks this variant";
  check_lu(setting, random_dense(601, 601, 1), 1);
}

TEST_P(SolveVariants, GroupedFloat) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  check_factors("grouped", f32);
}

TEST_P(SolveVariants, GroupedDouble) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  check_factors("grouped", f64);
}

TEST_P(SolveVariants, BatchesOnOneWorkItem) {
  for (const auto& element : {f32, f64}) check_batches("serial", element, "groups", {1, 2, 7, 16, 33, 90});
}

TEST_P(SolveVariants, BatchesInTurn) { check_batches("serial", f32, "in_turn", {3, 70}); }

TEST_P(SolveVariants, BatchesInGroups) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  for (const auto& element : {f32, f64})
    check_batches("grouped", element, "groups", {1, 2, 5, 33, 64, 65, 100, 161, 230});
}

TEST_P(SolveVariants, BatchesByRows) {
  if (!runs_grouped()) GTEST_SKIP() << slow_build;
  for (const auto& element : {f32, f64})
    check_batches("grouped", element, "rows", {1, 2, 3, 4, 5, 8, 13, 16, 17, 32});
}

// Small enough for a simulator.
TEST_P(SolveVariants, KernelsThatShareMemory) {
  if (device().name().find("Oclgrind") == std::string::npos) GTEST_SKIP() << "it is run under Oclgrind";
  const Forced forced{"solve", "grouped"};
  const Setting floats{queue(), f32}, doubles{queue(), device().properties().fp64 ? f64 : f32};
  check_lu(floats, random_dense(31, 31, 1), 3);
  check_cholesky(floats, conditioned(37, 10, true), 2);
  check_batch(doubles, "rows", 13, 5);
  check_batch(floats, "groups", 11, 3);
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
