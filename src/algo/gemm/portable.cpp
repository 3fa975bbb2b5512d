// The variants in OpenCL C.

#include <algorithm>

#include "algo/common/fitting.hpp"
#include "algo/gemm/launch.hpp"

namespace kernwerk {
namespace gemm_parts {
namespace {

constexpr std::size_t pack_depth = 32;

std::size_t size_in(const Parameters& parameters, std::string_view name) {
  return static_cast<std::size_t>(parameters.find(name)->second);
}

bool can_read_in_place(const MatrixView& a) {
  return a.column_step() == 1 && !a.conjugated && !is_half(type_of(a));
}

std::size_t panel_columns(const Problem& problem, const Plan& plan) {
  return plan["VECTORS"] * plan["VECTOR_BYTES"] / problem.c.region.element.size;
}

std::size_t panel_bytes(const Problem& problem, const Plan& plan) {
  return problem.k() * problem.c.region.element.lanes * plan["VECTORS"] * plan["VECTOR_BYTES"];
}

/// The length of nearly equal pieces of `extent`: a multiple of `step`, and about `most` at most.
std::size_t piece_of(std::size_t extent, std::size_t most, std::size_t step) {
  return round_up(divide_up(extent, divide_up(extent, std::max(most, step))), step);
}

/// A plan's parameters, or smaller ones if its kernel turned out to need smaller groups.
class Fitted {
 public:
  /// `items` gives the work-items in a group, and `halve` halves them. `build` gives the kernel.
  template <class Items, class Halve, class Build>
  Fitted(const Plan& plan, const Items& items, const Halve& halve, const Build& build)
      : usual_{*plan.parameters} {
    lower_until_it_fits(items(usual_), [&](std::size_t most) {
      while (items(parameters()) > most) halve(smaller_ ? *smaller_ : smaller_.emplace(usual_));
      group_ = items(parameters());
      kernel_ = build(parameters());
      return group_ <= kernel().max_group_size() ? std::nullopt : kernel_;
    });
  }

  const Kernel& kernel() const { return kernel_.value(); }
  std::size_t group() const { return group_; }
  std::size_t operator[](std::string_view name) const { return size_in(parameters(), name); }

 private:
  const Parameters& parameters() const { return smaller_ ? *smaller_ : usual_; }

  const Parameters& usual_;
  std::optional<Parameters> smaller_;
  std::optional<Kernel> kernel_;
  std::size_t group_ = 0;
};

}  // namespace

void finish(const Queue& queue, const Problem& problem, const detail::Region& partial, std::size_t slices) {
  Launch launch{problem, 1};
  launch.product.slices = static_cast<int>(slices);
  static const Parameters& none = *new Parameters;
  launch(queue, product_kernel(queue.context(), "finish.cl", "finish", type_of(problem.c), none),
         Range{problem.n(), problem.m(), problem.c.count}, {}, partial, problem.c.region);
}

void scale(const Queue& queue, Problem problem) {
  problem.alpha = 0;
  if (problem.beta != 1.0) finish(queue, problem, problem.c.region, 0);
}

void run_vector(const Queue& queue, const Launch& launch, const Plan& plan) {
  const Problem& problem = launch.problem;
  const bool by_rows = launch.product.a.k_step == 1;
  const Fitted fitted{
      plan, [&](const Parameters& p) { return size_in(p, "ITEMS") * (by_rows ? size_in(p, "ROWS") : 1); },
      [&](Parameters& p) { p[by_rows && p["ROWS"] > 1 ? "ROWS" : "ITEMS"] /= 2; },
      [&](const Parameters& p) {
        return product_kernel(queue.context(), "vector.cl", by_rows ? "by_rows" : "by_columns",
                              problem.type(), p);
      }};
  const std::size_t items = fitted.group(), rows = by_rows ? fitted["ROWS"] : items * fitted["UNROLL"];
  const bool gather = by_rows && problem.b.column_step() != 1;
  const MatrixView x =
      gather ? aligned_copy(queue, problem.b, Layout::row_major, problem.b.region.element) : problem.b;
  Launch adapted = launch;
  adapted.product.b = operand_of(x);
  adapted(queue, fitted.kernel(),
          Range{divide_up(problem.m(), rows) * items, launch.slices(), problem.c.count}.group(items), {},
          stored(problem.a), stored(x), launch.c);
}

std::size_t packed_workspace(const Problem& problem, const Plan& plan) {
  const MatrixView& a = problem.a;
  return problem.b.count * divide_up(problem.n(), panel_columns(problem, plan)) * panel_bytes(problem, plan) +
         (can_read_in_place(a) ? 0
                               : a.count * a.rows * round_up(a.columns * problem.c.region.element.size, 16));
}

void run_packed(const Queue& queue, const Problem& problem, const Plan& plan) {
  const detail::ElementType& element = problem.c.region.element;
  const detail::ElementType real{element.scalar, 1, element.size / element.lanes};
  const auto kernel = [&](std::string_view name) {
    return product_kernel(queue.context(), "packed.cl", name, problem.type(), *plan.parameters);
  };
  const MatrixView a =
      can_read_in_place(problem.a) ? problem.a : aligned_copy(queue, problem.a, Layout::row_major, element);
  Launch launch{problem, 1};
  launch.product.a = operand_of(a);

  const std::size_t width = panel_columns(problem, plan), panel_count = divide_up(problem.n(), width);
  const detail::Region panels =
      detail::temporary(queue, real, problem.b.count * panel_count * panel_bytes(problem, plan) / real.size);
  queue.launch(kernel("pack"),
               Range{panel_count, divide_up(problem.k(), pack_depth), problem.b.count}.group(1),
               launch.product, stored(problem.b), panels);

  const std::size_t depth = piece_of(problem.k(), plan["depth"] / element.lanes, 4);
  const std::size_t columns =
      piece_of(problem.n(), (plan["block_kib"] << 10) / (depth * element.lanes * element.size), width);
  // Tall blocks reuse the cached panels best, but every core needs several, and the same number.
  const std::size_t units = queue.context().device().properties().compute_units;
  const std::size_t across = divide_up(problem.n(), columns);
  const std::size_t down =
      round_up(divide_up(problem.m(), 384), divide_up(2 * units, across * problem.c.count));
  const std::size_t rows = round_up(divide_up(problem.m(), down), plan["ROWS"]);
  launch.product.slice_k = static_cast<int>(depth);
  launch(queue, kernel("packed"), Range{divide_up(problem.m(), rows), across, problem.c.count}.group(1), {},
         a.region, panels, launch.c, rows, columns);
}

void run_tiled(const Queue& queue, const Launch& launch, const Plan& plan,
               const Buffer<std::uint8_t>* served) {
  const Problem& problem = launch.problem;
  Switches switches = switches_of(problem);
  const bool turned = switches.turned = plan.variant == Variant::narrow && problem.m() < problem.n();
  const auto down = [](const Parameters& p) { return size_in(p, "TILE_M") / size_in(p, "ITEM_M"); };
  const auto across = [](const Parameters& p) { return size_in(p, "TILE_N") / size_in(p, "ITEM_N"); };
  const Fitted fitted{plan, [&](const Parameters& p) { return down(p) * across(p); },
                      [&](Parameters& p) { p[down(p) > across(p) ? "TILE_M" : "TILE_N"] /= 2; },
                      [&](const Parameters& p) {
                        return product_kernel(queue.context(), "tiled.cl", "tiled", problem.type(), p,
                                              switches);
                      }};
  const Kernel& kernel = fitted.kernel();
  const std::size_t items = fitted.group();
  const std::size_t tiles = divide_up(problem.m(), fitted[turned ? "TILE_N" : "TILE_M"]) *
                            divide_up(problem.n(), fitted[turned ? "TILE_M" : "TILE_N"]);
  const Range range = Range{tiles * items, launch.slices(), problem.c.count}.group(items);
  if (served) {
    launch(queue, kernel, range, {}, stored(problem.a), stored(problem.b), launch.c, *served);
  } else {
    launch(queue, kernel, range, {}, stored(problem.a), stored(problem.b), launch.c, nullptr);
  }
}

}  // namespace gemm_parts

void copy_matrix(const Queue& queue, const MatrixView& from, const MatrixView& to) {
  using namespace gemm_parts;
  if (from.empty()) return;
  if (to.layout == Layout::column_major) return copy_matrix(queue, from.transposed(), to.transposed());
  const Device& device = queue.context().device();
  const bool alone = device.kind() == DeviceKind::cpu;
  const bool widens = type_of(from) != type_of(to);
  std::size_t edge = from.region.element.size <= 4 && !alone ? 64 : 32;
  while (edge * (edge + 1) * to.region.element.size > device.properties().local_memory_bytes) edge /= 2;
  const auto across_for = [&](std::size_t items) { return std::min({items, edge, std::size_t{32}}); };
  const auto [kernel, items] = fit_group(device, alone ? 1 : 256, [&](std::size_t group) {
    return product_kernel(queue.context(), "copy.cl", "copy", type_of(from),
                          {{"EDGE", edge},
                           {"ACROSS", across_for(group)},
                           {"DOWN", group / across_for(group)},
                           {"WIDEN", widens}});
  });
  const std::size_t across = across_for(items), down = items / across;
  queue.launch(
      kernel,
      Range{divide_up(from.columns, edge) * across, divide_up(from.rows, edge) * down, to.count}.group(across,
                                                                                                       down),
      stored(from), operand_of(from), stored(to), operand_of(to), from.rows, from.columns);
}

}  // namespace kernwerk
