#pragma once

/// @file
/// An array of up to 8 axes, whose element type is chosen at run time.

#include <cstddef>
#include <optional>
#include <ranges>

#include <kernwerk/buffer.hpp>
#include <kernwerk/dtype.hpp>
#include <kernwerk/shape.hpp>

namespace kernwerk {

/// A part of an axis, as `start:stop:step` in Python. A negative index counts from the end, an index past an
/// end stops there, and one that is left out means that end.
struct Slice {
  std::optional<std::ptrdiff_t> start{};
  std::optional<std::ptrdiff_t> stop{};  ///< The first index that is not taken.
  std::ptrdiff_t step = 1;               ///< Negative to go backwards. It cannot be 0.
};

/// Elements on a device, laid out by a shape and strides. Copies and views share the memory, which the last
/// of them frees. No member copies elements. A negative axis counts from the end.
class KERNWERK_API Array {
 public:
  /// An array of no floats.
  Array();
  /// Makes zeros, in row-major order.
  Array(const Context& context, DType dtype, const Shape& shape);
  /// Makes elements with unspecified values, in row-major order.
  Array(const Context& context, DType dtype, const Shape& shape, Uninitialized);

  /// Copies a contiguous range, such as a `std::vector`, which has the elements in row-major order.
  template <std::ranges::contiguous_range R>
  requires detail::HasDType<std::ranges::range_value_t<R>> Array(const Context& context, const R& host,
                                                                 const Shape& shape)
      : Array{Array{Buffer{context, host}}.reshaped(shape)} {}

  /// A buffer's elements, along one axis.
  template <detail::HasDType T>
  Array(const Buffer<T>& buffer) : Array{region_of(buffer)} {}

  /// Reads a buffer's bytes as elements of `dtype`. The element at index (0, 0, ...) is the buffer's `first`
  /// of that type. Throws if any element would lie outside the buffer.
  template <class T>
  Array(const Buffer<T>& buffer, DType dtype, const Shape& shape, const Strides& strides, Size first = 0)
      : Array{region_of(buffer), detail::element_of(dtype), shape, strides, first} {}

  explicit Array(const detail::Region& region);
  Array(const detail::Region& region, const detail::ElementType& element, const Shape& shape,
        const Strides& strides, std::size_t first);

  // Moving copies, so that a shape never outlives its memory.
  Array(const Array&) = default;
  Array& operator=(const Array&) = default;
  ~Array() = default;

  DType dtype() const;
  /// The number of axes.
  std::size_t rank() const { return shape_.size(); }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  /// The number of elements.
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// Whether the elements follow each other in memory, in row-major order.
  bool is_contiguous() const;

  /// A part of one axis.
  Array slice(int axis, const Slice& part) const;
  /// One index of an axis, and so an array with one axis less. A negative index counts from the end.
  Array at(int axis, std::ptrdiff_t index) const;
  /// The axes in reverse order.
  Array transposed() const;
  /// The axes in another order: axis `i` of the result is axis `order[i]` of this array.
  Array transposed(const Axes& order) const;
  /// Repeats the elements along new leading axes and along axes of length 1, by NumPy's rules.
  Array broadcast(const Shape& shape) const;
  /// The same elements, in row-major order, in another shape. Throws if no strides can express that.
  Array reshaped(const Shape& shape) const;
  /// Whether `reshaped` would succeed. If not, `assign` the array to a new one first.
  bool can_reshape(const Shape& shape) const;
  /// The same bytes as elements of another type of the same size. Any byte but 0 is a true bool.
  Array as(DType dtype) const;

  /// The elements of a contiguous array, for transfers and kernels. Throws unless `T` is their type.
  template <detail::HasDType T>
  Buffer<T> buffer() const {
    return Buffer<T>{contiguous_region(dtype_of<T>)};
  }
  /// The memory from the element with the lowest address to the end of that with the highest.
  Buffer<std::byte> bytes() const { return Buffer<std::byte>{region_.as(detail::element_type<std::byte>)}; }
  /// How many elements into `bytes()` the one at index (0, 0, ...) lies. It is 0 unless a stride is negative.
  std::size_t first() const { return first_; }

  /// The typed form of `bytes()`.
  friend const detail::Region& span_of(const Array& array) { return array.region_; }

 private:
  detail::Region contiguous_region(DType wanted) const;

  detail::Region region_;
  Shape shape_;
  Strides strides_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace kernwerk
