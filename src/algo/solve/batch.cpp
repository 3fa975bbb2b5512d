#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "algo/common/fitting.hpp"
#include "algo/solve/kernels/batch.clh"
#include "algo/solve/parts.hpp"
#include "algo/solve/scaling.hpp"
#include "support/fail.hpp"

namespace kernwerk::solve_parts {
namespace {

/// Rows are whole vectors on a CPU; on a GPU, an odd length spreads a column over the banks.
std::size_t pitch_of(const Plan& plan, std::size_t order) {
  return plan.serial() ? round_up(order, plan.lanes) : order | 1;
}

std::size_t local_bytes(const Plan& plan, std::size_t order) {
  return (order + 2) * pitch_of(plan, order) * plan.element.size;
}

MatrixView member(const MatrixView& batch, std::size_t index) {
  const std::size_t skipped = index * batch.batch_stride,
                    size = batch.region.bytes / batch.region.element.size;
  return MatrixView::of(batch.region.view(skipped, size - skipped), batch.rows, batch.columns,
                        {batch.layout, batch.stride});
}

/// By the systems' numbers.
using Failures = std::map<std::size_t, Failure>;

Failures solve_in_turn(const Plan& plan, const MatrixView& a, const MatrixView& b, Check check) {
  Failures failures;
  for (std::size_t system = 0; system < a.count; ++system) {
    const Request request{
        .method = Method::lu, .a = member(a, system), .b = member(b, system), .check = check};
    if (const Verdict verdict = carry_out(plan, request).verdict) failures.emplace(system, *verdict);
  }
  plan.queue.finish();
  return failures;
}

/// As trusted_error() for one matrix. But a batch waits for its slowest system, so only about one random
/// matrix in 10,000 may be doubted; and a single probe needs more room for bad luck.
double trusted_in_batch(const Plan& plan, std::size_t order) {
  const double of_random = 10'000 * plan.roundoff() * std::pow(static_cast<double>(order), 1.5);
  return std::clamp(of_random, 16 * std::sqrt(plan.roundoff()), 0.06);
}

/// What one launch leaves unsolved.
struct Leftovers {
  Failures failures;
  std::vector<int> worth_scaling;
};

Leftovers solve_at_once(const Plan& plan, Batching batching, const MatrixView& a, const MatrixView& b,
                        Check check, bool scaled) {
  const Systems systems{steps_of(a),
                        steps_of(b),
                        static_cast<long>(b.columns),
                        static_cast<int>(a.rows),
                        static_cast<int>(a.count),
                        static_cast<float>(trusted_in_batch(plan, a.rows)),
                        check == Check::digits ? 1 : 0,
                        scaled ? 1 : 0};
  const auto tally = plan.queue.temporary<int>(1);
  const auto notes = plan.queue.temporary<Note>(a.count);
  const detail::Region pivots = plan.temporary(a.count);
  plan.queue.fill(tally, 0);
  if (batching == Batching::rows) {
    const std::size_t size = std::max<std::size_t>(std::bit_ceil(a.rows), 4);
    const auto systems_in = [&](std::size_t items) { return std::max<std::size_t>(items / size, 1); };
    const auto [kernel, group] =
        fit_group(plan.queue.context().device(), plan.is_cramped() ? 32 : 64, [&](std::size_t items) {
          return plan.kernel("batch_rows.cl", "solve_systems",
                             {{"SIZE", size}, {"SYSTEMS", systems_in(items)}});
        });
    const std::size_t per_group = systems_in(group);
    plan.queue.launch(kernel, Range{divide_up(a.count, per_group) * size, per_group}.group(size, per_group),
                      systems, a.region, b.region, tally, notes, pivots);
  } else {
    const std::size_t down = a.rows <= 64 ? divide_up(plan.down, 2) : plan.down;
    const Grouped group = plan.grouped_kernel("batch_local.cl", "solve_systems", plan.across, down);
    plan.queue.launch(group.kernel, group.groups(a.count), systems, a.region, b.region, tally, notes, pivots,
                      pitch_of(plan, a.rows),
                      Local<std::array<std::uint32_t, 4>>{divide_up(local_bytes(plan, a.rows), 16)});
  }
  const auto count = static_cast<std::size_t>(plan.queue.read(tally)[0]);
  if (count == 0) return {};

  Leftovers left;
  const std::vector<double> values = plan.read(pivots.view(0, count));
  const std::vector<Note> written = plan.queue.read(notes.view(0, count));
  for (std::size_t i = 0; i < count; ++i) {
    const Note& note = written[i];
    const Cause cause = note.growth ? Cause::growth : note.bad_pivot ? Cause::pivot : Cause::condition;
    left.failures.emplace(
        note.system,
        Failure{.index = static_cast<std::size_t>(note.index), .pivot = values[i], .cause = cause});
    if (note.worth_scaling) left.worth_scaling.push_back(note.system);
  }
  return left;
}

/// Tries again on scaled copies of the systems that may gain by it. Those that are solved leave `left`.
void solve_scaled(const Plan& plan, Batching batching, const MatrixView& a, const MatrixView& b, Check check,
                  std::size_t candidate, Leftovers& left) {
  const std::vector<int> systems = std::exchange(left.worth_scaling, {});
  const MatrixView chosen = members_of(plan, a, systems), chosen_sides = members_of(plan, b, systems);
  const Scales scales = candidate_scales(plan, chosen).at(candidate);
  const MatrixView scaled = rescaled(plan, chosen, scales);
  Failures failures;
  const auto solver = [&](const MatrixView& sides) {
    MatrixView x = rescaled(plan, sides, {});
    failures.merge(solve_at_once(plan, batching, scaled, x, check, true).failures);
    return x;
  };
  const ScaledSolution solution = scaled_solution(plan, scaled, scales, chosen_sides, check, solver);

  std::vector<int> targets = systems;
  for (std::size_t i = 0; i < systems.size(); ++i) {
    const Verdict verdict = failures.contains(i) ? failures[i] : solution.verdicts[i];
    const auto earlier = left.failures.find(static_cast<std::size_t>(systems[i]));
    if (verdict) {
      earlier->second = more_telling(earlier->second, *verdict);
      left.worth_scaling.push_back(std::exchange(targets[i], -1));
    } else {
      left.failures.erase(earlier);
    }
  }
  copy_to_members(plan, solution.x, b, targets);
  plan.queue.finish();
}

bool fits(const Plan& plan, Batching batching, std::size_t order) {
  constexpr std::size_t kernels_own_bytes = 4096;
  if (batching == Batching::rows) return !plan.serial() && order <= 32;
  return batching == Batching::in_turn ||
         (order <= 256 && local_bytes(plan, order) + kernels_own_bytes <= plan.local_bytes());
}

}  // namespace

Batching choose_batching(const Plan& plan, const MatrixView& b) {
  if (const auto forced = forced_variant<Batching>("solve.batch", batching_names)) {
    if (!fits(plan, *forced, b.rows))
      fail(ErrorKind::unsupported, "solve: the forced batching cannot take {} equations", b.rows);
    return *forced;
  }
  // A few systems that are large, or have many right-hand sides, are better served by the whole device.
  if (b.columns > 8 * b.count || b.rows > 64 * b.count) return Batching::in_turn;
  if (fits(plan, Batching::rows, b.rows)) return Batching::rows;
  return fits(plan, Batching::groups, b.rows) ? Batching::groups : Batching::in_turn;
}

Verdict solve_systems(const Plan& plan, Batching batching, const MatrixView& a, const MatrixView& b,
                      Check check) {
  Leftovers left = batching == Batching::in_turn ? Leftovers{solve_in_turn(plan, a, b, check), {}}
                                                 : solve_at_once(plan, batching, a, b, check, false);
  for (std::size_t candidate = 0; candidate < candidate_count && !left.worth_scaling.empty(); ++candidate)
    solve_scaled(plan, batching, a, b, check, candidate, left);
  if (left.failures.empty()) return {};
  Failure first = left.failures.begin()->second;
  first.system = left.failures.begin()->first;
  first.failures = left.failures.size();
  return first;
}

}  // namespace kernwerk::solve_parts
