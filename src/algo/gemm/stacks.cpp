// Turns stacks of matrices with any strides into a few batches that multiply() can take.

#include "algo/gemm/stacks.hpp"

#include "algo/arrays/packing.hpp"
#include "algo/common/forced.hpp"

namespace kernwerk {
namespace {

/// Up to this many batches, launching each costs less than copying them into one.
constexpr std::size_t most_batches = 8;

int stack_axes(const Stacks& stacks) { return static_cast<int>(stacks.c.rank()) - 2; }

template <class View>
Stacks viewed(const Stacks& stacks, const View& view) {
  return {view(stacks.a), view(stacks.b), view(stacks.c), stacks.conjugate_a, stacks.conjugate_b};
}

/// The array's shape with the axes from `first` to `last` made one.
Shape joined(const Array& array, int first, int last) {
  Shape shape;
  for (int axis = 0; axis < static_cast<int>(array.rank()); ++axis) {
    if (axis <= first || axis > last) shape.push_back(1);
    shape[shape.size() - 1] *= array.shape()[static_cast<std::size_t>(axis)];
  }
  return shape;
}

bool can_join(const Array& array, int first, int last) {
  return array.can_reshape(joined(array, first, last));
}
Array join(const Array& array, int first, int last) { return array.reshaped(joined(array, first, last)); }

/// The product of the transposes, in the other order.
Stacks transposed_product(const Stacks& stacks) {
  Axes order;
  for (int axis = 0; axis < stack_axes(stacks); ++axis) order.push_back(axis);
  order.push_back(-1);
  order.push_back(-2);
  return {stacks.b.transposed(order), stacks.a.transposed(order), stacks.c.transposed(order),
          stacks.conjugate_b, stacks.conjugate_a};
}

/// Matrices that lie one below the other, and meet the same b, are one tall matrix.
bool make_taller(Stacks& stacks) {
  const int last = stack_axes(stacks) - 1;
  if (stacks.b.strides()[stacks.b.rank() - 3] != 0 || !can_join(stacks.a, last, last + 1) ||
      !can_join(stacks.c, last, last + 1)) {
    return false;
  }
  stacks.a = join(stacks.a, last, last + 1);
  stacks.b = stacks.b.at(last, 0);
  stacks.c = join(stacks.c, last, last + 1);
  return true;
}

/// Leaves as few of the stack's axes as views allow.
void collapse_stack(Stacks& stacks) {
  for (int axis = stack_axes(stacks); axis-- > 0;) {
    if (stacks.c.shape()[static_cast<std::size_t>(axis)] == 1)
      stacks = viewed(stacks, [&](const Array& x) { return x.at(axis, 0); });
  }
  if (stack_axes(stacks) > 1) {
    Axes order = arrays::memory_order(stacks.c.at(-1, 0).at(-1, 0));
    order.push_back(-2);
    order.push_back(-1);
    stacks = viewed(stacks, [&](const Array& x) { return x.transposed(order); });
  }
  for (int axis = stack_axes(stacks) - 2; axis >= 0; --axis) {
    const auto joins = [&](const Array& x) { return can_join(x, axis, axis + 1); };
    if (joins(stacks.a) && joins(stacks.b) && joins(stacks.c))
      stacks = viewed(stacks, [&](const Array& x) { return join(x, axis, axis + 1); });
  }
  while (stack_axes(stacks) > 0) {
    if (make_taller(stacks)) continue;
    if (stacks.a.strides()[stacks.a.rank() - 3] != 0) return;
    Stacks transposes = transposed_product(stacks);
    if (!make_taller(transposes)) return;
    stacks = transposed_product(transposes);
  }
}

MatrixView operand_view(const Queue& queue, const Array& operand, bool conjugate) {
  const Array distinct = operand.rank() == 3 && operand.strides()[0] == 0 ? operand.at(0, 0) : operand;
  std::optional<MatrixView> view = MatrixView::of(distinct);
  if (!view) view = MatrixView::of(arrays::packed(queue, distinct));
  view->conjugated = conjugate && is_complex(operand.dtype());
  return *view;
}

/// Copies each array whose stack is not one batch, or whose matrices the kernels cannot read.
void multiply_batch(const Queue& queue, const Stacks& stacks, const Multiply& options) {
  const int last = stack_axes(stacks) - 1;
  const auto is_batch = [&](const Array& x) { return last <= 0 || can_join(x, 0, last); };
  const auto as_batch = [&](const Array& x) {
    return last <= 0 ? x : join(is_batch(x) ? x : arrays::packed(queue, x), 0, last);
  };
  const MatrixView a = operand_view(queue, as_batch(stacks.a), stacks.conjugate_a);
  const MatrixView b = operand_view(queue, as_batch(stacks.b), stacks.conjugate_b);
  if (const auto c = is_batch(stacks.c) ? MatrixView::of(as_batch(stacks.c)) : std::nullopt)
    return multiply(queue, a, b, *c, options);

  const Array copy = options.beta == 0.0 ? temporary_array(queue, element_of(stacks.c), stacks.c.shape())
                                         : arrays::packed(queue, stacks.c);
  multiply(queue, a, b, *MatrixView::of(as_batch(copy)), options);
  arrays::copy_elements(queue, copy, stacks.c);
}

}  // namespace

void multiply_stacks(const Queue& queue, Stacks stacks, const Multiply& options) {
  collapse_stack(stacks);
  const int axes = stack_axes(stacks);
  if (axes <= 1) return multiply_batch(queue, stacks, options);

  const Shape& shape = stacks.c.shape();
  const auto [shortest, longest] = std::minmax_element(shape.begin(), shape.begin() + axes);
  const std::size_t batches = joined(stacks.c, 0, axes - 1)[0] / *longest;
  std::size_t copied_bytes = 0;
  for (const Array* array : {&stacks.a, &stacks.b, &stacks.c}) {
    if (!can_join(*array, 0, axes - 1)) copied_bytes += array->size() * element_of(*array).size;
  }
  const std::size_t workspace_bytes = forced_or("gemm.stacks", "workspace", std::size_t{256} << 20);
  if (batches > most_batches && copied_bytes <= workspace_bytes)
    return multiply_batch(queue, stacks, options);

  // Halving the shortest axis ends in whole batches along the longest, or in copies that fit.
  const auto axis = static_cast<int>(shortest - shape.begin());
  const auto half = static_cast<std::ptrdiff_t>(*shortest / 2);
  for (const Slice& part : {Slice{0, half}, Slice{half}}) {
    multiply_stacks(queue, viewed(stacks, [&](const Array& x) { return x.slice(axis, part); }), options);
  }
}

}  // namespace kernwerk
