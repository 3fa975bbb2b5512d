#include "runtime/memory/shapes.hpp"

#include <cstdint>

#include "support/fail.hpp"

namespace kernwerk {

std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  bool is_empty = false;
  for (const std::size_t length : shape) {
    is_empty |= length == 0;
    if (length != 0 && (__builtin_mul_overflow(count, length, &count) || count > PTRDIFF_MAX)) {
      fail(ErrorKind::invalid_argument, "the shape {} has 2^63 elements or more", tuple_text(shape));
    }
  }
  return is_empty ? 0 : count;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides;
  while (strides.size() < shape.size()) strides.push_back(0);
  std::size_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::ptrdiff_t>(step);
    step *= std::max<std::size_t>(shape[axis], 1);
  }
  return strides;
}

std::size_t axis_index(int axis, std::size_t rank) {
  const int axes = static_cast<int>(rank);
  if (axis < -axes || axis >= axes) {
    fail(ErrorKind::invalid_argument, "there is no axis {} in an array of {} axes", axis, rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + axes : axis);
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.begin(), from.end(), to.end() - from.size(),
                    [](std::size_t a, std::size_t b) { return a == b || a == 1; });
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::size_t& length = result[result.size() - shorter.size() + axis];
    if (length == 1) length = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != length) {
      fail(ErrorKind::invalid_argument, "the shapes {} and {} do not broadcast to one", tuple_text(a),
           tuple_text(b));
    }
  }
  return result;
}

}  // namespace kernwerk
