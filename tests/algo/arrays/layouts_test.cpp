// Expressions and reductions over views of any strides.

#include <cmath>

#include "algo/arrays/kernel_text.hpp"
#include "views.hpp"

namespace kernwerk::arrays {
namespace {

constexpr auto invalid = ErrorKind::invalid_argument;

/// An Affine in one number, its factor above its term.
constexpr const char* packed_composition = "(a >> 32) * (b >> 32) << 32 | (uint)(a * (b >> 32) + b)";
std::uint64_t compose_packed(std::uint64_t a, std::uint64_t b) {
  return (a >> 32) * (b >> 32) << 32 | static_cast<std::uint32_t>(a * (b >> 32) + b);
}

class Layouts : public ArrayTest {
 protected:
  /// `In` and `Out` are integers.
  template <class In, class Out>
  void check_assignments(int rounds, std::size_t most_elements) const {
    ViewMaker maker{context(), 1};
    for (int round = 0; round < rounds; ++round) {
      const Shape shape = maker.shape(most_elements);
      const auto a = maker.view<std::uint32_t>(maker.part_of(shape));
      const auto b = maker.view<In>(maker.part_of(shape));
      const auto output = maker.view<Out>(shape);
      assign(queue(), output.array, a.array * 3U + cast<std::uint32_t>(b.array));

      const std::vector<std::uint32_t> x = a.elements(shape);
      const std::vector<In> y = b.elements(shape);
      std::vector<Out> expected(x.size());
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::uint32_t wrapped = x[i] * 3U + static_cast<std::uint32_t>(y[i]);
        expected[i] = static_cast<Out>(wrapped);
      }
      ASSERT_TRUE(same_bits(queue().read(output.buffer), output.with(expected)))
          << round << ": " << output.text() << " from " << a.text() << " and " << b.text();
    }
  }

  /// Calls `reduce(input, along, result)` on random views and axes. `of_line` gets a line in row-major order.
  template <class T, class Result, class Element, class Reduce, class OfLine>
  void check_reductions(int rounds, std::size_t most_elements, const Element& element, const Reduce& reduce,
                        const OfLine& of_line, double tolerance = 0) const {
    ViewMaker maker{context(), 2};
    for (int round = 0; round < rounds; ++round) {
      const Shape shape = maker.shape(most_elements);
      const auto input = maker.view<T>(maker.part_of(shape), element);
      Axes axes;
      for (int axis = static_cast<int>(shape.size()); axis-- > 0;) {
        if (maker.below(2) == 0)
          axes.push_back(round % 2 == 0 ? axis : axis - static_cast<int>(shape.size()));
      }
      const Along along = round % 3 == 0 ? Along{axes}.kept() : Along{axes};
      const auto result = maker.view<Result>(result_shape(shape, along));
      reduce(input.array.broadcast(shape), along, result.array);

      const Shape kept = result_shape(shape, along.kept());
      std::vector<std::vector<T>> lines(count_in(kept));
      const std::vector<T> elements = input.elements(shape);
      auto next = elements.begin();
      for_each_index(shape, [&](const auto& index) {
        std::size_t line = 0;
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
          line = line * kept[axis] + index[axis] % kept[axis];
        lines[line].push_back(*next++);
      });
      std::vector<Result> results(lines.size());
      std::ranges::transform(lines, results.begin(), of_line);
      const std::vector<Result> expected = result.with(results), actual = queue().read(result.buffer);
      for (std::size_t i = 0; i < actual.size(); ++i) {
        ASSERT_TRUE(actual[i] == expected[i] ||
                    std::abs(static_cast<double>(actual[i]) / static_cast<double>(expected[i]) - 1) <
                        tolerance)
            << round << ": " << actual[i] << ", not " << expected[i] << ", for " << input.text() << " as "
            << tuple_text(shape) << " along " << tuple_text(axes);
      }
    }
  }

  void check_sums(int rounds, std::size_t most_elements) const {
    // Every sum of these is exact.
    check_reductions<float, float>(
        rounds, most_elements, [](std::uint64_t bits) { return static_cast<float>(bits % 100); },
        [&](const Array& input, const Along& along, const Array& result) {
          sum(queue(), input, along, result);
        },
        [](const std::vector<float>& line) { return std::accumulate(line.begin(), line.end(), 0.F); });
  }

  void check_positions(int rounds, std::size_t most_elements) const {
    check_reductions<std::int8_t, std::uint64_t>(
        rounds, most_elements, [](std::uint64_t bits) { return static_cast<std::int8_t>(bits % 23); },
        [&](const Array& input, const Along& along, const Array& result) {
          argmax(queue(), input, along, result);
        },
        [](const std::vector<std::int8_t>& line) { return std::ranges::max_element(line) - line.begin(); });
  }

  void check_operators(int rounds, std::size_t most_elements) const {
    constexpr std::uint64_t identity = std::uint64_t{1} << 32;
    check_reductions<std::uint64_t, std::uint64_t>(
        rounds, most_elements, [](std::uint64_t bits) { return bits | identity; },
        [&](const Array& input, const Along& along, const Array& result) {
          reduce(queue(), input, along, result, {packed_composition, identity});
        },
        [&](const std::vector<std::uint64_t>& line) {
          return std::accumulate(line.begin(), line.end(), identity, compose_packed);
        });
  }

  /// A device that runs only small groups builds each kernel again, once it has learnt that limit.
  void expect_at_most(std::size_t kernels, std::size_t written) const {
    if (written <= kernels) return;
    const Kernel any = Program::from_source(context(), "kernel void any_kernel() {}").kernel("any_kernel");
    EXPECT_LE(written, any.max_group_size() < 256 ? 2 * kernels : kernels);
  }

  template <class T>
  Array array_of(const std::vector<T>& values, const Shape& shape) const {
    return Array{upload(values)}.reshaped(shape);
  }
  template <class T>
  std::vector<T> read(const Array& array) const {
    return queue().read(array.buffer<T>());
  }
};
KERNWERK_ON_EVERY_DEVICE(Layouts);

TEST_P(Layouts, AHundredShapesOfAnExpressionTakeFourKernelsAtMost) {
  for (const char* variant : {"", "portable"}) {
    SCOPED_TRACE(variant);
    const Forced forced{"arrays", variant};
    const std::size_t written = texts_written();
    check_assignments<std::uint32_t, std::uint32_t>(100, 30000);
    expect_at_most(4, texts_written() - written);
  }
}

// A group's runs then lie in one row, end with it, or go on in the next.
TEST_P(Layouts, AssignStepsAlongLongRows) {
  const Forced forced{"arrays", is_cpu() ? "portable" : ""};
  for (const Shape& shape :
       {Shape{3, 1024}, Shape{3, 1027}, Shape{5, 2048}, Shape{2, 3, 4099}, Shape{2600, 3}}) {
    ViewMaker maker{context(), 1};
    for (int round = 0; round < 20; ++round) {
      const auto input = maker.view<std::uint32_t>(maker.part_of(shape));
      const auto output = maker.view<std::uint32_t>(shape);
      assign(queue(), output.array, input.array);
      ASSERT_TRUE(same_bits(queue().read(output.buffer), output.with(input.elements(shape))))
          << output.text() << " from " << input.text();
    }
  }
}

TEST_P(Layouts, AssignMixesWidths) {
  KERNWERK_RARE_KERNELS();
  with_each_variant([&] {
    check_assignments<std::uint8_t, std::uint16_t>(100, 30000);
    check_assignments<std::int16_t, std::uint64_t>(100, 30000);
  });
}

TEST_P(Layouts, TransposesMoveEveryWidthOfElement) {
  KERNWERK_RARE_KERNELS();
  const auto check = [&]<class T>(T) {
    for (const std::size_t rows : {144U, 131U}) {
      const std::size_t columns = 80;
      const std::vector<T> x = random_bits<T>(rows * columns, 3);
      const Buffer<T> output{context(), x.size()};
      detail::assign(queue(), Array{region_of(output)}.reshaped({columns, rows}),
                     detail::array_term(Array{region_of(upload(x))}.reshaped({rows, columns}).transposed()),
                     {});
      std::vector<T> expected(x.size());
      for (std::size_t i = 0; i < x.size(); ++i) expected[i % columns * rows + i / columns] = x[i];
      EXPECT_TRUE(same_bits(queue().read(output), expected)) << sizeof(T) << ' ' << rows;
    }
  };
  with_each_variant([&] {
    check(std::uint8_t{});
    check(std::uint16_t{});
    check(std::array<std::uint32_t, 4>{});
    check(std::array<std::uint64_t, 4>{});
  });
}

TEST_P(Layouts, ANumberFillsAViewAndOneLengthInBracesIsAShape) {
  const Array a{context(), DType::int32, {4}};
  assign(queue(), a, indices({4}));
  assign(queue(), a.slice(0, {.start = 1, .stop = 3}), -7.9);
  EXPECT_EQ(read<int>(a), (std::vector{0, -7, -7, 3}));
  EXPECT_EQ(indices({}).rank(), 0);
}

TEST_P(Layouts, IndicesAndManyArraysBroadcast) {
  // So many arrays that their strides do not fit among OpenCL's arguments.
  constexpr std::uint64_t count = 7;
  const Shape shape{19, 21};
  ViewMaker maker{context(), 3};
  ArrayExpression total = indices(shape[1]);
  std::vector<std::uint64_t> expected(count_in(shape));
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = i % shape[1];
  for (std::uint64_t k = 0; k < count; ++k) {
    const auto leaf = maker.view<std::uint64_t>(maker.part_of(shape));
    total = total + leaf.array;
    std::ranges::transform(expected, leaf.elements(shape), expected.begin(), std::plus{});
  }
  with_each_variant([&] {
    const auto output = maker.view<std::uint64_t>(shape);
    assign(queue(), output.array, total);
    EXPECT_TRUE(same_bits(queue().read(output.buffer), output.with(expected)));
    if (leaves_out_rare("a sum of many arrays")) return;
    EXPECT_EQ(sum(queue(), total).as<std::uint64_t>(), std::reduce(expected.begin(), expected.end()));
  });
}

TEST_P(Layouts, OverlapIsJudgedByElements) {
  const Array a = array_of<float>({0, 1, 2, 3, 4, 5, 6, 7, 8}, {3, 3}), line = a.reshaped({9});
  assign(queue(), line.slice(0, {0, 8, 2}), line.slice(0, {1, 9, 2}));
  EXPECT_EQ(read<float>(a), (std::vector<float>{1, 1, 3, 3, 5, 5, 7, 7, 8}));
  assign(queue(), a.at(1, 0), a.at(1, 2));
  assign(queue(), a.transposed(), a.transposed());
  EXPECT_EQ(read<float>(a), (std::vector<float>{3, 1, 3, 5, 5, 5, 8, 7, 8}));

  EXPECT_TRUE(fails_with(invalid, {"overlaps an input"}, [&] { assign(queue(), a, a.transposed()); }));
  EXPECT_TRUE(fails_with(invalid, {"overlaps an input"}, [&] { assign(queue(), a, a.at(0, 1)); }));
  EXPECT_TRUE(fails_with(invalid, {"overlaps an input"}, [&] { sum(queue(), a, Along{0}, a.at(0, 0)); }));
  const Array other{context(), DType::float32, {3}};
  EXPECT_TRUE(fails_with(invalid, {"assign: the output", "its elements overlap"}, [&] {
    assign(queue(), other.broadcast({3, 3}), a);
  }));
  EXPECT_TRUE(fails_with(invalid, {"(3, 3)", "(3)"}, [&] { assign(queue(), other, a); }));
}

TEST_P(Layouts, SumsAlongAnyAxesTakeFourProgramsAtMost) {
  for (const char* variant : {"", "portable"}) {
    SCOPED_TRACE(variant);
    const Forced forced{"arrays", variant};
    const std::size_t written = texts_written();
    check_sums(100, 100000);
    // Each program has two kernels.
    expect_at_most(2 * 4, texts_written() - written);
  }
}

TEST_P(Layouts, PositionsOfExtremesCountInRowMajorOrder) {
  with_each_variant([&] { check_positions(60, 100000); });
}

TEST_P(Layouts, TheUsersOperatorSeesRowMajorOrder) {
  KERNWERK_RARE_KERNELS();
  with_each_variant([&] { check_operators(100, 100000); });
}

TEST_P(Layouts, VariancesAlongAnyAxesSurviveALargeMean) {
  KERNWERK_RARE_KERNELS();
  with_each_variant([&] {
    check_reductions<float, float>(
        60, 30000, [](std::uint64_t bits) { return static_cast<float>(10000 + bits % 100); },
        [&](const Array& input, const Along& along, const Array& result) {
          variance(queue(), input, along, result);
        },
        [](const std::vector<float>& line) {
          const auto count = static_cast<double>(line.size());
          const double centre = std::accumulate(line.begin(), line.end(), 0.) / count;
          double squares = 0;
          for (const float value : line) squares += (value - centre) * (value - centre);
          return static_cast<float>(squares / count);
        },
        device().properties().fp64 ? 1e-5 : 1e-2);
  });
}

TEST_P(Layouts, ReductionsReturnNumbersAndNewArrays) {
  const Array a = array_of<float>({1, 2, 3, 4, 5, 9}, {2, 3}), none{context(), DType::float32, {0, 3}};
  EXPECT_EQ(sum(queue(), a.transposed()).as<float>(), 24);
  const Array columns = sum(queue(), a, Along{0}.kept());
  EXPECT_EQ(columns.shape(), (Shape{1, 3}));
  EXPECT_EQ(read<float>(columns), (std::vector<float>{5, 7, 12}));
  EXPECT_EQ(read<float>(sum(queue(), a, Along::all())), std::vector{24.F});
  EXPECT_EQ(read<float>(sum(queue(), none, Along{0})), (std::vector<float>{0, 0, 0}));
  EXPECT_EQ(maximum(queue(), none, Along{1}).shape(), Shape{0});

  EXPECT_TRUE(fails_with(invalid, {"no mean of 0"}, [&] { mean(queue(), none, Along{0}); }));
  EXPECT_TRUE(fails_with(invalid, {"no axis 2"}, [&] { sum(queue(), a, Along{2}); }));
  EXPECT_TRUE(fails_with(invalid, {"twice"}, [&] { sum(queue(), a, Along{1, -1}); }));
  EXPECT_TRUE(fails_with(invalid, {"(1, 3)", "(3)"}, [&] { sum(queue(), a, Along{0}, columns); }));
  EXPECT_TRUE(fails_with(invalid, {"uint64"}, [&] { argmin(queue(), a, Along{0}.kept(), columns); }));
  EXPECT_TRUE(fails_with(invalid, {"no minimum of complex64"}, [&] { minimum(queue(), cast<Complex>(a)); }));
  if (leaves_out_rare("dot products, means and extremes")) return;
  EXPECT_EQ(read<float>(dot(queue(), a, a.at(0, 0), Along{-1})), (std::vector<float>{14, 41}));
  EXPECT_EQ(read<float>(mean(queue(), a, Along{1})), (std::vector<float>{2, 6}));
  EXPECT_EQ(read<float>(minimum(queue(), a, Along{1})), (std::vector<float>{1, 4}));
  EXPECT_EQ(argmax(queue(), a.slice(1, {.step = -1}).transposed()).index, 1);
  EXPECT_EQ(reduce(queue(), a, {"a * b", 1}).as<float>(), 1080);
}

TEST_P(Layouts, HalvesAreReducedAsFloats) {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    // In 16 bits, a running sum of ones would stop at 2048 or 256.
    const Array ones{context(), dtype, {2, 4096}, uninitialized};
    assign(queue(), ones, ArrayExpression{Number{1}});
    const Number total = sum(queue(), ones);
    EXPECT_EQ(total.dtype(), dtype);
    EXPECT_EQ(total.as<float>(), 8192);
    if (leaves_out_rare("the other reductions of halves")) return;
    assign(queue(), ones.at(0, 1), -ones.at(0, 0));
    EXPECT_EQ(minimum(queue(), ones).as<float>(), -1);
    EXPECT_EQ(variance(queue(), ones).as<float>(), 1);
    EXPECT_EQ(dot(queue(), ones, ones).as<float>(), 8192);
    EXPECT_EQ(reduce(queue(), ones, {"a * b", 1}).as<float>(), 1);
  }
}

TEST_P(Layouts, OffsetsAndPositionsPassTwoToThe32) {
  KERNWERK_RARE_KERNELS();
  // Two elements that repeat, and then an index, give a long line without its memory.
  constexpr std::uint64_t rows = (std::uint64_t{1} << 31) + 5;
  const ArrayExpression position{detail::index_term(Shape{rows, 2})};
  const ArrayExpression marked = where(position == 2 * rows - 3, 9, Array{upload<int>({1, 2})});
  EXPECT_EQ(argmax(queue(), marked).index, 2 * rows - 3);

  constexpr std::size_t side = 65600;
  if (test::leaves_out(!can_hold(2 * side * side), "arrays of 4 GB, which need a large GPU")) return;
  const Array a{context(), DType::uint8, {side, side}, uninitialized},
      b{context(), DType::uint8, {side, side}};
  assign(queue(), a, indices(side) % 251);
  assign(queue(), b, a.transposed());
  EXPECT_EQ(sum(queue(), b.transposed() == indices(side) % 251).as<std::uint64_t>(), side * side);
  EXPECT_EQ(read<std::uint64_t>(sum(queue(), b, Along{1})).back(), (side - 1) % 251 * side);
}

TEST_P(Layouts, NoTextIsWrittenForAKernelThatExists) {
  const auto a = upload<float>({1, 2, 3, 4}), b = upload<float>({5, 6, 7, 8}),
             c = upload<float>({0, 0, 0, 0});
  const auto run = [&](float scale) {
    assign(queue(), c, a * a * scale);
    EXPECT_EQ(sum(queue(), c), 30 * scale);
    // The same tree, with other leaves.
    assign(queue(), c, a * b * scale);
    EXPECT_EQ(read<float>(sum(queue(), Array{c}.reshaped({2, 2}), Along{0}))[1], 44 * scale);
  };
  run(1);
  const std::size_t written = texts_written();
  run(2);
  EXPECT_EQ(texts_written(), written);
}

/// Few elements, as a simulator needs.
TEST_P(Layouts, PortableKernels) {
  KERNWERK_RARE_KERNELS();
  const Forced forced{"arrays", "portable"};
  check_assignments<std::uint32_t, std::uint32_t>(16, 2500);
  check_sums(16, 2500);
  check_operators(8, 2500);
}

}  // namespace
}  // namespace kernwerk::arrays
