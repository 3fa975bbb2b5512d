// The public calls: they check, and leave the work to multiply_stacks() and copy_matrix().

#include "algo/gemm/matrix.hpp"
#include "algo/gemm/stacks.hpp"
#include "runtime/library.hpp"
#include "runtime/memory/arrays.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

/// The axes before the last two.
Shape stack_of(const Shape& shape) {
  return Shape{std::span{shape.begin(), shape.size() - std::min<std::size_t>(shape.size(), 2)}};
}

Shape stack_with(Shape stack, std::size_t rows, std::size_t columns) {
  stack.push_back(rows);
  stack.push_back(columns);
  return stack;
}

/// Gives each vector a second axis, and each array the stack of `c`.
Stacks stacks_of(const Array& a, const Array& b, const Array& c) {
  const Shape product = product_shape(a.shape(), b.shape());
  const bool has_rows = a.rank() > 1, has_columns = b.rank() > 1;
  const std::size_t matrix_axes = (has_rows ? 1 : 0) + (has_columns ? 1 : 0);
  // Only along the stack may the product repeat.
  bool fits = c.rank() >= product.size();
  for (std::size_t back = 1; fits && back <= product.size(); ++back) {
    const std::size_t length = product[product.size() - back];
    fits = length == c.shape()[c.rank() - back] || (length == 1 && back > matrix_axes);
  }
  if (!fits) {
    fail(ErrorKind::invalid_argument,
         "gemm: the shapes do not match: A is {} and B is {}, so C must be {}, not {}", tuple_text(a.shape()),
         tuple_text(b.shape()), tuple_text(product), tuple_text(c.shape()));
  }

  const std::size_t k = a.shape()[a.rank() - 1];
  const std::size_t m = has_rows ? a.shape()[a.rank() - 2] : 1, n = has_columns ? b.shape()[b.rank() - 1] : 1;
  const Shape stack{std::span{c.shape().begin(), c.rank() - matrix_axes}};
  return {a.broadcast(stack_with(stack, m, k)),
          (has_columns ? b : b.reshaped({k, 1})).broadcast(stack_with(stack, k, n)),
          matrix_axes == 2 ? c : c.reshaped(stack_with(stack, m, n))};
}

void require_gemm_types(DType a, DType b, DType c, const ArrayGemmOptions& options) {
  if (!detail::multiplies(a, b, c)) {
    fail(
        ErrorKind::invalid_argument,
        "gemm: {} times {} into {} is not offered: all are float32, float64, complex64 or complex128, or one "
        "16-bit float type goes into float32",
        name_of(a), name_of(b), name_of(c));
  }
  if (!is_complex(c) && (options.alpha.imag() != 0 || options.beta.imag() != 0)) {
    fail(ErrorKind::invalid_argument, "gemm: alpha or beta is complex, but C holds {}", name_of(c));
  }
}

}  // namespace

Shape product_shape(const Shape& a, const Shape& b) {
  if (a.empty() || b.empty() || a[a.size() - 1] != b[b.size() - std::min<std::size_t>(b.size(), 2)]) {
    fail(ErrorKind::invalid_argument, "gemm: the shapes do not match: A is {} and B is {}", tuple_text(a),
         tuple_text(b));
  }
  Shape shape = broadcast_shape(stack_of(a), stack_of(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b[b.size() - 1]);
  return shape;
}

Event gemm(const Queue& queue, const Array& a, const Array& b, const Array& c,
           const ArrayGemmOptions& options) {
  require_gemm_types(a.dtype(), b.dtype(), c.dtype(), options);
  Stacks stacks = stacks_of(a, b, c);
  stacks.conjugate_a = options.conjugate_a;
  stacks.conjugate_b = options.conjugate_b;
  require_usable(queue, a, "gemm: matrix A");
  require_usable(queue, b, "gemm: matrix B");
  require_usable(queue, c, "gemm: matrix C");
  require_writable(queue, c, "gemm: matrix C");
  for (const Array* operand : {&a, &b}) {
    if (share_elements(*operand, c)) {
      fail(ErrorKind::invalid_argument, "gemm: matrix C overlaps matrix {}", operand == &a ? "A" : "B");
    }
  }
  if (c.empty()) return queue.marker({options.after});
  return as_one_command(queue, options.after, [&](const Queue& ordered) {
    multiply_stacks(ordered, stacks,
                    {.alpha = options.alpha, .beta = options.beta, .arithmetic = options.arithmetic});
  });
}

Event detail::transpose(const Queue& queue, const MatrixView& from, const MatrixView& to,
                        const CommandOptions& options) {
  if (from.rows != to.columns || from.columns != to.rows || from.count != to.count) {
    fail(ErrorKind::invalid_argument,
         "transpose: the shapes do not match: the source is {}, and the target is {}", shape_text(from),
         shape_text(to));
  }
  const Array source = from.stored(), target = to.array();
  require_usable(queue, source, "transpose: the source");
  require_usable(queue, target, "transpose: the target");
  require_writable(queue, target, "transpose: the target");
  if (share_elements(source, target))
    fail(ErrorKind::invalid_argument, "transpose: the target overlaps the source");
  return as_one_command(queue, options.after,
                        [&](const Queue& ordered) { copy_matrix(ordered, from.transposed(), to); });
}

}  // namespace kernwerk
