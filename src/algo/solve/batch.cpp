#include <algorithm>
#include <bit>

#include "algo/solve/kernels/batch.clh"
#include "algo/solve/parts.hpp"

namespace kernwerk::solve_parts {
namespace {

/// Rows are whole vectors on a CPU; on a GPU, an odd length spreads a column over the banks.
std::size_t pitch_of(const Plan& plan, std::size_t order) {
  return plan.serial() ? round_up(order, plan.lanes) : order | 1;
}

std::size_t local_bytes(const Plan& plan, std::size_t order) {
  return (order + 1) * pitch_of(plan, order) * plan.element.size;
}

Steps steps_of(const MatrixView& m) {
  return {static_cast<long>(m.row_step()), static_cast<long>(m.column_step()),
          static_cast<long>(m.batch_stride)};
}

MatrixView member(const MatrixView& batch, std::size_t index) {
  const std::size_t skipped = index * batch.batch_stride,
                    size = batch.region.bytes / batch.region.element.size;
  return MatrixView::of(batch.region.view(skipped, size - skipped), batch.rows, batch.columns,
                        {batch.layout, batch.stride});
}

Verdict solve_in_turn(const Plan& plan, const MatrixView& a, const MatrixView& b) {
  Verdict first;
  for (std::size_t system = 0; system < a.count; ++system) {
    const auto [factors, verdict] = factor(plan, Method::lu, member(a, system));
    if (!verdict) {
      solve_with(plan, factors, member(b, system));
    } else if (first) {
      ++first->failures;
    } else {
      first = Failure{verdict->index, verdict->pivot, system};
    }
  }
  plan.queue.finish();
  return first;
}

}  // namespace

bool fits(const Plan& plan, Batching batching, std::size_t order) {
  constexpr std::size_t kernels_own_bytes = 4096;
  if (batching == Batching::rows) return !plan.serial() && order <= 32;
  const std::size_t room = plan.queue.context().device().properties().local_memory_bytes;
  return batching == Batching::in_turn ||
         (order <= 256 && local_bytes(plan, order) + kernels_own_bytes <= room);
}

Batching choose_batching(const Plan& plan, const MatrixView& b) {
  // A few systems that are large, or have many right-hand sides, are better served by the whole device.
  if (b.columns > 8 * b.count || b.rows > 64 * b.count) return Batching::in_turn;
  if (fits(plan, Batching::rows, b.rows)) return Batching::rows;
  return fits(plan, Batching::groups, b.rows) ? Batching::groups : Batching::in_turn;
}

Verdict solve_systems(const Plan& plan, Batching batching, const MatrixView& a, const MatrixView& b) {
  if (batching == Batching::in_turn) return solve_in_turn(plan, a, b);
  const Systems systems{steps_of(a), steps_of(b), static_cast<long>(b.columns), static_cast<int>(a.rows),
                        static_cast<int>(a.count)};
  const auto tally = plan.queue.temporary<int>(2);
  const detail::Region notes = plan.temporary(2 * a.count);
  plan.queue.fill(tally, 0);
  if (batching == Batching::rows) {
    const std::size_t size = std::max<std::size_t>(std::bit_ceil(a.rows), 4), per_group = 64 / size;
    plan.queue.launch(plan.kernel("batch_rows.cl", "solve_systems", {{"SIZE", size}, {"SYSTEMS", per_group}}),
                      Range{steps_over(a.count, per_group) * size, per_group}.group(size, per_group), systems,
                      a.region, b.region, tally, notes);
  } else {
    const std::size_t down = a.rows <= 64 ? steps_over(plan.down, 2) : plan.down;
    plan.queue.launch(
        plan.kernel("batch_local.cl", "solve_systems", {{"ACROSS", plan.across}, {"DOWN", down}}),
        Range{a.count * plan.across, down}.group(plan.across, down), systems, a.region, b.region, tally,
        notes, pitch_of(plan, a.rows),
        Local<std::array<std::uint32_t, 4>>{steps_over(local_bytes(plan, a.rows), 16)});
  }
  const std::vector<int> failed = plan.queue.read(tally);
  if (failed[0] == 0) return {};
  const std::size_t system = a.count - static_cast<std::size_t>(failed[1]);
  const std::vector<double> note = plan.read(notes.view(2 * system, 2));
  return Failure{static_cast<std::size_t>(note[0]), note[1], system, static_cast<std::size_t>(failed[0])};
}

}  // namespace kernwerk::solve_parts
