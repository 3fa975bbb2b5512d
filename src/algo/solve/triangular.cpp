#include "algo/solve/parts.hpp"

namespace kernwerk::solve_parts {
namespace {

/// Launches one of the kernels that substitute, which all begin with the same parameters.
template <class... More>
void launch(const Plan& plan, const Kernel& kernel, const Range& range, const LaunchOptions& options,
            const MatrixView& t, Triangle triangle, Diagonal diagonal, const MatrixView& x,
            const More&... more) {
  // An upper triangle is a lower one that is read from its end.
  const long sign = triangle == Triangle::upper ? -1 : 1;
  const std::size_t start = triangle == Triangle::upper ? t.rows - 1 : 0;
  const auto step = [&](std::size_t elements) { return sign * static_cast<long>(elements); };
  plan.queue.launch(kernel, range, options, t.region, start * (t.stride + 1), step(t.row_step()),
                    step(t.column_step()), t.rows, diagonal == Diagonal::unit ? 1 : 0, x.region,
                    start * x.stride, step(x.stride), more...);
}

void substitute_at_once(const Plan& plan, const MatrixView& t, Triangle triangle, Diagonal diagonal,
                        const MatrixView& x) {
  const Kernel kernel =
      plan.kernel("triangle.cl", "substitute",
                  {{"ORDER", plan.triangle_order}, {"ACROSS", plan.across}, {"DOWN", plan.down}});
  if (plan.serial()) {
    return launch(plan, kernel, Range{steps_over(x.columns, plan.lanes)}.group(1), {}, t, triangle, diagonal,
                  x);
  }
  const std::size_t bytes = plan.triangle_order * (plan.triangle_order + 4) * plan.element.size;
  launch(plan, kernel, Range{x.columns, plan.down}.group(plan.across, plan.down).round_up(), {}, t, triangle,
         diagonal, x, x.columns, Local<std::array<std::uint32_t, 4>>{bytes / 16});
}

template <class Bits>
void substitute_in_relay(const Plan& plan, const MatrixView& t, Triangle triangle, Diagonal diagonal,
                         const MatrixView& x) {
  constexpr std::size_t edge = 128, threads = 256;
  const std::size_t blocks = steps_over(t.rows, edge) * x.columns;
  const auto post = plan.queue.temporary<Bits>(1 + blocks * edge);
  plan.queue.fill(post, ~Bits{0});
  launch(plan, plan.kernel("relay.cu", "substitute", {{"BY_ROWS", t.layout == Layout::row_major}}),
         Range{blocks * threads}.group(threads), {.shared_bytes = edge * (edge + 1) * sizeof(Bits)}, t,
         triangle, diagonal, x, x.columns, post);
}

}  // namespace

void substitute(const Plan& plan, const MatrixView& t, Triangle triangle, Diagonal diagonal,
                const MatrixView& x) {
  if (t.rows <= plan.triangle_order) return substitute_at_once(plan, t, triangle, diagonal, x);
  if (plan.variant == Variant::hopper && x.columns <= 4) {
    const auto relay =
        plan.element.size == 4 ? substitute_in_relay<std::uint32_t> : substitute_in_relay<std::uint64_t>;
    return relay(plan, t, triangle, diagonal, x);
  }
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
