// The views of an Array, against a model that lists the place of every element.

#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "runtime/memory/arrays.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/devices.hpp"
#include "support/mirrored.hpp"

namespace kernwerk {
namespace {

using test::fails_with;
using test::places_of;
using testing::ElementsAre;

/// An array as the places of its elements, in row-major order.
struct Model {
  std::vector<std::size_t> shape;
  std::vector<std::size_t> places;

  /// `source` turns an index of the result into one of this array.
  Model remapped(const std::vector<std::size_t>& new_shape,
                 const std::function<void(std::vector<std::size_t>&)>& source) const {
    Model result{new_shape, {}};
    for (std::size_t position = 0; position < element_count(Shape{new_shape}); ++position) {
      std::vector<std::size_t> index = test::index_at(position, Shape{new_shape});
      source(index);
      std::size_t old_position = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        old_position = old_position * shape[axis] + index.at(axis);
      result.places.push_back(places.at(old_position));
    }
    return result;
  }
};

/// The indices that Python's `start:stop:step` takes.
std::vector<std::size_t> taken_by(const Slice& part, std::ptrdiff_t length) {
  const bool up = part.step > 0;
  const auto from_front = [&](std::ptrdiff_t index) { return index < 0 ? index + length : index; };
  std::ptrdiff_t index = up ? 0 : length - 1;
  if (part.start)
    index = up ? std::max(from_front(*part.start), index) : std::min(from_front(*part.start), index);
  std::vector<std::size_t> taken;
  for (; index >= 0 && index < length; index += part.step) {
    if (part.stop && (up ? index >= from_front(*part.stop) : index <= from_front(*part.stop))) break;
    taken.push_back(static_cast<std::size_t>(index));
  }
  return taken;
}

/// Whether any strides give these places. Only the distances to the first element's neighbours could.
bool has_strides(const Model& model) {
  const Shape shape{model.shape};
  const Strides neighbours = row_major_strides(shape);
  for (std::size_t position = 0; position < model.places.size(); ++position) {
    const std::vector<std::size_t> index = test::index_at(position, shape);
    std::size_t place = model.places[0];
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (index[axis] > 0)
        place += index[axis] * (model.places[static_cast<std::size_t>(neighbours[axis])] - model.places[0]);
    }
    if (place != model.places[position]) return false;
  }
  return true;
}

class Arrays : public test::DeviceTest {
 protected:
  std::ptrdiff_t between(std::ptrdiff_t low, std::ptrdiff_t high) {
    return low + static_cast<std::ptrdiff_t>(engine_() % static_cast<std::size_t>(high - low + 1));
  }
  std::size_t length_up_to(std::size_t most) { return 1 + engine_() % most; }

  void slice_or_index(Array& array, Model& model) {
    const auto rank = static_cast<int>(array.rank());
    const auto given_axis = static_cast<int>(between(-rank, rank - 1));
    const int from_front = (given_axis + rank) % rank;
    const auto axis = static_cast<std::size_t>(from_front);
    std::vector<std::size_t> shape = model.shape;
    const auto length = static_cast<std::ptrdiff_t>(shape[axis]);
    if (length > 0 && between(0, 3) == 0) {
      const std::ptrdiff_t chosen = between(-length, length - 1);
      array = array.at(given_axis, chosen);
      shape.erase(shape.begin() + from_front);
      model = model.remapped(shape, [&](auto& index) {
        index.insert(index.begin() + from_front, static_cast<std::size_t>((chosen + length) % length));
      });
      return;
    }
    Slice part{.step = between(1, 3) * (between(0, 1) ? 1 : -1)};
    if (between(0, 2) == 0) part.start = between(-length - 2, length + 2);
    if (between(0, 2) == 0) part.stop = between(-length - 2, length + 2);
    array = array.slice(given_axis, part);
    const std::vector<std::size_t> taken = taken_by(part, length);
    shape[axis] = taken.size();
    model = model.remapped(shape, [&](auto& index) { index[axis] = taken[index[axis]]; });
  }

  void transpose(Array& array, Model& model) {
    std::vector<std::size_t> order(array.rank()), shape;
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), engine_);
    for (const std::size_t axis : order) shape.push_back(model.shape[axis]);
    array = array.transposed(Axes{order});
    model = model.remapped(shape, [&](auto& index) {
      const auto given = index;
      for (std::size_t axis = 0; axis < order.size(); ++axis) index[order[axis]] = given[axis];
    });
  }

  void broadcast(Array& array, Model& model) {
    std::vector<std::size_t> shape = model.shape;
    for (std::size_t& length : shape) length = length == 1 ? length_up_to(2) : length;
    const bool grows = shape.size() < max_rank && between(0, 1);
    if (grows) shape.insert(shape.begin(), length_up_to(2));
    array = array.broadcast(Shape{shape});
    model = model.remapped(shape, [&](auto& index) {
      if (grows) index.erase(index.begin());
      for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] %= model.shape[axis];
    });
  }

  void reshape(Array& array, Model& model) {
    Model reshaped{{}, model.places};
    std::size_t rest = array.size();
    for (auto tries = between(0, 7); tries > 0; --tries) {
      const std::size_t length = length_up_to(4);
      if (rest % length != 0) continue;
      reshaped.shape.push_back(length);
      rest /= length;
    }
    if (rest != 1) reshaped.shape.push_back(rest);
    const Shape shape{reshaped.shape};
    ASSERT_EQ(array.can_reshape(shape), has_strides(reshaped)) << test::layout_text(array);
    if (!array.can_reshape(shape)) return;
    array = array.reshaped(shape);
    model = reshaped;
  }

  /// With any strides, so that its elements may repeat.
  Array irregular(const Buffer<std::uint8_t>& memory) {
    Shape shape;
    Strides strides;
    for (auto axes = between(0, 3); axes > 0; --axes) {
      shape.push_back(between(1, 4));
      strides.push_back(between(-9, 9));
    }
    const DType dtype = between(0, 1) ? DType::uint8 : DType::float32;
    return {memory.view(between(0, 9), 900), dtype, shape, strides, 400 / size_of(dtype)};
  }

  std::mt19937 engine_{1};
};
KERNWERK_ON_EVERY_DEVICE(Arrays);

TEST_P(Arrays, ChainsOfViewsPickTheModelsElements) {
  const Buffer<float> memory{context(), 144};
  for (int trial = 0; trial < 1500; ++trial) {
    Model model{{4, 6, 1, 6}, std::vector<std::size_t>(144)};
    std::iota(model.places.begin(), model.places.end(), 0);
    Array array = Array{memory}.reshaped({4, 6, 1, 6});
    for (int step = 0; step < 7; ++step) {
      const auto kind = between(array.rank() == 0 ? 2 : 0, 4);
      if (kind < 2) slice_or_index(array, model);
      if (kind == 2) transpose(array, model);
      if (kind == 3) broadcast(array, model);
      if (kind == 4) reshape(array, model);
      ASSERT_EQ(array.shape(), Shape{model.shape});
      ASSERT_EQ(places_of(array), model.places) << test::layout_text(array);
      const auto& places = model.places;
      const auto jumps = [](std::size_t a, std::size_t b) { return b != a + 1; };
      ASSERT_EQ(array.is_contiguous(), std::ranges::adjacent_find(places, jumps) == places.end());
      const std::size_t span = places.empty() ? 0 : std::ranges::max(places) - std::ranges::min(places) + 1;
      ASSERT_EQ(array.bytes().size(), 4 * span);
    }
  }
}

TEST_P(Arrays, OverlapIsExactForAnyStrides) {
  const Buffer<std::uint8_t> memory{context(), 910};
  const auto bytes_of = [](const Array& array) {
    const std::size_t size = size_of(array.dtype());
    std::set<std::size_t> bytes;
    for (const std::size_t place : places_of(array)) {
      for (std::size_t k = 0; k < size; ++k) bytes.insert(span_of(array).offset % size + place * size + k);
    }
    return bytes;
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const Array a = irregular(memory), b = irregular(memory);
    const std::set<std::size_t> in_a = bytes_of(a), in_b = bytes_of(b);
    ASSERT_EQ(share_elements(a, b), std::ranges::any_of(in_a, [&](auto byte) { return in_b.contains(byte); }))
        << test::layout_text(a) << " and " << test::layout_text(b);
    ASSERT_EQ(repeats_elements(a), in_a.size() < a.size() * size_of(a.dtype())) << test::layout_text(a);
  }
  const Array square = Array{memory.view(0, 900)}.reshaped({30, 30});
  EXPECT_TRUE(same_elements(square, square.transposed().transposed()));
  EXPECT_FALSE(same_elements(square, square.transposed()));
  EXPECT_FALSE(same_elements(square.at(0, 0), square.at(0, 1)));
}

TEST_P(Arrays, ComeFromTheHostOrAreZeros) {
  const Array a{context(), std::vector{1, 2, 3, 4, 5, 6}, {2, 3}};
  EXPECT_EQ(a.dtype(), DType::int32);
  EXPECT_THAT(a.strides(), ElementsAre(3, 1));
  EXPECT_THAT(queue().read(a.at(0, -1).buffer<int>()), ElementsAre(4, 5, 6));
  const Array scalar{context(), DType::int8, {}}, three{context(), DType::int8, {3}};
  EXPECT_EQ(scalar.rank(), 0);
  EXPECT_THAT(queue().read(scalar.buffer<std::int8_t>()), ElementsAre(0));
  EXPECT_THAT(three.shape(), ElementsAre(3));
  EXPECT_TRUE(Array(context(), DType::boolean, {0}).empty());
  EXPECT_TRUE(Array{}.slice(0, {.step = -1}).broadcast({3, 0}).empty());
}

TEST_P(Arrays, TakeExtremeSlices) {
  const Array a{Buffer<float>{context(), 5}};
  EXPECT_THAT(places_of(a.slice(0, {PTRDIFF_MIN, PTRDIFF_MAX, PTRDIFF_MAX})), ElementsAre(0));
  EXPECT_THAT(places_of(a.slice(0, {PTRDIFF_MAX, PTRDIFF_MIN, PTRDIFF_MIN})), ElementsAre(4));
}

TEST_P(Arrays, MistakesAreNamed) {
  const Buffer<float> six{context(), 6};
  const Array a = Array{six}.reshaped({2, 3});
  const auto refused = [](const std::string& why, const std::function<void()>& call) {
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {why}, call)) << why;
  };
  refused("needs 7 elements", [&] { Array(six, DType::float32, {2, 3}, {3, 1}, 1); });
  refused("needs 4 elements, but the buffer has 3", [&] { Array(six, DType::float64, {4}, {1}); });
  refused("3 elements back", [&] { Array(six, DType::float32, {2, 3}, {-3, 1}, 2); });
  refused("2^64", [&] { Array(six, DType::float32, {5}, {PTRDIFF_MIN}); });
  refused("2^64", [&] { Array(six, DType::float32, {}, {}, SIZE_MAX); });
  refused("needs 2 strides", [&] { Array(six, DType::float32, {2, 3}, {1}); });
  refused("2^63", [&] { a.broadcast({1L << 31, 1L << 31, 2, 3}); });
  refused("2^63", [&] { Array(context(), DType::int8, {0, 1L << 32, 1L << 32}); });
  refused("negative", [&] { a.reshaped({-1}); });
  refused("out of range", [&] { a.transposed(Axes{std::vector{1L, 1L << 32}}); });
  refused("8 axes", [&] { a.reshaped({1, 1, 1, 1, 1, 1, 1, 2, 3}); });
  refused("(2, 2) has 4", [&] { Array(context(), std::vector{1, 2, 3}, {2, 2}); });
  refused("no view", [&] { a.transposed().reshaped({6}); });
  refused("no axis -3", [&] { a.slice(-3, {}); });
  refused("cannot be 0", [&] { a.slice(0, {.step = 0}); });
  refused("index 3", [&] { a.at(1, 3); });
  refused("once", [&] { a.transposed({0, -2}); });
  refused("does not broadcast", [&] { a.broadcast({3}); });
  refused("another size", [&] { a.as(DType::int16); });
  refused("not int32", [&] { a.buffer<int>(); });
  refused("not contiguous", [&] { a.transposed().buffer<float>(); });

  refused("not float64", [&] { Matrix<double>{a}; });
  refused("neither 2 nor 3", [&] { Matrix<float>{a.at(0, 0)}; });
  refused("no contiguous rows", [&] { Matrix<float>{a.slice(1, {.step = 2})}; });
  refused("no contiguous rows", [&] { Matrix<float>{a.broadcast({2, 2, 3})}; });
  refused("adjoint",
          [&] { static_cast<void>(Array{matrix(six.as<std::complex<float>>(), 1, 3).adjoint()}); });
  refused("not int32", [&] { Pixels{a.as(DType::int32)}; });
  refused("no image", [&] { Pixels(a, ChannelAxis::last); });
  refused("no contiguous rows", [&] { Pixels{a.transposed()}; });
  refused("no contiguous rows", [&] { Pixels{a.slice(0, {.step = -1})}; });
}

TEST_P(Arrays, MatricesAndPixelsConvertBothWays) {
  const Buffer<float> memory{context(), 999};
  const Array block = matrix(memory, 3, 3, {Layout::column_major, 4}).batch(2, 20).block(1, 1, 2, 1);
  EXPECT_THAT(block.shape(), ElementsAre(2, 2, 1));
  EXPECT_THAT(places_of(block), ElementsAre(5, 6, 25, 26));
  EXPECT_EQ(Matrix<float>{block}.layout(), Layout::column_major);
  const Array cropped = Pixels{memory, {3, 3}, {.channels = 2, .pitch = 8}}.crop({1, 1}, {1, 2});
  EXPECT_THAT(cropped.shape(), ElementsAre(2, 1, 2));
  EXPECT_THAT(places_of(cropped), ElementsAre(10, 11, 18, 19));

  int matrices = 0, pictures = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const Array a = irregular(memory.as<std::uint8_t>());
    if (a.dtype() != DType::float32 || a.rank() < 2) continue;
    try {
      ASSERT_EQ(places_of(Matrix<float>{a}), places_of(a)) << test::layout_text(a);
      ++matrices;
      ASSERT_TRUE(
          same_elements(Pixels{a, a.rank() == 3 && trial % 2 ? ChannelAxis::last : ChannelAxis::none}, a));
      ++pictures;
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::invalid_argument);
    }
  }
  EXPECT_GT(matrices, 100);
  EXPECT_GT(pictures, 30);
}

}  // namespace
}  // namespace kernwerk
