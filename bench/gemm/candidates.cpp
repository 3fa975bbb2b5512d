// Times tile shapes of the kernels for tensor cores from Turing on, which Hopper can run too.

#include <fmt/core.h>

#include <cstdio>
#include <future>

#include "peers.hpp"

namespace kernwerk::gemm_parts {
namespace {

Parameters split_row(int m, int n, int warp_m, int stages, int turing = 0) {
  return {{"TILE_M", m},  {"TILE_N", n},      {"WARP_M", warp_m},
          {"WARP_N", 32}, {"STAGES", stages}, {"TURING", turing}};
}

Parameters half_row(int m, int n, int k, int stages, int turing = 0) {
  return {{"TILE_M", m},  {"TILE_N", n},      {"TILE_K", k},     {"WARP_M", 64},
          {"WARP_N", 64}, {"STAGES", stages}, {"TURING", turing}};
}

Parameters double_row(int m, int n, int warp_m, int stages) {
  return {{"TILE_M", m},      {"TILE_N", n},   {"WARP_M", warp_m}, {"WARP_N", 32},
          {"STAGES", stages}, {"RESIDENT", 1}, {"AMPERE", 1}};
}

struct Field {
  Variant variant;
  Type type;
  std::vector<Parameters> rows;
};

std::vector<Field> fields_for(const Device& device) {
  std::vector<Field> fields{
      {Variant::warp_split,
       Type::f32,
       {split_row(128, 128, 64, 5), split_row(128, 128, 64, 4), split_row(128, 128, 64, 3),
        split_row(128, 128, 64, 2), split_row(128, 64, 64, 3), split_row(64, 128, 64, 3),
        split_row(128, 64, 32, 2, 1)}},
      {Variant::warp_half,
       Type::f16,
       {half_row(128, 256, 64, 3), half_row(256, 128, 64, 3), half_row(128, 256, 64, 2),
        half_row(128, 256, 32, 4), half_row(256, 128, 32, 4), half_row(128, 256, 32, 6),
        half_row(128, 128, 64, 3), half_row(128, 128, 32, 4), half_row(128, 256, 32, 2, 1)}},
      {Variant::warp_double,
       Type::f64,
       {double_row(128, 128, 64, 3), double_row(128, 64, 64, 3), double_row(128, 64, 32, 4),
        double_row(64, 64, 32, 3)}}};
  std::erase_if(fields, [&](const Field& field) { return !offers(device, field.variant, field.type); });
  for (Field& field : fields)
    std::erase_if(field.rows, [&](const Parameters& row) {
      return !space_of(field.variant, field.type).fits(device, row);
    });
  return fields;
}

void multiply_with(const Queue& queue, const Workload& work, Variant variant, const Parameters& row) {
  const Plan plan{variant, &row};
  multiply(queue, Problem::of(work.a, work.b, work.c, {}), {&plan});
}

/// Side by side, through small products. An error shows again when the row is timed.
void compile_all(const Context& context, const std::vector<Field>& fields) {
  std::vector<std::future<void>> builds;
  for (const Field& field : fields) {
    for (const Parameters& row : field.rows) {
      builds.push_back(std::async(std::launch::async, [&] {
        const Queue queue{context};
        multiply_with(queue, {context, random_operands({256, 256, 256, field.type})}, field.variant, row);
        queue.finish();
      }));
    }
  }
}

}  // namespace

void compare_candidates(const Queue& queue) {
  const std::vector<Field> fields = fields_for(queue.context().device());
  compile_all(queue.context(), fields);
  for (const Field& field : fields) {
    const Operands operands = random_operands({4096, 4096, 4096, field.type});
    const Workload work{queue.context(), operands};
    const Checker checker{operands};
    for (const Parameters& row : field.rows) {
      fmt::print("{} {}: ", space_of(field.variant, field.type).name, parameter_text(row));
      try {
        work.spoil(queue);
        const Timed timed{[&] { multiply_with(queue, work, field.variant, row); }, [&] { queue.finish(); }};
        fmt::print("{:.0f} GFLOP/s", operands.shape.operations() / median_seconds({timed}).front() / 1e9);
        checker.check(work.result(queue), ", but it");
      } catch (const Error& error) {
        fmt::print("{}", error.what());
      }
      fmt::print("\n");
      std::fflush(stdout);
    }
  }
}

}  // namespace kernwerk::gemm_parts
