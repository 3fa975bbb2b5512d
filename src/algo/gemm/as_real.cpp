// A complex product as a real one of twice the width and depth, which tensor cores can take.

#include "algo/gemm/launch.hpp"

namespace kernwerk::gemm_parts {
namespace {

/// Of a row-major matrix, without touching its elements.
MatrixView parts_of(MatrixView matrix) {
  const detail::ElementType& element = matrix.region.element;
  matrix.region.element = {element.scalar, 1, element.size / 2};
  matrix.layout = Layout::row_major;
  matrix.conjugated = false;
  matrix.columns *= 2;
  matrix.stride *= 2;
  matrix.batch_stride *= 2;
  return matrix;
}

bool needs_copy(const MatrixView& a) { return a.layout != Layout::row_major || a.conjugated; }

}  // namespace

Problem real_shape_of(const Problem& problem) {
  MatrixView b = parts_of(problem.b);
  b.rows *= 2;
  return Problem::of(parts_of(problem.a), b.transposed(), parts_of(problem.c), {});
}

std::size_t as_real_workspace(const Problem& problem) {
  const std::size_t lines =
      2 * problem.b.count * problem.n() + (needs_copy(problem.a) ? problem.a.count * problem.m() : 0);
  // Half of the workspace is left to the real product.
  return 2 * lines * round_up(problem.k(), 2) * problem.c.region.element.size;
}

void run_as_real(const Queue& queue, const Problem& problem, const Plan& plan, std::size_t workspace_bytes) {
  const detail::ElementType& element = problem.c.region.element;
  const MatrixView a =
      needs_copy(problem.a) ? aligned_copy(queue, problem.a, Layout::row_major, element) : problem.a;
  const detail::Region memory =
      detail::temporary(queue, element, 2 * problem.b.count * problem.k() * problem.n());
  Launch{problem, 1}(queue,
                     product_kernel(queue.context(), "expand.cl", "expand", problem.type(), *plan.parameters),
                     Range{problem.n(), problem.k(), problem.b.count}, {}, problem.b.region, memory);
  const MatrixView b = MatrixView::of(memory, 2 * problem.k(), problem.n()).batch(problem.b.count, 0);

  const bool real_beta = problem.beta.imag() == 0;
  if (!real_beta) scale(queue, problem);
  multiply(queue,
           Problem::of(parts_of(a), parts_of(b), parts_of(problem.c), {.beta = real_beta ? problem.beta : 1}),
           {.workspace_bytes = workspace_bytes / 2});
}

}  // namespace kernwerk::gemm_parts
