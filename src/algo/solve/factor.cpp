// LU and Cholesky, by recursions that leave nearly all arithmetic to matrix products. They work on a
// row-major copy that is padded with the identity, and do not stop at a bad pivot: it is still on the
// diagonal afterwards. The probes follow the copy's last column, and so pass through L at next to no cost.

#include <algorithm>
#include <bit>

#include "algo/solve/parts.hpp"

namespace kernwerk::solve_parts {
namespace {

/// The rows' original numbers follow the probes, and so move with them.
class LuElimination {
 public:
  LuElimination(const Plan& plan, const MatrixView& a)
      : plan_{plan}, a_{a}, moves_{plan.queue.temporary<int>(2 * panel_width)} {}

  /// Factors these columns, which have had all updates from those to their left.
  void eliminate(std::size_t first, std::size_t width) const {
    const std::size_t rows = a_.rows - first, leaf = in_cluster(rows) ? cluster_width(rows) : panel_width;
    const std::size_t probes = first + width == a_.rows ? a_.columns - a_.rows : 0;
    if (width <= leaf) {
      factor_panel(first, width);
      if (probes == 0) return;
      return substitute(plan_, a_.block(first, first, width, width), Triangle::lower, Diagonal::unit,
                        a_.block(first, a_.rows, width, probes));
    }
    const std::size_t left = plan_.first_part(width, leaf), middle = first + left;
    const std::size_t right = width - left + probes;
    const MatrixView u = a_.block(first, middle, left, right);
    eliminate(first, left);
    substitute(plan_, a_.block(first, first, left, left), Triangle::lower, Diagonal::unit, u);
    subtract_product(plan_, a_.block(middle, first, rows - left, left), u,
                     a_.block(middle, middle, rows - left, right));
    eliminate(middle, width - left);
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
      const std::size_t thread_rows = std::bit_ceil(divide_up(rows, cluster_threads));
      plan_.queue.launch(
          plan_.kernel("cluster_panel.cu", "factor_panel", {{"WIDTH", width}, {"ROWS", thread_rows}}),
          Range{cluster_threads}.group(block_threads),
          LaunchOptions{.shared_bytes = block_threads * (width * plan_.element.size + 16)}, panel, a_.stride,
          rows, moves_);
    } else {
      const Grouped fans = plan_.square_kernel("panel.cl", "factor_panel", "FAN", {{"PANEL", panel_width}});
      const std::size_t items = fans.across * fans.down;
      plan_.queue.launch(fans.kernel, Range{items}.group(items), panel, a_.stride, rows, moves_,
                         plan_.temporary(round_up(a_.rows, items * plan_.lanes) * panel_width));
    }
    const std::size_t columns = a_.rows + ROW_NUMBER_OFFSET + 1;
    const Grouped move = plan_.grouped_kernel("rows.cl", "move_rows", plan_.across, plan_.down,
                                              {{"PANEL", panel_width}, {"PIECE", gathered_columns}});
    plan_.queue.launch(move.kernel, move.groups(divide_up(columns, plan_.lanes * move.across)),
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
  const Grouped square =
      plan.square_kernel("cholesky.cl", "factor_diagonal", "SIDE", {{"ORDER", plan.triangle_order}});
  plan.queue.launch(square.kernel, square.groups(1), diagonal.region, a.stride, height);
  substitute(plan, diagonal.transposed(), Triangle::lower, Diagonal::stored, u);
}

/// Fills the workspace from `a`, and returns what Factors calls the column sums.
MatrixView load_workspace(const Plan& plan, const MatrixView& a, bool symmetric, const MatrixView& work) {
  const std::size_t edge = plan.single() && !plan.serial() && plan.local_bytes() >= 32768 ? 64 : 32;
  const std::size_t tiles = divide_up(a.rows, edge);
  MatrixView sums = MatrixView::of(plan.temporary(tiles * a.rows), tiles, a.rows);
  const Grouped load = plan.grouped_kernel("load.cl", "load", plan.across, plan.down, {{"EDGE", edge}});
  plan.launch(load.kernel, load.groups(divide_up(work.stride, edge), divide_up(work.rows, edge)), a.region,
              a.row_step(), a.column_step(), a.rows, symmetric ? 1 : 0, work.region, work.stride, work.rows,
              sums.region);
  return sums;
}

}  // namespace

Elimination eliminate(const Plan& plan, Method method, const MatrixView& a) {
  const bool symmetric = method == Method::cholesky;
  const std::size_t order = a.rows, padded = round_up(order, panel_width);
  // An odd number of panels from row to row spreads a column over the whole cache.
  const std::size_t stride = (padded + panel_width) | panel_width;
  const MatrixView whole = MatrixView::of(plan.temporary(padded * stride), padded, stride);
  const MatrixView work = whole.block(0, 0, padded, padded + PROBE_COUNT);
  const MatrixView result = work.block(0, 0, order, order),
                   probes = work.block(0, padded, order, PROBE_COUNT);

  const MatrixView sums = load_workspace(plan, symmetric ? a.transposed() : a, symmetric, work);
  if (symmetric) {
    eliminate_symmetric(plan, work, 0, padded);
  } else {
    LuElimination{plan, work}.eliminate(0, padded);
    substitute(plan, result, Triangle::upper, Diagonal::stored, probes);
  }
  return {{.matrix = symmetric ? result.transposed() : result,
           .rows = region_of(plan.queue.temporary<std::uint32_t>(symmetric ? 0 : order)),
           .method = method,
           .row_numbers = symmetric ? MatrixView{} : whole.block(0, padded + ROW_NUMBER_OFFSET, order, 1),
           .column_sums = sums},
          probes};
}

}  // namespace kernwerk::solve_parts
