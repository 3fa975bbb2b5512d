// The variants on tensor cores.

#include <algorithm>

#include "algo/gemm/launch.hpp"
#include "runtime/state.hpp"

namespace kernwerk::gemm_parts {
namespace {

constexpr std::size_t tile_m = 128, tile_k = 64, block_threads = 384;
constexpr std::size_t split_block_bytes = tile_m * tile_k * sizeof(float);
constexpr std::size_t ring_overhead = 1024 + 128;  // for its alignment and barriers

/// As many whole clusters as can run at once, or as there are tiles for.
Range resident_blocks(const Queue& queue, const Launch& launch, const Plan& plan, std::size_t tile_n) {
  const Problem& problem = launch.problem;
  const std::size_t cluster = plan["CLUSTER"];
  const std::size_t needed = divide_up(problem.m(), tile_m * cluster) * divide_up(problem.n(), tile_n) *
                             launch.slices() * problem.c.count;
  const std::size_t resident = queue.context().device().properties().compute_units / cluster;
  return Range{std::min(needed, resident) * cluster * block_threads}.group(block_threads);
}

Range block_for_each_tile(const Launch& launch, const Plan& plan) {
  const Problem& problem = launch.problem;
  const auto threads = static_cast<std::size_t>(threads_of(*plan.parameters));
  const std::size_t blocks = divide_up(problem.m(), plan["TILE_M"]) * divide_up(problem.n(), plan["TILE_N"]) *
                             launch.slices() * problem.c.count;
  return Range{blocks * threads}.group(threads);
}

/// Of kernels/split.cu.
const Parameters& splitter_parameters(const Plan& plan) {
  static const auto& all =
      *new std::array{Parameters{{"HOPPER", 0}, {"TURING", 0}}, Parameters{{"HOPPER", 0}, {"TURING", 1}},
                      Parameters{{"HOPPER", 1}, {"TURING", 0}}};
  return plan.variant == Variant::tensor_split ? all[2] : all.at(plan["TURING"]);
}

std::size_t split_blocks(const Problem& problem) {
  return (problem.a.count * divide_up(problem.m(), tile_m) +
          problem.b.count * divide_up(problem.n(), tile_m)) *
         divide_up(problem.k(), tile_k);
}

/// Copies to shared memory need aligned lines.
MatrixView readable(const Queue& queue, const MatrixView& operand) {
  return lines_are_aligned(operand) ? operand
                                    : aligned_copy(queue, operand, operand.layout, operand.region.element);
}

backend::TensorMap map_of(const MatrixView& operand) {
  const MatrixView lines = operand.layout == Layout::row_major ? operand : operand.transposed();
  return lines.region.memory->native->map_squares(
      lines.region.offset, {lines.columns, lines.rows, lines.count},
      {2 * lines.stride, 2 * (lines.count == 1 ? lines.stride : lines.batch_stride)});
}

}  // namespace

std::size_t half_shared_bytes(const Parameters& parameters) {
  return static_cast<std::size_t>(parameters.at("STAGES") * (128 + parameters.at("TILE_N"))) * tile_k * 2 +
         ring_overhead;
}

std::size_t double_shared_bytes(const Parameters& parameters) {
  constexpr std::size_t padded_k = 20;
  return static_cast<std::size_t>(parameters.at("STAGES") *
                                  (parameters.at("TILE_M") + parameters.at("TILE_N"))) *
         padded_k * sizeof(double);
}

std::size_t pipeline_shared_bytes(const Parameters& parameters, int depth) {
  return static_cast<std::size_t>(parameters.at("STAGES") *
                                  (parameters.at("TILE_M") + parameters.at("TILE_N"))) *
         static_cast<std::size_t>(depth) * 2;
}

int threads_of(const Parameters& parameters) {
  return parameters.at("TILE_M") / parameters.at("WARP_M") *
         (parameters.at("TILE_N") / parameters.at("WARP_N")) * 32;
}

std::size_t split_workspace(const Problem& problem) { return split_blocks(problem) * split_block_bytes; }

std::size_t half_workspace(const Problem& problem) {
  const auto bytes = [](const MatrixView& m) {
    return lines_are_aligned(m) ? 0 : m.count * round_up(m.rows, 8) * round_up(m.columns, 8) * 2;
  };
  return bytes(problem.a) + bytes(problem.b);
}

void run_split(const Queue& queue, const Launch& launch, const Plan& plan) {
  const Problem& problem = launch.problem;
  const auto kernel = [&](std::string_view file, std::string_view name, const Parameters& parameters) {
    return product_kernel(queue.context(), file, name, Type::f32, parameters);
  };
  const std::size_t count = split_blocks(problem);
  const std::size_t tiles =
      divide_up(problem.m(), tile_m) * divide_up(problem.n(), tile_m) * launch.slices() * problem.c.count;
  const auto blocks = queue.temporary<std::uint8_t>(count * split_block_bytes);
  const auto notes = queue.temporary<std::uint8_t>(count * sizeof(std::uint32_t) + tiles);
  const auto summaries = notes.view(0, count * sizeof(std::uint32_t)).as<std::int32_t>();
  const auto served = notes.view(count * sizeof(std::uint32_t), tiles);

  queue.launch(kernel("split.cu", "split", splitter_parameters(plan)), Range{count * 256}.group(256),
               launch.product, problem.a.region, problem.b.region, blocks, summaries);
  if (plan.variant == Variant::tensor_split) {
    launch(queue, kernel("tensor_split.cu", "tensor_split", *plan.parameters),
           resident_blocks(queue, launch, plan, tile_m),
           {.shared_bytes = plan["STAGES"] * 2 * split_block_bytes + ring_overhead}, blocks, summaries,
           launch.c, served);
  } else {
    launch(queue, kernel("warp_split.cu", "warp_split", *plan.parameters), block_for_each_tile(launch, plan),
           {.shared_bytes = pipeline_shared_bytes(*plan.parameters, split_step_depth)}, blocks, summaries,
           launch.c, served);
  }
  run_tiled(queue, launch, fallback_plan(queue.context().device(), problem), &served);
}

void run_tensor_half(const Queue& queue, const Launch& launch, const Plan& plan) {
  const MatrixView a = readable(queue, launch.problem.a), b = readable(queue, launch.problem.b);
  const Kernel kernel =
      product_kernel(queue.context(), "tensor_half.cu", "tensor_half", type_of(a), *plan.parameters,
                     {a.layout == Layout::row_major, b.layout == Layout::row_major});
  launch(queue, kernel, resident_blocks(queue, launch, plan, plan["TILE_N"]),
         {.shared_bytes = half_shared_bytes(*plan.parameters)}, stored(a), stored(b), launch.c, map_of(a),
         map_of(b));
}

void run_warp_half(const Queue& queue, const Launch& launch, const Plan& plan) {
  const MatrixView a = readable(queue, launch.problem.a), b = readable(queue, launch.problem.b);
  const Kernel kernel =
      product_kernel(queue.context(), "warp_half.cu", "warp_half", type_of(a), *plan.parameters,
                     {a.layout == Layout::row_major, b.layout == Layout::row_major});
  Launch adapted = launch;
  adapted.product.a = operand_of(a);
  adapted.product.b = operand_of(b);
  adapted(queue, kernel, block_for_each_tile(launch, plan),
          {.shared_bytes = pipeline_shared_bytes(*plan.parameters, plan.parameters->at("TILE_K"))}, stored(a),
          stored(b), launch.c);
}

void run_double(const Queue& queue, const Launch& launch, const Plan& plan) {
  const Problem& problem = launch.problem;
  const Kernel kernel = product_kernel(queue.context(), "tensor_double.cu", "tensor_double", Type::f64,
                                       *plan.parameters, switches_of(problem));
  launch(queue, kernel, block_for_each_tile(launch, plan),
         {.shared_bytes = double_shared_bytes(*plan.parameters)}, problem.a.region, problem.b.region,
         launch.c);
}

}  // namespace kernwerk::gemm_parts
