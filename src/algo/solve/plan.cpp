// The one place where a variant is chosen.

#include "algo/solve/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algo/common/fitting.hpp"
#include "runtime/library.hpp"
#include "support/fail.hpp"

namespace kernwerk::solve_parts {
namespace {

bool offers(const Device& device, Variant variant) {
  if (variant == Variant::hopper) return capabilities_of(device).group_clusters;
  return variant == Variant::serial ||
         (group_limit(device) >= 32 && device.properties().local_memory_bytes >= 16384);
}

Variant variant_for(const Device& device) {
  if (const auto forced = forced_variant<Variant>("solve", variant_names)) {
    if (!offers(device, *forced))
      fail(ErrorKind::unsupported, "solve: {} lacks the forced variant", device.id());
    return *forced;
  }
  if (offers(device, Variant::hopper)) return Variant::hopper;
  return device.kind() != DeviceKind::cpu && offers(device, Variant::grouped) ? Variant::grouped
                                                                              : Variant::serial;
}

TuningSpace make_space(std::string name) {
  return {std::move(name),
          {{"block", {256, 512, 1024, 2048}}, {"triangle", {32, 64, 128}}},
          [](const Device&, const Parameters&) { return true; }};
}

}  // namespace

const TuningSpace& space_of(const detail::ElementType& type) {
  static const auto& spaces = *new std::array{make_space("solve.f32"), make_space("solve.f64")};
  return spaces[type.size == sizeof(float) ? 0 : 1];
}

Plan::Plan(const Queue& ordered, const detail::ElementType& type)
    : queue{ordered},
      element{type},
      variant{variant_for(ordered.context().device())},
      lanes{(serial() ? 64 : 16) / type.size},
      across{serial() ? 1U : 32U},
      down{serial() ? 1U : 8U},
      register_bytes{forced_or("solve", "register_bytes", 512)} {
  const Parameters& parameters = *tuned(queue.context().device(), space_of(type));
  block = forced_or("solve", "block", static_cast<std::size_t>(parameters.at("block")));
  triangle_order = static_cast<std::size_t>(parameters.at("triangle"));
  // A group keeps the triangle in local memory, with some rows more.
  while (!serial() && triangle_order * (triangle_order + 16) * element.size > local_bytes())
    triangle_order /= 2;
}

Kernel Plan::kernel(std::string_view file, std::string_view name, Macros macros, Macros more) const {
  KernelKey key{"solve", file, name, element.size, lanes};
  for (const Macros list : {macros, more}) {
    for (const auto& macro : list) key.add(macro.second);
  }
  return library_kernel(queue.context(), key, [&] {
    Defines defines{{"REAL_BYTES", std::to_string(element.size)}, {"LANES", std::to_string(lanes)}};
    for (const Macros list : {macros, more}) {
      for (const auto& [macro, value] : list) defines.emplace(macro, std::to_string(value));
    }
    return KernelSource{
        .file = fmt::format("algo/solve/kernels/{}", file), .name = std::string{name}, .options = {defines}};
  });
}

Grouped Plan::grouped_kernel(std::string_view file, std::string_view name, std::size_t widest,
                             std::size_t height, Macros macros) const {
  // A width of 1 would select a CPU's code. A group that is too large for two is refused at its launch.
  const auto width = [&](std::size_t items) {
    return serial() ? 1 : std::max<std::size_t>(items / height, 2);
  };
  const FittedKernel fitted = fit_group(queue.context().device(), widest * height, [&](std::size_t items) {
    return kernel(file, name, macros, {{"ACROSS", width(items)}, {"DOWN", height}});
  });
  return {fitted.kernel, width(fitted.group), height};
}

Grouped Plan::square_kernel(std::string_view file, std::string_view name, std::string_view side,
                            Macros macros) const {
  const auto side_of = [](std::size_t items) -> std::size_t {
    return items >= 256 ? 16 : items >= 64 ? 8 : items >= 16 ? 4 : 1;
  };
  const FittedKernel fitted = fit_group(queue.context().device(), across * down, [&](std::size_t items) {
    return kernel(file, name, macros, {{side, side_of(items)}});
  });
  return {fitted.kernel, side_of(fitted.group), side_of(fitted.group)};
}

std::vector<double> Plan::read(const detail::Region& reals) const {
  if (element.size == sizeof(double)) return queue.read(Buffer<double>{reals});
  const std::vector<float> floats = queue.read(Buffer<float>{reals});
  return {floats.begin(), floats.end()};
}

MatrixView Plan::upload(const std::vector<double>& values, std::size_t columns) const {
  const detail::Region region = temporary(values.size());
  if (single()) {
    queue.write(Buffer<float>{region}, std::vector<float>(values.begin(), values.end()));
  } else {
    queue.write(Buffer<double>{region}, values);
  }
  return MatrixView::of(region, values.size() / columns, columns);
}

std::vector<double> Plan::download(const MatrixView& matrix) const {
  const std::vector<double> all = read(matrix.region);
  std::vector<double> values;
  values.reserve(matrix.rows * matrix.columns);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const double* row = &all[i * matrix.stride];
    values.insert(values.end(), row, row + matrix.columns);
  }
  return values;
}

std::size_t Plan::first_part(std::size_t extent, std::size_t leaf) const {
  // Whole tiles of the product, and whole triangles, where there is room for them.
  const std::size_t step = extent > 128           ? std::max<std::size_t>(leaf, 128)
                           : extent > panel_width ? std::max(leaf, panel_width)
                                                  : leaf;
  return std::min(round_up(extent / 2, step), round_up(block, step));
}

void subtract_product(const Plan& plan, const MatrixView& a, const MatrixView& b, const MatrixView& c,
                      Triangle wanted) {
  // On a CPU, a few last columns such as the probes would cost gemm a whole panel of several vectors.
  const std::size_t rest = c.columns % panel_width;
  const std::size_t narrow = plan.serial() && c.columns > 1 && rest <= plan.lanes ? rest : 0;
  const std::size_t wide = c.columns - narrow;
  if (wide > 0) {
    multiply(plan.queue, a, b.block(0, 0, b.rows, wide), c.block(0, 0, c.rows, wide),
             {.alpha = -1, .beta = 1, .triangle = wanted});
  }
  if (narrow == 0) return;
  // Rows are padded to whole vectors, so there is always a second column.
  const std::size_t rows_at_once = narrow <= 2 ? 8 * plan.lanes : 16;
  const Kernel kernel = narrow <= 2
                            ? plan.kernel("two_columns.cl", "subtract_two_columns", {{"ROWS", rows_at_once}})
                            : plan.kernel("narrow.cl", "subtract_narrow", {{"ROWS", rows_at_once}});
  plan.queue.launch(kernel, Range{divide_up(c.rows, rows_at_once)}.group(1), a.region, a.row_step(),
                    a.column_step(), a.rows, a.columns, b.block(0, wide, b.rows, narrow).region, b.stride,
                    c.block(0, wide, c.rows, narrow).region, c.stride);
}

}  // namespace kernwerk::solve_parts
