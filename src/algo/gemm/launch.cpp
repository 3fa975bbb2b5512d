#include "algo/gemm/launch.hpp"

#include <algorithm>

namespace kernwerk::gemm_parts {
namespace {

int band_limit(std::ptrdiff_t limit) {
  constexpr auto far = static_cast<std::ptrdiff_t>(2 * max_extent);
  return static_cast<int>(std::clamp(limit, -far, far));
}

long batch_step(const MatrixView& matrix) {
  return matrix.count == 1 ? 0 : static_cast<long>(matrix.batch_stride);
}

bool along_k(const MatrixView& operand) { return operand.column_step() == 1; }

bool consists_of_runs(const MatrixView& operand) {
  return lines_are_aligned(operand) &&
         (along_k(operand) ? operand.columns : operand.rows) * operand.region.element.size % 16 == 0;
}

}  // namespace

Launch::Launch(const Problem& of, std::size_t slices)
    : problem{of},
      c{of.c.region},
      doubles{of.alpha, of.beta},
      floats{std::complex<float>{of.alpha}, std::complex<float>{of.beta}} {
  const std::size_t slice_k = round_up(divide_up(std::max<std::size_t>(of.k(), 1), slices), slice_step);
  product = {.a = operand_of(of.a),
             .b = operand_of(of.b),
             .c_row_step = static_cast<long>(of.c.row_step()),
             .c_batch_step = batch_step(of.c),
             .m = static_cast<int>(of.m()),
             .n = static_cast<int>(of.n()),
             .k = static_cast<int>(of.k()),
             .count = static_cast<int>(of.c.count),
             .slices = static_cast<int>(divide_up(of.k(), slice_k)),
             .slice_k = static_cast<int>(slice_k),
             .lowest = band_limit(of.lowest),
             .highest = band_limit(of.highest),
             .c_aligned = lines_are_aligned(of.c)};
}

detail::Argument Launch::number(std::size_t which) const {
  // A complex number starts with its real part.
  const void* value = is_double(problem.type()) ? static_cast<const void*>(&doubles[which]) : &floats[which];
  return {detail::Argument::Kind::value, value, problem.c.region.element};
}

Operand operand_of(const MatrixView& matrix) {
  return {static_cast<long>(matrix.row_step()), static_cast<long>(matrix.column_step()), batch_step(matrix),
          matrix.conjugated ? -1 : 1};
}

detail::Region stored(const MatrixView& matrix) {
  return is_half(type_of(matrix)) ? matrix.region.as(detail::element_type<std::uint16_t>) : matrix.region;
}

bool lines_are_aligned(const MatrixView& matrix) {
  const std::size_t steps = matrix.stride | static_cast<std::size_t>(batch_step(matrix));
  return alignment_of(matrix.region) >= 16 && steps * matrix.region.element.size % 16 == 0;
}

Switches switches_of(const Problem& problem) {
  return {along_k(problem.a), along_k(problem.b),
          !is_half(problem.type()) && consists_of_runs(problem.a) && consists_of_runs(problem.b)};
}

Kernel product_kernel(const Context& context, std::string_view file, std::string_view name, Type type,
                      const Parameters& parameters, const Switches& switches) {
  KernelKey key{"gemm", file, name, type, switches};
  for (const auto& parameter : parameters) key.add(parameter.second);
  return library_kernel(context, key, [&] {
    constexpr std::array type_macros{"F32", "F64", "C32", "C64", "F16", "BF16"};
    Defines defines{{type_macros[static_cast<std::size_t>(type)], "1"},
                    {"A_ALONG_K", switches.a_along_k ? "1" : "0"},
                    {"B_ALONG_K", switches.b_along_k ? "1" : "0"},
                    {"ALIGNED", switches.aligned ? "1" : "0"}};
    defines = with_macros(std::move(defines), parameters);
    if (capabilities_of(context.device()).delays_arithmetic) defines["DELAYS_ARITHMETIC"] = "1";
    if (switches.turned) std::swap(defines["TILE_M"], defines["TILE_N"]);
    return KernelSource{.file = std::string{"algo/gemm/kernels/"}.append(file),
                        .name = std::string{name},
                        .options = {defines}};
  });
}

MatrixView aligned_copy(const Queue& queue, const MatrixView& matrix, Layout layout,
                        const detail::ElementType& element) {
  if (layout == Layout::column_major) {
    return aligned_copy(queue, matrix.transposed(), Layout::row_major, element).transposed();
  }
  const std::size_t stride = round_up(matrix.columns, 16 / element.size);
  const detail::Region memory = detail::temporary(queue, element, matrix.count * matrix.rows * stride);
  MatrixView copy =
      MatrixView::of(memory, matrix.rows, matrix.columns, {.stride = stride}).batch(matrix.count, 0);
  copy_matrix(queue, matrix, copy);
  return copy;
}

}  // namespace kernwerk::gemm_parts
