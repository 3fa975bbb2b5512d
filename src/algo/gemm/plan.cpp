// The one place where a variant is chosen. On a GPU, the plan with the fewest estimated cycles wins.

#include <algorithm>
#include <limits>

#include "algo/gemm/launch.hpp"
#include "runtime/library.hpp"

namespace kernwerk::gemm_parts {
namespace {

constexpr std::size_t max_partial_bytes = std::size_t{64} << 20;

/// Below this depth, the error of splitting is no longer hidden by that of a plain sum.
constexpr std::size_t least_split_k = 128;
/// Tensor cores before Hopper's keep fewer digits.
constexpr std::size_t least_warp_split_k = 256;

// Fitted to an H200. Cycles are those of one compute unit.
constexpr double launch_cycles = 3500;  // between two kernels, on the device
constexpr double host_cycles = 9500;    // to queue a kernel
constexpr double bytes_per_cycle = 12;

/// How a variant spends its time.
struct Costs {
  std::size_t tile_m, tile_n;
  double per_k;    ///< Cycles for one tile and one value of k, when the compute unit is busy.
  double waiting;  ///< What comes on top when the tile has the unit to itself.
  double per_tile;
  double launches = 1;
  double bytes = 0;  ///< Moved before the product starts.
};

double real(std::size_t value) { return static_cast<double>(value); }

double cycles_to_move(const Device& device, double bytes) {
  return bytes / (bytes_per_cycle * real(device.properties().compute_units));
}

/// Worked out from data sheets, for an A100 and for a card with half its tensor cores' rate.
Costs warp_costs(const Device& device, const Problem& problem, const Plan& plan) {
  const std::size_t m = plan["TILE_M"], n = plan["TILE_N"];
  const double area = real(m * n), multiply_adds = capabilities_of(device).fast_tensor_cores ? 850 : 450;
  if (plan.variant == Variant::warp_double) return {m, n, area / 55, 15, area / 2};
  if (plan.variant == Variant::warp_half)
    return {m, n, area / multiply_adds, 0, area / 4, 1, 2 * real(half_workspace(problem))};
  return {m, n, 3 * area / multiply_adds, 0, area / 3, 3, 2 * real(split_workspace(problem))};
}

Costs costs_of(const Device& device, const Problem& problem, const Plan& plan) {
  switch (plan.variant) {
    case Variant::tensor_split:
      return {128, 128, 32, 0, 5000, 3, 2 * real(split_workspace(problem))};
    case Variant::tensor_half:
      return {128, plan["TILE_N"], real(plan["TILE_N"]) / 14, 0, 8000, 1, 2 * real(half_workspace(problem))};
    case Variant::tensor_double: {
      const double area = real(plan["TILE_M"] * plan["TILE_N"]);
      return {plan["TILE_M"], plan["TILE_N"], area / 115, 15, area / 2};
    }
    case Variant::warp_split:
    case Variant::warp_half:
    case Variant::warp_double:
      return warp_costs(device, problem, plan);
    default:
      break;
  }
  std::size_t m = plan["TILE_M"], n = plan["TILE_N"];
  const Type type = problem.type();
  const double weight = (is_complex(type) ? 4 : 1) * (is_double(type) ? 2.5 : 1);
  const double overhead = switches_of(problem).aligned ? 18 : 32;
  const double per_k = real(m * n) / 128 * (weight + overhead / real(plan["ITEM_M"] * plan["ITEM_N"]));
  if (plan.variant != Variant::narrow) return {m, n, per_k, 18, real(m * n) / 4};
  // Its long operand comes from memory, not from the cache.
  const double reading = real(m * problem.a.region.element.size) / bytes_per_cycle;
  if (problem.m() < problem.n()) std::swap(m, n);
  return {m, n, std::max(per_k, reading), 50, real(m * n) / 4};
}

/// Finds the best number of slices for the plan's variant.
Plan estimated(const Device& device, const Problem& problem, Plan plan) {
  const std::size_t units = device.properties().compute_units;
  const Costs costs = costs_of(device, problem, plan);
  const std::size_t tiles =
      divide_up(problem.m(), costs.tile_m) * divide_up(problem.n(), costs.tile_n) * problem.c.count;
  const std::size_t c_bytes = problem.m() * problem.n() * problem.c.count * problem.c.region.element.size;
  const std::size_t most =
      std::min({divide_up(problem.k(), slice_step), max_partial_bytes / c_bytes, 8 * units / tiles});
  plan.cycles = std::numeric_limits<double>::infinity();
  for (std::size_t slices = 1; slices == 1 || slices <= most; slices += 1 + slices / 8) {
    const double k = real(std::min(problem.k(), round_up(divide_up(problem.k(), slices), slice_step)));
    const double turns = real(divide_up(tiles * slices, units));
    const double launches = costs.launches + (slices == 1 ? 0 : 1);
    const double bytes = costs.bytes + (slices == 1 ? 0 : real((slices + 1) * c_bytes));
    const double on_device = launches * launch_cycles + cycles_to_move(device, bytes) +
                             (turns * costs.per_k + costs.waiting / turns) * k + turns * costs.per_tile;
    // Host and device work side by side, and the slower sets the pace; the other breaks a tie.
    const double cycles = std::max(on_device, launches * host_cycles + on_device / 8);
    if (cycles < plan.cycles) {
      plan.cycles = cycles;
      plan.slices = slices;
    }
  }
  return plan;
}

Plan plan_for(const Device& device, const Problem& problem, Variant variant) {
  return {variant, tuned(device, space_of(variant, problem.type()))};
}

Plan vector_plan(const Device& device, const Problem& problem) {
  Plan plan = plan_for(device, problem, Variant::vector);
  const bool by_rows = problem.a.column_step() == 1, cpu = device.kind() == DeviceKind::cpu;
  const std::size_t units = device.properties().compute_units;
  const std::size_t groups =
      problem.c.count * divide_up(problem.m(), by_rows ? plan["ROWS"] : plan["ITEMS"] * plan["UNROLL"]);
  const std::size_t least_k = cpu ? 65536 : by_rows ? 4096 : 64;
  plan.slices = std::clamp<std::size_t>(problem.k() / least_k, 1, divide_up(units * (cpu ? 1 : 16), groups));
  plan.cycles = 2 * host_cycles +
                cycles_to_move(device, real(problem.m() * problem.k() * problem.a.region.element.size));
  return plan;
}

}  // namespace

Variant tensor_variant(const Device& device, Type type) {
  const bool hopper = capabilities_of(device).warpgroup_products;
  if (is_half(type)) return hopper ? Variant::tensor_half : Variant::warp_half;
  if (is_double(type)) return hopper ? Variant::tensor_double : Variant::warp_double;
  return hopper ? Variant::tensor_split : Variant::warp_split;
}

Plan choose_plan(const Device& device, const Problem& problem) {
  if (problem.n() == 1) return vector_plan(device, problem);
  // The CPU's kernel also serves a device whose groups are too small for any other.
  Plan best = plan_for(device, problem, Variant::packed);
  best.cycles = std::numeric_limits<double>::infinity();
  if (device.kind() == DeviceKind::cpu) return best;
  for (const Variant variant : {Variant::large, Variant::medium, Variant::small, Variant::narrow,
                                tensor_variant(device, problem.type())}) {
    if (uses_tensor_cores(variant) && problem.arithmetic == Arithmetic::plain) continue;
    if (variant == Variant::tensor_split && problem.k() < least_split_k) continue;
    if (variant == Variant::warp_split && problem.k() < least_warp_split_k) continue;
    if (variant == Variant::narrow && std::min(problem.m(), problem.n()) > 48) continue;
    if (!offers(device, variant, problem.type())) continue;
    const Plan plan = estimated(device, problem, plan_for(device, problem, variant));
    if (plan.cycles < best.cycles) best = plan;
  }
  if (is_complex(problem.type()) && problem.arithmetic == Arithmetic::fastest && problem.wants_all()) {
    const Plan parts = choose_plan(device, real_shape_of(problem));
    Plan plan = plan_for(device, problem, Variant::as_real);
    plan.cycles = parts.cycles + host_cycles + cycles_to_move(device, real(as_real_workspace(problem)));
    if (uses_tensor_cores(parts.variant) && plan.cycles < best.cycles) best = plan;
  }
  return best;
}

Plan fallback_plan(const Device& device, const Problem& problem) {
  // Medium tiles spread a small result over the device, and their short sums are the more accurate.
  const bool small = problem.m() * problem.n() * problem.c.count <=
                     2 * device.properties().compute_units * verdict_tile * verdict_tile;
  return plan_for(device, problem, small ? Variant::medium : Variant::large);
}

}  // namespace kernwerk::gemm_parts

namespace kernwerk {

bool detail::offers(const Device& device, gemm_parts::Variant variant, gemm_parts::Type type) {
  using namespace gemm_parts;
  const backend::Capabilities& can = capabilities_of(device);
  const bool hopper = can.warpgroup_products, turing = can.warp_products >= backend::WarpProducts::turing,
             ampere = can.warp_products >= backend::WarpProducts::ampere;
  if (is_double(type) && !device.properties().fp64) return false;
  if (variant == Variant::tensor_split && !(hopper && type == Type::f32)) return false;
  if (variant == Variant::tensor_half && !(hopper && is_half(type))) return false;
  if (variant == Variant::tensor_double && !(hopper && type == Type::f64)) return false;
  if (variant == Variant::warp_split && !(turing && type == Type::f32)) return false;
  if (variant == Variant::warp_half && !(type == Type::f16 ? turing : ampere && type == Type::bf16))
    return false;
  if (variant == Variant::warp_double && !(ampere && type == Type::f64)) return false;
  if (variant == Variant::as_real && !is_complex(type)) return false;
  return tuned(device, space_of(variant, type)) != nullptr;
}

}  // namespace kernwerk
