#pragma once

// Random views of random elements, and the same elements on the host.

#include <random>

#include "arrays.hpp"
#include "runtime/memory/shapes.hpp"

namespace kernwerk::arrays {

inline std::size_t count_in(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

/// Calls `visit` with every index of a shape, in row-major order.
template <class Visit>
void for_each_index(const Shape& shape, const Visit& visit) {
  std::array<std::size_t, max_rank> index{};
  for (std::size_t left = count_in(shape); left > 0; --left) {
    visit(index);
    for (std::size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
}

/// A buffer, its copy on the host, and a view of it.
template <class T>
struct View {
  std::vector<T> host;
  Buffer<T> buffer;
  Array array;

  /// Where the view's elements lie in the buffer, in row-major order, once it is broadcast to `shape`.
  std::vector<std::size_t> places(const Shape& shape) const {
    const Array whole = array.broadcast(shape);
    const std::size_t first = span_of(whole).offset / sizeof(T) + whole.first();
    std::vector<std::size_t> found;
    for_each_index(shape, [&](const auto& index) {
      std::size_t place = first;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        place += index[axis] * static_cast<std::size_t>(whole.strides()[axis]);
      found.push_back(place);
    });
    return found;
  }

  std::vector<T> elements(const Shape& shape) const {
    std::vector<T> found;
    for (const std::size_t place : places(shape)) found.push_back(host[place]);
    return found;
  }

  /// The buffer as it must be after `values` have been written to the view.
  std::vector<T> with(const std::vector<T>& values) const {
    std::vector<T> all = host;
    const std::vector<std::size_t> targets = places(array.shape());
    for (std::size_t i = 0; i < targets.size(); ++i) all[targets[i]] = values.at(i);
    return all;
  }

  std::string text() const { return tuple_text(array.shape()) + " by " + tuple_text(array.strides()); }
};

class ViewMaker {
 public:
  ViewMaker(Context context, std::uint64_t seed) : context_{std::move(context)}, random_{seed} {}

  std::size_t below(std::size_t end) { return random_() % end; }

  /// Of 1 to 8 axes, with lengths about the edges of runs and tiles. Half of them have 2 or 3 long axes.
  Shape shape(std::size_t most_elements) {
    constexpr std::array<std::size_t, 16> lengths{1,  2,  3,  4,  5,  7,   8,   16,
                                                  17, 20, 33, 64, 68, 131, 300, 1031};
    const bool is_long = below(2) == 0;
    std::vector<std::size_t> chosen(is_long ? 2 + below(2) : 1 + below(max_rank));
    for (std::size_t& length : chosen) {
      length = std::min(is_long ? lengths[7 + below(9)] : lengths[below(chosen.size() > 3 ? 6 : 16)],
                        most_elements);
      most_elements /= length;
    }
    std::shuffle(chosen.begin(), chosen.end(), random_);
    return Shape{chosen};
  }

  /// A shape that broadcasts to `whole`. Mostly it is `whole`.
  Shape part_of(const Shape& whole) {
    if (below(3) > 0) return whole;
    Shape part;
    for (std::size_t axis = below(2); axis < whole.size(); ++axis)
      part.push_back(below(2) == 0 ? 1 : whole[axis]);
    return part;
  }

  /// Contiguous, or else transposed, or also padded, stepped, reversed and shifted. `element` makes the
  /// values from random bits.
  template <class T, class Element>
  View<T> view(const Shape& shape, const Element& element) {
    const std::size_t oddness = below(4);
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (oddness % 2 == 1) std::shuffle(order.begin(), order.end(), random_);
    Strides strides{shape};
    std::size_t size = 1, first = oddness >= 2 ? below(2) * below(5) : 0;
    const std::size_t shift = first;
    for (const std::size_t axis : order) {
      const auto sometimes = [&] { return oddness >= 2 && below(shape.size() + 2) == 0; };
      if (sometimes()) size *= 2;
      const bool backwards = sometimes();
      strides[axis] = static_cast<std::ptrdiff_t>(size) * (backwards ? -1 : 1);
      if (backwards) first += size * (shape[axis] - 1);
      size *= shape[axis] + (sometimes() ? 1 + below(4) : 0);
    }
    std::vector<T> host(size + shift);
    for (T& value : host) value = element(random_());
    const Buffer<T> buffer{context_, host};
    return {std::move(host), buffer, Array{buffer, dtype_of<T>, shape, strides, first}};
  }
  template <class T>
  View<T> view(const Shape& shape) {
    return view<T>(shape, [](std::uint64_t bits) { return static_cast<T>(bits); });
  }

 private:
  Context context_;
  std::mt19937_64 random_;
};

}  // namespace kernwerk::arrays
