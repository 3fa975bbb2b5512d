// The public calls.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "reference.hpp"

namespace kernwerk::solve_parts {
namespace {

using test::fails_with;
using testing::ElementsAre;

class Solve : public test::DeviceTest {
 protected:
  Placed floats(const Dense& a, Layout layout = Layout::row_major) const { return {queue(), f32, a, layout}; }
  Matrix<float> zeros(std::size_t rows, std::size_t columns, std::size_t count = 1) const {
    return matrix(Buffer<float>{context(), rows * columns * std::max<std::size_t>(count, 1)}, rows, columns)
        .batch(count);
  }
  std::vector<double> values(const Matrix<float>& m) const { return download(queue(), view_of(m))[0].values; }

  template <class T>
  double residual(const Dense& dense, std::size_t columns, Layout a_layout = Layout::row_major,
                  Layout b_layout = Layout::row_major) const {
    const Placed a{queue(), detail::element_type<T>, dense, a_layout};
    const Placed b{queue(), detail::element_type<T>, random_dense(dense.rows, columns, 7), b_layout};
    const Dense a_before = a.read()[0], b_before = b.read()[0];
    solve(queue(), a.as<T>(), b.as<T>());
    EXPECT_TRUE(a.read()[0].values == a_before.values);
    return solution_residual(a_before, b.read()[0], b_before, detail::element_type<T>);
  }
};

TEST_P(Solve, ExchangesRows) {
  const Buffer<float> a{context(), std::vector{0.F, 1.F, 1.F, 0.F}}, b{context(), std::vector{2.F, 3.F}};
  solve(queue(), matrix(a, 2, 2), matrix(b, 2, 1));
  EXPECT_THAT(queue().read(b), ElementsAre(3, 2));
  EXPECT_THAT(queue().read(a), ElementsAre(0, 1, 1, 0));
}

TEST_P(Solve, NamesThePivotOfASingularMatrixAndKeepsB) {
  // 41 times its reciprocal is not 1.
  const Placed a = floats({{41, 3, 5}, {1, 7, 2}, {41, 3, 5}}), b = floats({{1}, {2}, {3}});
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"solve", "singular", "pivot 2", "is 0"},
                         [&] { solve(queue(), a.as<float>(), b.as<float>()); }));
  EXPECT_THAT(b.read()[0].values, ElementsAre(1, 2, 3));
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"Lu", "singular", "pivot 2"}, [&] {
    return Lu{queue(), a.as<float>()};
  }));
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"singular", "pivot 0"},
                         [&] { solve(queue(), zeros(99, 99), zeros(99, 1)); }));
}

TEST_P(Solve, NamesThePivotOfAnIndefiniteMatrix) {
  const auto cholesky = [&](const Dense& a) {
    return [=, this] { return Cholesky{queue(), floats(a).as<float>()}; };
  };
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"not positive definite", "pivot 1", "is -3"},
                         cholesky({{1, 2}, {2, 1}})));
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"not positive definite", "pivot 1", "is 0"},
                         cholesky({{41, 41}, {41, 41}})));
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"NaN", "pivot 1"}, cholesky({{1, 0}, {NAN, 1}})));
}

TEST_P(Solve, RefusesNaNAndInfinityAnywhereInA) {
  for (const std::size_t order : {3U, 70U}) {
    for (const double spoiled : {double{NAN}, HUGE_VAL}) {
      for (const std::size_t at : {std::size_t{0}, order - 1, order * (order - 1), order * order - 1}) {
        Dense a = with_diagonal(Dense(order, order), 1);
        a.values[at] = spoiled;
        EXPECT_TRUE(fails_with(ErrorKind::numerical,
                               {"NaN or infinity", "pivot " + std::to_string(at % order)},
                               [&] { solve(queue(), floats(a).as<float>(), zeros(order, 1)); }));
      }
    }
  }
}

TEST_P(Solve, KeepsNaNInBToItsColumn) {
  for (const std::size_t order : {3U, 200U}) {
    Dense sides = random_dense(order, 2, 1);
    sides(1, 0) = std::bit_cast<double>(~0UL);
    const Placed a = floats(random_dense(order, order, 2)), b = floats(sides);
    solve(queue(), a.as<float>(), b.as<float>());
    const Dense x = b.read()[0];
    for (std::size_t i = 0; i < order; ++i) EXPECT_TRUE(std::isnan(x(i, 0)) && std::isfinite(x(i, 1)));
  }
}

TEST_P(Solve, NamesShapesThatDoNotMatch) {
  const auto refused = [](const std::vector<std::string>& parts, const std::function<void()>& call) {
    return fails_with(ErrorKind::invalid_argument, parts, call);
  };
  EXPECT_TRUE(
      refused({"3 rows by 4 columns", "3 rows by 1"}, [&] { solve(queue(), zeros(3, 4), zeros(3, 1)); }));
  EXPECT_TRUE(
      refused({"3 rows by 3 columns", "4 rows by 2"}, [&] { solve(queue(), zeros(3, 3), zeros(4, 2)); }));
  EXPECT_TRUE(refused({"batch of 5", "batch of 6"}, [&] { solve(queue(), zeros(3, 3, 5), zeros(3, 1, 6)); }));
  EXPECT_TRUE(
      refused({"solve_upper", "2 rows by 1"}, [&] { solve_upper(queue(), zeros(3, 3), zeros(2, 1)); }));
  EXPECT_TRUE(refused({"Lu", "square", "2 rows by 3"}, [&] { return Lu{queue(), zeros(2, 3)}; }));
  EXPECT_TRUE(refused({"Cholesky", "batch of 2"}, [&] { return Cholesky{queue(), zeros(3, 3, 2)}; }));
  const Lu lu{queue(), floats({{1, 2}, {3, 4}}).as<float>()};
  EXPECT_TRUE(refused({"2 rows by 2", "3 rows by 1"}, [&] { lu.solve(queue(), zeros(3, 1)); }));
  const Matrix<float> a = zeros(3, 3);
  EXPECT_TRUE(refused({"overlaps"}, [&] { solve(queue(), a, a.block(0, 2, 3, 1)); }));
  EXPECT_TRUE(refused({"context"}, [&] { solve(Queue{Context{device()}}, a, zeros(3, 1)); }));
}

TEST_P(Solve, TakesAnAugmentedMatrix) {
  const Matrix<float> both = floats({{2, 1, 4}, {1, 3, 7}}).as<float>();
  solve(queue(), both.block(0, 0, 2, 2), both.block(0, 2, 2, 1));
  EXPECT_THAT(values(both), ElementsAre(2, 1, 1, 1, 3, 2));
}

TEST_P(Solve, DoesNothingWithNoEquations) {
  solve(queue(), zeros(0, 0), zeros(0, 3));
  solve(queue(), zeros(4, 4), zeros(4, 0));
  solve(queue(), zeros(4, 4, 0), zeros(4, 1, 0));
  solve_lower(queue(), zeros(0, 0), zeros(0, 1));
  Cholesky{queue(), zeros(0, 0)}.solve(queue(), zeros(0, 1)).wait();
  const Lu lu{queue(), zeros(0, 0)};
  lu.solve(queue(), zeros(0, 1)).wait();
  EXPECT_TRUE(lu.rows().empty());
  EXPECT_EQ(lu.factors().rows(), 0);
}

TEST_P(Solve, ShowsItsFactors) {
  const Lu lu{queue(), floats({{1, 3}, {2, 4}}).as<float>()};
  EXPECT_THAT(values(lu.factors()), ElementsAre(2, 4, 0.5, 1));
  EXPECT_THAT(queue().read(lu.rows()), ElementsAre(1, 0));
  const Cholesky cholesky{queue(), floats({{4, 99}, {2, 17}}).as<float>()};
  EXPECT_THAT(values(cholesky.factor()), testing::Pointwise(testing::DoubleNear(1e-6), {2, 0, 1, 4}));
}

TEST_P(Solve, ReusesFactorsOnAnyQueueAfterEvents) {
  const Dense a = conditioned(90, 50, true);
  const Lu lu{Queue{context()}, floats(a).as<float>()};
  const Cholesky cholesky{Queue{context()}, floats(a).as<float>()};
  const Queue unordered{context(), {.timing = true, .out_of_order = true}};
  Dense b(90, 5);
  for (const float value : {1.F, -3.F}) {
    const Buffer<float> x{context(), b.values.size()}, y{context(), b.values.size()};
    const Event first = lu.solve(unordered, matrix(x, 90, 5), {{queue().fill(x, value)}});
    const Event second = cholesky.solve(unordered, matrix(y, 90, 5), {{queue().fill(y, value)}});
    EXPECT_GT(first.seconds(), 0);
    second.wait();
    std::ranges::fill(b.values, value);
    for (const auto& solved : {x, y}) {
      EXPECT_LT(solution_residual(a, download(queue(), view_of(matrix(solved, 90, 5)))[0], b, f32),
                threshold);
    }
  }
}

TEST_P(Solve, Triangles) {
  for (unsigned choices = 0; choices < 16; ++choices) {
    const bool upper = choices & 1, unit = choices & 2;
    const Triangle triangle = upper ? Triangle::upper : Triangle::lower;
    for (const std::size_t order : {1U, 17U, 261U}) {
      Dense t = triangle_of(conditioned(order, 10, true), triangle);
      if (unit) t = with_diagonal(t, 1);
      const Placed a =
          floats(triangle_of(unit ? with_diagonal(t, NAN) : t, triangle, NAN), Layout(choices >> 2 & 1));
      const Placed b =
          floats(random_dense(order, 1 + (order == 261 && choices >= 8 ? choices % 3 : choices * 5), choices),
                 Layout(choices >> 3));
      const Dense before = b.read()[0];
      (upper ? solve_upper<float> : solve_lower<float>)(queue(), a.as<float>(), b.as<float>(),
                                                        {.unit_diagonal = unit});
      EXPECT_LT(solution_residual(t, b.read()[0], before, f32), threshold)
          << order << ", choices " << choices;
    }
  }
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"solve_lower", "singular", "pivot 1"}, [&] {
    solve_lower(queue(), floats({{1, 0}, {1, 0}}).as<float>(), zeros(2, 1));
  }));
}

TEST_P(Solve, NamesTheFirstSingularSystemOfABatch) {
  const Buffer<float> a{context(), std::vector{2.F, 0.F, 4.F, 0.F}},
      b{context(), std::vector{6.F, 7.F, 8.F, 9.F}};
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"matrix 1 of the batch is singular", "pivot 0", "2 of 4"},
                         [&] { solve(queue(), matrix(a, 1, 1).batch(4), matrix(b, 1, 1).batch(4)); }));
  EXPECT_THAT(queue().read(b), ElementsAre(3, 7, 2, 9));
}

TEST_P(Solve, RandomShapesAndLayouts) {
  std::mt19937 engine{5};
  for (std::size_t trial = 0; trial < 24; ++trial) {
    const std::size_t order = 1 + engine() % (trial % 2 == 0 ? 16 : 400),
                      columns = 1 + engine() % (trial % 3 == 0 ? 300 : 4);
    const auto a_layout = Layout(engine() % 2), b_layout = Layout(engine() % 2);
    const Dense a = random_dense(order, order, trial);
    EXPECT_LT(residual<float>(a, columns, a_layout, b_layout), threshold) << order << " by " << columns;
    if (leaves_out_doubles()) continue;
    EXPECT_LT(residual<double>(a, columns, a_layout, b_layout), threshold) << order << " by " << columns;
  }
}

// Past the largest block; and on a GPU, past the widest panel of doubles that a cluster holds.
TEST_P(Solve, ALargeMatrix) {
  const std::size_t order = device().kind() == DeviceKind::cpu ? 1153 : 4133;
  const Dense a = random_dense(order, order, 1);
  EXPECT_LT(residual<float>(a, 2), threshold);
  if (!leaves_out_doubles() &&
      !test::leaves_out(device().kind() == DeviceKind::cpu, "doubles, slow on a CPU")) {
    EXPECT_LT(residual<double>(a, 2), threshold);
  }
}

TEST_P(Solve, EveryKernelOnce) {
  EXPECT_LT(residual<float>(random_dense(4, 4, 1), 1), threshold);
  EXPECT_LT(residual<float>(random_dense(70, 70, 1), 3), threshold);
  const Dense a = conditioned(70, 10, true);
  const Dense l = download(queue(), view_of(Cholesky{queue(), floats(a).as<float>()}.factor()))[0];
  EXPECT_LT(factor_residual(l, transposed(l), a, f32), threshold);
}

TEST_P(Solve, NeedsNoLargeGroups) {
  if (device().properties().platform.find("Portable") == std::string::npos)
    GTEST_SKIP() << "only PoCL has the setting";
  for (const std::string limit : {"64", "1"}) {
    const test::Outcome outcome =
        test::run_program({test::built_program("test_solve"), "--gtest_filter=*.EveryKernelOnce/*"},
                          {"KERNWERK_DEVICE=" + device().id(), "POCL_MAX_WORK_GROUP_SIZE=" + limit});
    EXPECT_NE(outcome.out.find("[  PASSED  ] 1 test"), std::string::npos) << outcome.out << outcome.err;
  }
}

KERNWERK_ON_EVERY_DEVICE(Solve);

}  // namespace
}  // namespace kernwerk::solve_parts
