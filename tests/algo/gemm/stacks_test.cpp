// Products of arrays with any strides. The elements are small integers, so every result is exact.

#include "algo/common/forced.hpp"
#include "support/devices.hpp"
#include "support/mirrored.hpp"

namespace kernwerk {
namespace {

class GemmStacks : public test::DeviceTest {
 protected:
  std::vector<float> small_integers(const Shape& shape) {
    std::vector<float> values(std::accumulate(shape.begin(), shape.end(), 1UL, std::multiplies{}));
    for (float& value : values) value = static_cast<float>(engine_() % 7) + 1;
    return values;
  }

  /// The row-major position in `stack` of the matrix that meets the one at `index` of a larger stack.
  static std::size_t broadcast_position(const Shape& stack, const std::vector<std::size_t>& index) {
    std::size_t position = 0;
    for (std::size_t axis = 0; axis < stack.size(); ++axis)
      position = position * stack[axis] + index[index.size() - stack.size() + axis] % stack[axis];
    return position;
  }

  /// An `m` or an `n` that is left out makes that operand a vector.
  void check(const Shape& stack_a, const Shape& stack_b, const Shape& stack, std::optional<std::size_t> m,
             std::size_t k, std::optional<std::size_t> n) {
    const auto with = [](Shape shape, std::optional<std::size_t> rows, std::optional<std::size_t> columns) {
      if (rows) shape.push_back(*rows);
      if (columns) shape.push_back(*columns);
      return shape;
    };
    const Shape shape_a = with(stack_a, m, k), shape_b = with(stack_b, k, n), shape_c = with(stack, m, n);
    const std::vector<float> x = small_integers(shape_a), y = small_integers(shape_b);
    std::vector<float> z = small_integers(shape_c);
    test::Mirrored a{queue(), shape_a, x, engine_}, b{queue(), shape_b, y, engine_};
    test::Mirrored c{queue(), shape_c, z, engine_};
    const auto beta = static_cast<float>(engine_() % 2);
    gemm(queue(), a.array, b.array, c.array, {.alpha = 2, .beta = beta});

    const std::size_t rows = m.value_or(1), columns = n.value_or(1);
    for (std::size_t i = 0; i < z.size(); ++i) {
      const std::vector<std::size_t> index = test::index_at(i / (rows * columns), stack);
      const std::size_t row = broadcast_position(stack_a, index) * rows + i / columns % rows;
      const std::size_t column = broadcast_position(stack_b, index) * k * columns + i % columns;
      z[i] *= beta;
      for (std::size_t term = 0; term < k; ++term) z[i] += 2 * x[row * k + term] * y[column + term * columns];
    }
    EXPECT_TRUE(c.holds(z)) << test::layout_text(a.array) << " times " << test::layout_text(b.array);
  }

  std::mt19937 engine_{1};
};
KERNWERK_ON_EVERY_DEVICE(GemmStacks);

TEST_P(GemmStacks, BroadcastInEveryLayout) {
  for (int trial = 0; trial < 300; ++trial) {
    Shape stack;
    for (auto axes = engine_() % 4; axes > 0; --axes) stack.push_back(1 + engine_() % 4);
    const auto part_of_stack = [&] {
      Shape part;
      for (std::size_t axis = engine_() % 4 == 0 ? 1 : 0; axis < stack.size(); ++axis)
        part.push_back(engine_() % 3 == 0 ? 1 : stack[axis]);
      return part;
    };
    const Shape stack_a = part_of_stack(), stack_b = part_of_stack();
    const std::size_t m = 1 + engine_() % 5, k = engine_() % 7, n = 1 + engine_() % 5;
    if (trial % 8 == 0) check({}, stack_b, stack, {}, k, n);
    if (trial % 8 == 1) check(stack_a, {}, stack, m, k, {});
    if (trial % 40 == 2) check({}, {}, {}, {}, k, {});
    check(stack_a, stack_b, stack, m, k, n);
  }
  check({0}, {}, {0}, 2, 3, 2);
}

TEST_P(GemmStacks, AreCopiedInPartsIfTheyDoNotCollapse) {
  check({37, 1}, {41}, {37, 41}, 2, 3, 2);
  const Forced little{"gemm.stacks", "", {{"workspace", 25000}}};
  check({37, 1}, {41}, {37, 41}, 2, 3, 2);
  EXPECT_TRUE(little.was_read());
}

TEST_P(GemmStacks, ConjugateEitherOperand) {
  using Complex = std::complex<float>;
  const Array row{context(), std::vector<Complex>{{1, 2}, {0, 1}}, {1, 2}};
  const Array columns{context(), std::vector<Complex>{{1, 0}, {0, 1}, {0, 3}, {2, 0}}, {2, 2, 1}};
  const Array c{context(), DType::complex64, product_shape(row.shape(), columns.shape())};
  gemm(queue(), row, columns, c, {.conjugate_a = true});
  EXPECT_EQ(to_vector<Complex>(queue(), c), (std::vector<Complex>{{2, -2}, {6, 1}}));
  gemm(queue(), row, columns, c, {.conjugate_b = true});
  EXPECT_EQ(to_vector<Complex>(queue(), c), (std::vector<Complex>{{2, 2}, {6, -1}}));
}

TEST_P(GemmStacks, MistakesAreNamed) {
  const auto make = [&](const Shape& shape, DType dtype = DType::float32) {
    return Array{context(), dtype, shape};
  };
  const Array a = make({2, 2}), c = make({2, 2}), ints = make({2, 2}, DType::int32);
  const auto refused = [](const std::string& why, const std::function<void()>& call) {
    EXPECT_TRUE(test::fails_with(ErrorKind::invalid_argument, {why}, call)) << why;
  };
  refused("int32 times int32", [&] { gemm(queue(), ints, ints, c); });
  refused("is complex", [&] { gemm(queue(), a, a, c, {.alpha = {0, 1}}); });
  refused("A is ()", [&] { gemm(queue(), make({}), a, c); });
  refused("must be (1, 2), not (2, 2)", [&] { gemm(queue(), make({1, 2}), a, c); });
  refused("do not broadcast", [&] { product_shape({3, 2, 2}, {4, 2, 2}); });
  refused("its elements overlap", [&] { gemm(queue(), a, a, c.broadcast({2, 2, 2})); });
  refused("overlaps matrix A", [&] { gemm(queue(), c.transposed(), a, c); });
  const Matrix<std::complex<float>> z{make({2, 2}, DType::complex64)};
  refused("conjugated", [&] { gemm(queue(), z, z, z.adjoint()); });
}

}  // namespace
}  // namespace kernwerk
