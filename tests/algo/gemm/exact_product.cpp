#include "exact_product.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace kernwerk::gemm_parts {
namespace {

using Number = std::complex<double>;

Half to_half(double value) {
  constexpr std::array<std::uint16_t, 4> magnitudes{0, 0x3c00, 0x4000, 0x4200};
  if (std::isnan(value)) return {0x7e00};
  return {static_cast<std::uint16_t>(magnitudes.at(static_cast<std::size_t>(std::abs(value))) |
                                     (value < 0 ? 0x8000 : 0))};
}

template <class Convert>
detail::Region upload(const Context& context, const std::vector<Number>& values, Convert convert) {
  std::vector<decltype(convert(Number{}))> converted;
  converted.reserve(values.size());
  for (const Number& value : values) converted.push_back(convert(value));
  return region_of(Buffer{context, converted});
}

detail::Region upload(const Context& context, const std::vector<Number>& values, Type type) {
  switch (type) {
    case Type::f32:
      return upload(context, values, [](Number x) { return static_cast<float>(x.real()); });
    case Type::f64:
      return upload(context, values, [](Number x) { return x.real(); });
    case Type::c32:
      return upload(context, values, [](Number x) { return std::complex<float>{x}; });
    case Type::c64:
      return upload(context, values, [](Number x) { return x; });
    case Type::f16:
      return upload(context, values, [](Number x) { return to_half(x.real()); });
    case Type::bf16:
      break;
  }
  return upload(context, values, [](Number x) {
    return BFloat16{
        static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(x.real())) >> 16)};
  });
}

template <class T>
std::vector<Number> download(const Queue& queue, const detail::Region& region) {
  const std::vector<T> values = queue.read(Buffer<T>{region});
  return {values.begin(), values.end()};
}

/// Matrix a (0), b (1) or c (2) of a case.
struct HostMatrix {
  HostMatrix(const Case& of, unsigned which, std::size_t height, std::size_t width)
      : rows{height},
        columns{width},
        count{of.single >> which & 1 ? 1 : of.count},
        margin{of.margin},
        by_columns{(of.column_major >> which & 1) != 0},
        conjugated{is_complex(of.type) && (of.conjugated >> which & 1) != 0},
        stride{(by_columns ? rows : columns) + margin},
        batch_stride{(by_columns ? columns : rows) * stride + margin},
        type{which == 2 && is_half(of.type) ? Type::f32 : of.type},
        values(count * batch_stride + margin + 64, which == 2 ? 99 : NAN) {
    std::minstd_rand engine{which + 1};
    const auto draw = [&] { return static_cast<double>(engine() % 7) - 3; };
    for_each([&](std::size_t matrix, std::size_t i, std::size_t j) {
      Number& value = at(matrix, i, j);
      value = which == 2 && of.options.beta == 0.0 ? NAN : draw();
      if (is_complex(type)) value.imag(draw());
    });
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t matrix = 0; matrix < count; ++matrix) {
      for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t j = 0; j < columns; ++j) visit(matrix, i, j);
      }
    }
  }

  Number& at(std::size_t matrix, std::size_t i, std::size_t j) {
    return values[margin + (count == 1 ? 0 : matrix) * batch_stride +
                  (by_columns ? j * stride + i : i * stride + j)];
  }
  Number read(std::size_t matrix, std::size_t i, std::size_t j) {
    return conjugated ? std::conj(at(matrix, i, j)) : at(matrix, i, j);
  }

  MatrixView view(const detail::Region& region) const {
    const MatrixView plain = MatrixView::of(region.view(margin, values.size() - margin), rows, columns,
                                            {by_columns ? Layout::column_major : Layout::row_major, stride})
                                 .batch(count, batch_stride);
    return conjugated ? plain.transposed().adjoint() : plain;
  }

  std::size_t rows, columns, count, margin;
  bool by_columns, conjugated;
  std::size_t stride, batch_stride;
  Type type;
  std::vector<Number> values;
};

std::string text_of(const Case& c) {
  return fmt::format(
      "{} {} {}x{}x{}, column-major {}, conjugated {}, single {}, count {}, margin {}, triangle {}, slices "
      "{}",
      c.variant ? variant_names[static_cast<std::size_t>(*c.variant)] : "chosen",
      type_names[static_cast<std::size_t>(c.type)], c.m, c.n, c.k, c.column_major, c.conjugated, c.single,
      c.count, c.margin, static_cast<int>(c.options.triangle), c.slices);
}

}  // namespace

testing::AssertionResult is_exact(const Queue& queue, const Case& product) {
  const Context& context = queue.context();
  HostMatrix a{product, 0, product.m, product.k}, b{product, 1, product.k, product.n},
      c{product, 2, product.m, product.n};
  const detail::Region result = upload(context, c.values, c.type);
  if (product.variant && !offers(context.device(), *product.variant, product.type)) {
    return testing::AssertionFailure() << text_of(product) << ": the device lacks this variant";
  }
  const Forced forced{"gemm",
                      product.variant ? name_of(*product.variant) : "",
                      {{"slices", product.slices}, {"workspace_bytes", product.workspace_bytes}}};
  multiply(queue, a.view(upload(context, a.values, a.type)), b.view(upload(context, b.values, b.type)),
           c.view(result), product.options);

  const Multiply& options = product.options;
  c.for_each([&](std::size_t matrix, std::size_t i, std::size_t j) {
    if ((options.triangle == Triangle::lower && j > i) || (options.triangle == Triangle::upper && j < i))
      return;
    Number sum;
    for (std::size_t k = 0; k < product.k; ++k) sum += a.read(matrix, i, k) * b.read(matrix, k, j);
    Number& element = c.at(matrix, i, j);
    element = options.alpha * sum + (options.beta == 0.0 ? 0 : options.beta * element);
  });

  constexpr std::array by_type{&download<float>, &download<double>, &download<std::complex<float>>,
                               &download<Number>};
  const std::vector<Number> found = by_type.at(static_cast<std::size_t>(c.type))(queue, result);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == c.values[i] || (std::isnan(found[i].real()) && std::isnan(c.values[i].real()))) continue;
    return testing::AssertionFailure()
           << text_of(product) << ": element " << i << " of the buffer, whose stride is " << c.stride
           << ", is " << found[i] << ", not " << c.values[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace kernwerk::gemm_parts
