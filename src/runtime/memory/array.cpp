#include <kernwerk/array.hpp>

#include <bitset>

#include "backend/element_types.hpp"
#include "runtime/memory/arrays.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

Array allocate_array(const Context& context, DType dtype, const Shape& shape, bool zeroed) {
  const detail::ElementType& element = detail::element_of(dtype);
  return {detail::allocate(context, detail::MemoryKind::device, element, element_count(shape), zeroed),
          element, shape, row_major_strides(shape), 0};
}

std::ptrdiff_t signed_length(const Array& array, std::size_t axis) {
  return static_cast<std::ptrdiff_t>(array.shape()[axis]);
}

/// `moved` is the distance from the array's element (0, 0, ...) to the view's.
Array strided_view(const Array& array, const Shape& shape, const Strides& strides, std::ptrdiff_t moved = 0) {
  return {span_of(array), span_of(array).element, shape, strides,
          array.first() + static_cast<std::size_t>(moved)};
}

/// Works from the last axis. Each new axis takes a factor of a run: a stretch of old axes that have one
/// stride.
std::optional<Strides> strides_for_shape(const Array& array, const Shape& shape) {
  if (element_count(shape) != array.size()) return std::nullopt;
  Strides strides = row_major_strides(shape);
  if (array.empty()) return strides;

  std::size_t old_axis = array.rank();
  std::ptrdiff_t run_length = 1;
  std::ptrdiff_t run_stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto length = static_cast<std::ptrdiff_t>(shape[axis]);
    while (run_length % length != 0) {
      if (array.shape()[--old_axis] == 1) continue;
      if (run_length == 1) run_stride = array.strides()[old_axis];
      if (array.strides()[old_axis] != run_stride * run_length) return std::nullopt;
      run_length *= signed_length(array, old_axis);
    }
    strides[axis] = run_stride;
    run_stride *= length;
    run_length /= length;
  }
  return strides;
}

}  // namespace

Array::Array() : Array{Buffer<float>{}} {}

Array::Array(const Context& context, DType dtype, const Shape& shape)
    : Array{allocate_array(context, dtype, shape, true)} {}

Array::Array(const Context& context, DType dtype, const Shape& shape, Uninitialized)
    : Array{allocate_array(context, dtype, shape, false)} {}

Array::Array(const detail::Region& region)
    : region_{region}, shape_{region.bytes / region.element.size}, strides_{1}, size_{shape_[0]} {}

Array::Array(const detail::Region& region, const detail::ElementType& element, const Shape& shape,
             const Strides& strides, std::size_t first)
    : region_{region}, shape_{shape}, strides_{strides}, size_{element_count(shape)} {
  if (strides.size() != shape.size()) {
    fail(ErrorKind::invalid_argument, "the shape {} needs {} strides, not {}", tuple_text(shape),
         shape.size(), strides.size());
  }
  region_.bytes -= region.bytes % element.size;
  region_ = region_.as(element);
  if (empty()) {
    region_.bytes = 0;
    strides_ = row_major_strides(shape);
    return;
  }

  // How far the elements reach to either side of the first.
  std::size_t before = 0;
  std::size_t after = 0;
  bool overflows = false;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    const auto stride = static_cast<std::size_t>(strides[axis]);
    std::size_t& side = strides[axis] < 0 ? before : after;
    std::size_t reach = 0;
    overflows |= __builtin_mul_overflow(shape[axis] - 1, strides[axis] < 0 ? 0 - stride : stride, &reach);
    overflows |= __builtin_add_overflow(side, reach, &side);
  }
  const std::size_t available = region_.bytes / element.size;
  std::size_t needed = 0;
  overflows |= __builtin_add_overflow(first, after, &needed) || __builtin_add_overflow(needed, 1, &needed);
  if (overflows || needed > available) {
    fail(ErrorKind::invalid_argument, "the shape {} with strides {} needs {} elements, but the buffer has {}",
         tuple_text(shape), tuple_text(strides), overflows ? "2^64 or more" : std::to_string(needed),
         available);
  }
  if (before > first) {
    fail(ErrorKind::invalid_argument,
         "the shape {} with strides {} reaches {} elements back, but starts at element {} of the buffer",
         tuple_text(shape), tuple_text(strides), before, first);
  }
  region_ = region_.view(first - before, before + after + 1);
  first_ = before;
}

DType detail::dtype_for(const ElementType& type) {
  const std::size_t row = dtype_row_of(type);
  if (row == dtype_rows.size())
    fail(ErrorKind::invalid_argument, "{} is not a number", backend::name_of(type));
  return static_cast<DType>(row);
}

DType Array::dtype() const { return detail::dtype_for(region_.element); }

bool Array::is_contiguous() const {
  if (empty()) return true;
  std::ptrdiff_t step = 1;
  for (std::size_t axis = rank(); axis-- > 0;) {
    if (shape_[axis] != 1 && strides_[axis] != step) return false;
    step *= signed_length(*this, axis);
  }
  return true;
}

Array Array::slice(int axis, const Slice& part) const {
  const std::size_t sliced = axis_index(axis, rank());
  if (part.step == 0) fail(ErrorKind::invalid_argument, "the step of a slice cannot be 0");
  const std::ptrdiff_t length = signed_length(*this, sliced);
  const bool backwards = part.step < 0;
  const std::ptrdiff_t lowest = backwards ? -1 : 0;
  const std::ptrdiff_t highest = backwards ? length - 1 : length;
  const auto bound = [&](std::optional<std::ptrdiff_t> index, std::ptrdiff_t end) {
    return index ? std::clamp(*index < 0 ? *index + length : *index, lowest, highest) : end;
  };
  const std::ptrdiff_t start = bound(part.start, backwards ? highest : lowest);
  const std::ptrdiff_t distance = bound(part.stop, backwards ? lowest : highest) - start;
  const bool takes_any = backwards ? distance < 0 : distance > 0;
  const std::ptrdiff_t count = takes_any ? (distance + (backwards ? 1 : -1)) / part.step + 1 : 0;

  Shape shape = shape_;
  Strides strides = strides_;
  shape[sliced] = static_cast<std::size_t>(count);
  // A step past the end could overflow.
  if (count > 1) strides[sliced] *= part.step;
  return strided_view(*this, shape, strides, takes_any ? start * strides_[sliced] : 0);
}

Array Array::at(int axis, std::ptrdiff_t index) const {
  const std::size_t dropped = axis_index(axis, rank());
  const std::ptrdiff_t length = signed_length(*this, dropped);
  if (index < -length || index >= length) {
    fail(ErrorKind::invalid_argument, "index {} is outside axis {} of the shape {}", index, dropped,
         tuple_text(shape_));
  }
  Shape shape;
  Strides strides;
  for (std::size_t kept = 0; kept < rank(); ++kept) {
    if (kept == dropped) continue;
    shape.push_back(shape_[kept]);
    strides.push_back(strides_[kept]);
  }
  return strided_view(*this, shape, strides, (index < 0 ? index + length : index) * strides_[dropped]);
}

Array Array::transposed() const {
  Axes order;
  for (int axis = static_cast<int>(rank()); axis-- > 0;) order.push_back(axis);
  return transposed(order);
}

Array Array::transposed(const Axes& order) const {
  Shape shape;
  Strides strides;
  std::bitset<max_rank> named;
  for (const int axis : order) {
    const std::size_t source = axis_index(axis, rank());
    named.set(source);
    shape.push_back(shape_[source]);
    strides.push_back(strides_[source]);
  }
  if (order.size() != rank() || named.count() != rank()) {
    fail(ErrorKind::invalid_argument, "the order {} must name each of {} axes once", tuple_text(order),
         rank());
  }
  return strided_view(*this, shape, strides);
}

Array Array::broadcast(const Shape& shape) const {
  if (shape == shape_) return *this;
  if (!broadcasts_to(shape_, shape)) {
    fail(ErrorKind::invalid_argument, "the shape {} does not broadcast to {}", tuple_text(shape_),
         tuple_text(shape));
  }
  Strides strides;
  while (strides.size() + rank() < shape.size()) strides.push_back(0);
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    const bool repeats = shape_[axis] != shape[strides.size()];
    strides.push_back(repeats ? 0 : strides_[axis]);
  }
  return strided_view(*this, shape, strides);
}

Array Array::reshaped(const Shape& shape) const {
  if (const auto strides = strides_for_shape(*this, shape)) return strided_view(*this, shape, *strides);
  if (element_count(shape) != size_) {
    fail(ErrorKind::invalid_argument, "the shape {} has {} elements, but {} has {}", tuple_text(shape_),
         size_, tuple_text(shape), element_count(shape));
  }
  fail(ErrorKind::invalid_argument,
       "the shape {} with strides {} has no view of the shape {}: assign it to a new array first",
       tuple_text(shape_), tuple_text(strides_), tuple_text(shape));
}

bool Array::can_reshape(const Shape& shape) const { return strides_for_shape(*this, shape).has_value(); }

Array Array::as(DType dtype) const {
  if (size_of(dtype) != region_.element.size) {
    fail(ErrorKind::invalid_argument, "{} cannot be read as {}, which has another size: use kw::cast",
         name_of(this->dtype()), name_of(dtype));
  }
  return {region_, detail::element_of(dtype), shape_, strides_, first_};
}

detail::Region Array::contiguous_region(DType wanted) const {
  if (dtype() != wanted) {
    fail(ErrorKind::invalid_argument, "the array holds {}, not {}", name_of(dtype()), name_of(wanted));
  }
  if (!is_contiguous()) {
    fail(ErrorKind::invalid_argument,
         "the shape {} with strides {} is not contiguous: assign it to a new array first", tuple_text(shape_),
         tuple_text(strides_));
  }
  return region_;
}

}  // namespace kernwerk
