// The variants in OpenCL C.

#include <algorithm>

#include "algo/gemm/launch.hpp"

namespace kernwerk {
namespace gemm_parts {
namespace {

constexpr std::size_t pack_depth = 32;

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
  const std::size_t items = by_rows ? plan["ITEMS"] * plan["ROWS"] : plan["ITEMS"];
  const std::size_t rows = by_rows ? plan["ROWS"] : plan["ITEMS"] * plan["UNROLL"];
  const Kernel kernel = product_kernel(queue.context(), "vector.cl", by_rows ? "by_rows" : "by_columns",
                                       problem.type(), *plan.parameters);
  const bool gather = by_rows && problem.b.column_step() != 1;
  const MatrixView x =
      gather ? aligned_copy(queue, problem.b, Layout::row_major, problem.b.region.element) : problem.b;
  Launch adapted = launch;
  adapted.product.b = operand_of(x);
  adapted(queue, kernel,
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
  const std::size_t items = plan["TILE_M"] / plan["ITEM_M"] * (plan["TILE_N"] / plan["ITEM_N"]);
  const bool turned = plan.variant == Variant::narrow && problem.m() < problem.n();
  const std::size_t tiles = divide_up(problem.m(), plan[turned ? "TILE_N" : "TILE_M"]) *
                            divide_up(problem.n(), plan[turned ? "TILE_M" : "TILE_N"]);
  Switches switches = switches_of(problem);
  switches.turned = turned;
  const Kernel kernel =
      product_kernel(queue.context(), "tiled.cl", "tiled", problem.type(), *plan.parameters, switches);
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
  const bool alone = device.kind() == DeviceKind::cpu || device.properties().max_group_size < 256;
  const std::size_t edge = from.region.element.size <= 4 && !alone ? 64 : 32, across = alone ? 1 : 32,
                    down = alone ? 1 : 8;
  const Parameters parameters{
      {"EDGE", edge}, {"ACROSS", across}, {"DOWN", down}, {"WIDEN", type_of(from) != type_of(to)}};
  queue.launch(
      product_kernel(queue.context(), "copy.cl", "copy", type_of(from), parameters),
      Range{divide_up(from.columns, edge) * across, divide_up(from.rows, edge) * down, to.count}.group(across,
                                                                                                       down),
      stored(from), operand_of(from), stored(to), operand_of(to), from.rows, from.columns);
}

}  // namespace kernwerk
