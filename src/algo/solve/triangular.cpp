#include "algo/solve/parts.hpp"

namespace kernwerk::solve_parts {
namespace {

void substitute_at_once(const Plan& plan, const MatrixView& t, Triangle triangle, Diagonal diagonal,
                        const MatrixView& x) {
  const Kernel kernel =
      plan.kernel("triangle.cl", "substitute",
                  {{"ORDER", plan.triangle_order}, {"ACROSS", plan.across}, {"DOWN", plan.down}});
  // An upper triangle is a lower one that is read from its end.
  const long sign = triangle == Triangle::upper ? -1 : 1;
  const std::size_t start = triangle == Triangle::upper ? t.rows - 1 : 0;
  const auto step = [&](std::size_t elements) { return sign * static_cast<long>(elements); };
  const auto launch = [&](const Range& range, const auto&... more) {
    plan.queue.launch(kernel, range, t.region, start * (t.stride + 1), step(t.row_step()),
                      step(t.column_step()), t.rows, diagonal == Diagonal::unit ? 1 : 0, x.region,
                      start * x.stride, step(x.stride), more...);
  };
  if (plan.serial()) return launch(Range{steps_over(x.columns, plan.lanes)}.group(1));
  const std::size_t bytes = plan.triangle_order * (plan.triangle_order + 4) * plan.element.size;
  launch(Range{x.columns, plan.down}.group(plan.across, plan.down).round_up(), x.columns,
         Local<std::array<std::uint32_t, 4>>{bytes / 16});
}

}  // namespace

void substitute(const Plan& plan, const MatrixView& t, Triangle triangle, Diagonal diagonal,
                const MatrixView& x) {
  if (t.rows <= plan.triangle_order) return substitute_at_once(plan, t, triangle, diagonal, x);
  const std::size_t head = plan.first_part(t.rows, plan.triangle_order), tail = t.rows - head;
  const MatrixView x_head = x.block(0, 0, head, x.columns), x_tail = x.block(head, 0, tail, x.columns);
  if (triangle == Triangle::lower) {
    substitute(plan, t.block(0, 0, head, head), triangle, diagonal, x_head);
    subtract_product(plan, t.block(head, 0, tail, head), x_head, x_tail);
  }
  substitute(plan, t.block(head, head, tail, tail), triangle, diagonal, x_tail);
  if (triangle == Triangle::upper) {
    subtract_product(plan, t.block(0, head, head, tail), x_tail, x_head);
    substitute(plan, t.block(0, 0, head, head), triangle, diagonal, x_head);
  }
}

MatrixView gather_rows(const Plan& plan, const MatrixView& b, const detail::Region& rows) {
  std::size_t stride = plan.serial() || b.columns > 1 ? round_up(b.columns, plan.lanes) : 1;
  // Rows that are a power of two apart would compete for the same places in a cache.
  if (stride % 256 == 0) stride += panel_width;
  MatrixView x = MatrixView::of(plan.temporary(b.rows * stride), b.rows, b.columns, {.stride = stride});
  const auto launch = [&](const auto& order) {
    plan.queue.launch(plan.row_kernel("gather_rows"),
                      Range{steps_over(stride, gathered_columns) * plan.across, b.rows}.group(plan.across),
                      b.region, b.row_step(), b.column_step(), b.columns, order, x.region, stride);
  };
  rows.bytes == 0 ? launch(nullptr) : launch(rows);
  return x;
}

void solve_with(const Plan& plan, const detail::Factors& factors, const MatrixView& b) {
  const bool is_lu = factors.rows.bytes != 0;
  const MatrixView x = gather_rows(plan, b, factors.rows);
  substitute(plan, factors.matrix, Triangle::lower, is_lu ? Diagonal::unit : Diagonal::stored, x);
  substitute(plan, is_lu ? factors.matrix : factors.matrix.transposed(), Triangle::upper, Diagonal::stored,
             x);
  copy_matrix(plan.queue, x, b);
}

}  // namespace kernwerk::solve_parts
