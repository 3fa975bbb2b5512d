// Cuts a product into pieces that one plan computes well, in bounded memory.

#include <algorithm>

#include "algo/gemm/launch.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace gemm_parts {
namespace {

std::size_t workspace_of(const Problem& problem, const Plan& plan) {
  if (plan.variant == Variant::packed) return packed_workspace(problem, plan);
  if (plan.variant == Variant::tensor_split || plan.variant == Variant::warp_split)
    return split_workspace(problem);
  if (plan.variant == Variant::tensor_half || plan.variant == Variant::warp_half)
    return half_workspace(problem);
  if (plan.variant == Variant::as_real) return as_real_workspace(problem);
  if (plan.variant == Variant::vector && problem.b.column_step() != 1) {
    return problem.b.count * problem.k() * problem.b.region.element.size;
  }
  return 0;
}

using Part = Problem (Problem::*)(std::size_t, std::size_t) const;

void multiply_in_two(const Queue& queue, const Problem& problem, const Constraints& constraints, Part part,
                     std::size_t first, std::size_t extent) {
  multiply(queue, (problem.*part)(0, first), constraints);
  multiply(queue, (problem.*part)(first, extent - first), constraints);
}

/// Halves the batch, or else the largest extent.
void multiply_halves(const Queue& queue, const Problem& problem, const Constraints& constraints) {
  const std::size_t count = problem.c.count, extent = std::max({problem.m(), problem.n(), problem.k()});
  if (count > 1) return multiply_in_two(queue, problem, constraints, &Problem::products, count / 2, count);
  const Part part = extent == problem.m()   ? &Problem::rows
                    : extent == problem.n() ? &Problem::columns
                                            : &Problem::terms;
  multiply_in_two(queue, problem, constraints, part, round_up(extent / 2, extent > 512 ? 256 : 1), extent);
}

/// A few rows or columns past the last whole tile can cost a further round of tiles. Then they go separately.
bool multiply_with_rim(const Queue& queue, const Problem& problem, const Plan& plan,
                       const Constraints& constraints) {
  const auto rim = [](std::size_t extent) { return extent > 1024 && extent % 128 <= 16 ? extent % 128 : 0; };
  const std::size_t m = problem.m() - rim(problem.m()), n = problem.n() - rim(problem.n());
  if (m == problem.m() && n == problem.n()) return false;
  const Problem upper = problem.rows(0, m);
  std::vector parts{upper.columns(0, n)};
  if (n != problem.n()) parts.push_back(upper.columns(n, problem.n() - n));
  if (m != problem.m()) parts.push_back(problem.rows(m, problem.m() - m));
  double cycles = 0;
  for (const Problem& part : parts) {
    cycles += choose_plan(queue.context().device(), part.m() == 1 ? part.transposed() : part).cycles;
  }
  if (cycles >= 0.95 * plan.cycles) return false;
  for (const Problem& part : parts) multiply(queue, part, constraints);
  return true;
}

/// Gives each slice of k a result of its own.
void redirect(const Queue& queue, Launch& launch) {
  const Problem& problem = launch.problem;
  Product& product = launch.product;
  const std::size_t size = problem.m() * problem.n();
  launch.c = detail::temporary(queue, launch.c.element, problem.c.count * launch.slices() * size);
  launch.doubles = {1, 0};
  launch.floats = {1, 0};
  product.c_row_step = product.n;
  product.c_slice_step = static_cast<long>(size);
  product.c_batch_step = product.slices * product.c_slice_step;
  product.c_aligned = problem.n() * launch.c.element.size % 16 == 0;
}

void run(const Queue& queue, const Problem& problem, const Plan& plan) {
  if (plan.variant == Variant::packed) return run_packed(queue, problem, plan);
  Launch launch{problem, plan.slices};
  if (launch.slices() > 1) redirect(queue, launch);
  switch (plan.variant) {
    case Variant::vector:
      run_vector(queue, launch, plan);
      break;
    case Variant::tensor_split:
    case Variant::warp_split:
      run_split(queue, launch, plan);
      break;
    case Variant::tensor_half:
      run_tensor_half(queue, launch, plan);
      break;
    case Variant::warp_half:
      run_warp_half(queue, launch, plan);
      break;
    case Variant::tensor_double:
    case Variant::warp_double:
      run_double(queue, launch, plan);
      break;
    default:
      run_tiled(queue, launch, plan);
  }
  if (launch.slices() > 1) finish(queue, problem, launch.c, launch.slices());
}

}  // namespace

void multiply(const Queue& queue, const Problem& problem, const Constraints& constraints) {
  if (problem.c.empty()) return;
  const bool is_vector = (problem.m() == 1 || problem.n() == 1) &&
                         (!constraints.plan || constraints.plan->variant == Variant::vector);
  if (is_vector ? problem.n() != 1 : problem.c.layout == Layout::column_major) {
    return multiply(queue, problem.transposed(), constraints);
  }
  if (std::max({problem.m(), problem.n(), problem.k(), problem.c.count}) > max_extent) {
    return multiply_halves(queue, problem, constraints);
  }
  if (problem.k() == 0 || problem.alpha == 0.0) return scale(queue, problem);

  const Device& device = queue.context().device();
  const Plan plan = constraints.plan ? *constraints.plan : choose_plan(device, problem);
  if (!constraints.plan && uses_tensor_cores(plan.variant) &&
      !tensor_cores_pay(queue.context(), real_type(problem.type()))) {
    Problem plain = problem;
    plain.arithmetic = Arithmetic::plain;
    return multiply(queue, plain, constraints);
  }
  const std::size_t workspace =
      std::min({constraints.workspace_bytes, device.properties().max_allocation_bytes,
                device.properties().memory_bytes / 8});
  if (workspace_of(problem, plan) > workspace) return multiply_halves(queue, problem, constraints);
  if (plan.variant == Variant::as_real) return run_as_real(queue, problem, plan, workspace);
  const bool has_tiles = plan.variant != Variant::packed && plan.variant != Variant::vector;
  if (!constraints.plan && has_tiles && multiply_with_rim(queue, problem, plan, constraints)) return;
  run(queue, problem, plan);
}

}  // namespace gemm_parts

void multiply(const Queue& queue, const MatrixView& a, const MatrixView& b, const MatrixView& c,
              const Multiply& options) {
  using namespace gemm_parts;
  const Problem problem = Problem::of(a, b, c, options);
  Constraints constraints;
  constraints.workspace_bytes = forced_or("gemm", "workspace_bytes", constraints.workspace_bytes);
  Plan plan;
  if (const auto variant = forced_variant<Variant>("gemm", variant_names)) {
    const Device& device = queue.context().device();
    if (!offers(device, *variant, problem.type()))
      fail(ErrorKind::unsupported, "gemm: {} lacks the forced variant for this type", device.id());
    plan = {*variant, tuned(device, space_of(*variant, problem.type())), forced_or("gemm", "slices", 1)};
    constraints.plan = &plan;
  }
  multiply(queue, problem, constraints);
}

}  // namespace kernwerk
