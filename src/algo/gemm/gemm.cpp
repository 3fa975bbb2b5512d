// The public calls: they check, and leave the work to multiply() and copy_matrix().

#include "algo/gemm/matrix.hpp"
#include "algo/gemm/problem.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {

Event gemm(const Queue& queue, const MatrixView& a, const MatrixView& b, const MatrixView& c,
           const GemmOptions<std::complex<double>>& options) {
  const auto serves = [&](const MatrixView& operand) {
    return operand.count == 1 || operand.count == c.count;
  };
  if (a.columns != b.rows || a.rows != c.rows || b.columns != c.columns || !serves(a) || !serves(b)) {
    fail(ErrorKind::invalid_argument, "gemm: the shapes do not match: A is {}, B is {}, and C is {}",
         shape_text(a), shape_text(b), shape_text(c));
  }
  require_usable(queue, a, "gemm: matrix A");
  require_usable(queue, b, "gemm: matrix B");
  require_usable(queue, c, "gemm: matrix C");
  require_writable(c, "gemm: matrix C");
  for (const MatrixView* operand : {&a, &b}) {
    if (share_elements(*operand, c)) {
      fail(ErrorKind::invalid_argument, "gemm: matrix C overlaps matrix {}", operand == &a ? "A" : "B");
    }
  }
  return as_one_command(queue, options.after, [&](const Queue& ordered) {
    multiply(ordered, a, b, c,
             {.alpha = options.alpha, .beta = options.beta, .arithmetic = options.arithmetic});
  });
}

Event transpose(const Queue& queue, const MatrixView& from, const MatrixView& to,
                const CommandOptions& options) {
  if (from.rows != to.columns || from.columns != to.rows || from.count != to.count) {
    fail(ErrorKind::invalid_argument,
         "transpose: the shapes do not match: the source is {}, and the target is {}", shape_text(from),
         shape_text(to));
  }
  require_usable(queue, from, "transpose: the source");
  require_usable(queue, to, "transpose: the target");
  require_writable(to, "transpose: the target");
  if (share_elements(from, to))
    fail(ErrorKind::invalid_argument, "transpose: the target overlaps the source");
  return as_one_command(queue, options.after,
                        [&](const Queue& ordered) { copy_matrix(ordered, from.transposed(), to); });
}

}  // namespace kernwerk::detail
