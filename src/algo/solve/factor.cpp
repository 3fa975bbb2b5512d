// LU and Cholesky, by recursions that leave nearly all arithmetic to matrix products. They work on a
// row-major copy that is padded with the identity, and do not stop at a bad pivot: it is still on the
// diagonal afterwards.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "algo/solve/parts.hpp"

namespace kernwerk::solve_parts {
namespace {

/// The rows' original numbers follow the last column, and so move with them.
class LuElimination {
 public:
  LuElimination(const Plan& plan, const MatrixView& a)
      : plan_{plan}, a_{a}, moves_{plan.queue.temporary<int>(2 * panel_width)} {}

  /// Factors these columns, which have had all updates from those to their left.
  void eliminate(std::size_t first, std::size_t width) const {
    const std::size_t rows = a_.rows - first, leaf = in_cluster(rows) ? cluster_width(rows) : panel_width;
    if (width <= leaf) return factor_panel(first, width);
    const std::size_t left = plan_.first_part(width, leaf), right = width - left, middle = first + left;
    const MatrixView u = a_.block(first, middle, left, right);
    eliminate(first, left);
    substitute(plan_, a_.block(first, first, left, left), Triangle::lower, Diagonal::unit, u);
    subtract_product(plan_, a_.block(middle, first, rows - left, left), u,
                     a_.block(middle, middle, rows - left, right));
    eliminate(middle, right);
  }

 private:
  static constexpr std::size_t block_threads = 256, cluster_threads = 8 * block_threads, least_width = 8;

  /// The widest panel that a cluster's registers hold.
  std::size_t cluster_width(std::size_t rows) const {
    return std::min(panel_width,
                    std::bit_floor(cluster_threads * plan_.register_bytes / plan_.element.size / rows));
  }
  bool in_cluster(std::size_t rows) const {
    return plan_.variant == Variant::hopper && cluster_width(rows) >= least_width;
  }

  void factor_panel(std::size_t first, std::size_t width) const {
    const std::size_t rows = a_.rows - first;
    const detail::Region panel = a_.block(first, first, rows, width).region;
    if (in_cluster(rows)) {
      const std::size_t thread_rows = std::bit_ceil(steps_over(rows, cluster_threads));
      plan_.queue.launch(
          plan_.kernel("cluster_panel.cu", "factor_panel", {{"WIDTH", width}, {"ROWS", thread_rows}}),
          Range{cluster_threads}.group(block_threads),
          LaunchOptions{.shared_bytes = block_threads * (width * plan_.element.size + 16)}, panel, a_.stride,
          rows, moves_);
    } else {
      const std::size_t fan = plan_.serial() ? 1 : 16, items = fan * fan;
      plan_.queue.launch(plan_.kernel("panel.cl", "factor_panel", {{"PANEL", panel_width}, {"FAN", fan}}),
                         Range{items}.group(items), panel, a_.stride, rows, moves_,
                         plan_.temporary(round_up(a_.rows, items * plan_.lanes) * panel_width));
    }
    const std::size_t columns = a_.columns + 1;
    plan_.queue.launch(
        plan_.row_kernel("move_rows"),
        Range{steps_over(columns, plan_.lanes), plan_.down}.group(plan_.across, plan_.down).round_up(),
        a_.block(first, 0, rows, a_.columns).region, a_.stride, columns, first, width, moves_);
  }

  const Plan& plan_;
  const MatrixView& a_;
  Buffer<int> moves_;
};

/// Makes these rows of the upper factor, which have had all updates from those above them.
void eliminate_symmetric(const Plan& plan, const MatrixView& a, std::size_t first, std::size_t height) {
  const std::size_t top =
      height <= plan.triangle_order ? height : plan.first_part(height, plan.triangle_order);
  const std::size_t middle = first + top, right = a.columns - middle;
  const MatrixView u = a.block(first, middle, top, right);
  if (top < height) {
    eliminate_symmetric(plan, a, first, top);
    subtract_product(plan, u.block(0, 0, top, height - top).transposed(), u,
                     a.block(middle, middle, height - top, right), Triangle::upper);
    return eliminate_symmetric(plan, a, middle, height - top);
  }
  const MatrixView diagonal = a.block(first, first, height, height);
  const std::size_t side = plan.serial() ? 1 : 16;
  plan.queue.launch(
      plan.kernel("cholesky.cl", "factor_diagonal", {{"SIDE", side}, {"ORDER", plan.triangle_order}}),
      Range{side, side}.group(side, side), diagonal.region, a.stride, height);
  if (right > 0) substitute(plan, diagonal.transposed(), Triangle::lower, Diagonal::stored, u);
}

/// Also fills `rows`, unless it is empty.
Verdict check_pivots(const Plan& plan, const MatrixView& a, bool positive, const detail::Region& rows) {
  const detail::Region diagonal = plan.temporary(a.rows);
  const auto launch = [&](const auto& numbers) {
    plan.queue.launch(plan.row_kernel("gather_pivots"), Range{a.rows}.group(plan.across).round_up(), a.region,
                      a.stride, a.rows, round_up(a.rows, panel_width), diagonal, numbers);
  };
  rows.bytes == 0 ? launch(nullptr) : launch(rows);
  const double least = plan.element.size == sizeof(float) ? std::numeric_limits<float>::min()
                                                          : std::numeric_limits<double>::min();
  const std::vector<double> pivots = plan.read(diagonal);
  for (std::size_t i = 0; i < pivots.size(); ++i) {
    if (!std::isfinite(pivots[i]) || (positive ? pivots[i] : std::abs(pivots[i])) < least)
      return Failure{i, pivots[i]};
  }
  return {};
}

}  // namespace

Verdict check_diagonal(const Plan& plan, const MatrixView& a) { return check_pivots(plan, a, false, {}); }

Factorisation factor(const Plan& plan, Method method, const MatrixView& a) {
  const bool symmetric = method == Method::cholesky;
  const std::size_t order = a.rows, padded = round_up(order, panel_width);
  // An odd number of panels from row to row spreads a column over the whole cache.
  const std::size_t stride = (padded + panel_width) | panel_width;
  const MatrixView work = MatrixView::of(plan.temporary(padded * stride), padded, padded, {.stride = stride});
  const MatrixView result = work.block(0, 0, order, order);
  const detail::Region rows = region_of(plan.queue.temporary<std::uint32_t>(symmetric ? 0 : order));

  copy_matrix(plan.queue, symmetric ? a.transposed() : a, result);
  plan.queue.launch(plan.row_kernel("pad"), Range{padded * plan.across}.group(plan.across), work.region,
                    stride, order, padded, symmetric ? 1 : 0);
  symmetric ? eliminate_symmetric(plan, work, 0, padded) : LuElimination{plan, work}.eliminate(0, padded);
  return {{symmetric ? result.transposed() : result, rows}, check_pivots(plan, result, symmetric, rows)};
}

}  // namespace kernwerk::solve_parts
