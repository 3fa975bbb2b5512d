#include "algo/gemm/matrix.hpp"

#include <algorithm>
#include <cstdint>

#include "runtime/library.hpp"
#include "runtime/memory/arrays.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using detail::MatrixView;

/// A line is a row of a row-major matrix, or a column of a column-major one.
std::size_t line_count(const MatrixView& m) { return m.layout == Layout::row_major ? m.rows : m.columns; }
std::size_t line_length(const MatrixView& m) { return m.layout == Layout::row_major ? m.columns : m.rows; }

/// What is too large for a stride is too large for any buffer.
std::ptrdiff_t as_stride(std::size_t step) {
  return static_cast<std::ptrdiff_t>(std::min<std::size_t>(step, PTRDIFF_MAX));
}

/// The array's constructor checks the bounds.
MatrixView checked(MatrixView m) {
  m.stored();
  return m;
}

}  // namespace

MatrixView MatrixView::of(const Region& region, std::size_t rows, std::size_t columns,
                          const MatrixOptions& options) {
  MatrixView m{region, rows, columns, options.layout, options.stride};
  if (m.stride == 0) m.stride = line_length(m);
  if (m.stride < line_length(m)) {
    fail(ErrorKind::invalid_argument, "matrix: stride {} is less than a {} of {} elements", m.stride,
         m.layout == Layout::row_major ? "row" : "column", line_length(m));
  }
  return checked(m);
}

std::optional<MatrixView> MatrixView::of(const Array& array) {
  if (array.rank() != 2 && array.rank() != 3) return std::nullopt;
  const std::size_t row_axis = array.rank() - 2;
  const Strides& strides = array.strides();
  MatrixView m{span_of(array), array.shape()[row_axis], array.shape()[row_axis + 1]};
  if (array.rank() == 3 && array.shape()[0] != 1) {
    if (strides[0] <= 0) return std::nullopt;
    m.count = array.shape()[0];
    m.batch_stride = static_cast<std::size_t>(strides[0]);
  }
  // The stride of an axis of length 1 is free. It is kept if it can be, so that a Matrix comes back
  // unchanged.
  for (const bool keeps_strides : {true, false}) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      m.layout = layout;
      std::ptrdiff_t between = strides[row_axis], within = strides[row_axis + 1];
      if (layout == Layout::column_major) std::swap(between, within);
      if (!keeps_strides && line_count(m) == 1) between = as_stride(line_length(m));
      if (!keeps_strides && line_length(m) == 1) within = 1;
      m.stride = static_cast<std::size_t>(between);
      if (within == 1 && between >= as_stride(line_length(m))) return m;
    }
  }
  return std::nullopt;
}

MatrixView MatrixView::of(const Array& array, DType dtype) {
  if (array.dtype() != dtype) {
    fail(ErrorKind::invalid_argument, "matrix: the array holds {}, not {}", name_of(array.dtype()),
         name_of(dtype));
  }
  if (const auto view = of(array)) return *view;
  if (array.rank() != 2 && array.rank() != 3) {
    fail(ErrorKind::invalid_argument, "matrix: the shape {} has neither 2 nor 3 axes",
         tuple_text(array.shape()));
  }
  fail(ErrorKind::invalid_argument,
       "matrix: the shape {} with strides {} has no contiguous rows or columns that ascend: assign it to a "
       "new array first",
       tuple_text(array.shape()), tuple_text(array.strides()));
}

Array MatrixView::stored() const {
  const std::ptrdiff_t down = as_stride(row_step()), across = as_stride(column_step());
  if (count == 1) return {region, region.element, Shape{rows, columns}, Strides{down, across}, 0};
  return {region, region.element, Shape{count, rows, columns}, Strides{as_stride(batch_stride), down, across},
          0};
}

Array MatrixView::array() const {
  if (conjugated) {
    fail(ErrorKind::invalid_argument,
         "matrix: a complex adjoint is conjugated, so it can neither be written nor become an array");
  }
  return stored();
}

MatrixView MatrixView::block(std::size_t row, std::size_t column, std::size_t height,
                             std::size_t width) const {
  if (row > rows || height > rows - row || column > columns || width > columns - column) {
    fail(ErrorKind::invalid_argument,
         "matrix: a block of {} rows by {} columns at row {}, column {} leaves {}", height, width, row,
         column, shape_text(*this));
  }
  MatrixView m = *this;
  m.rows = height;
  m.columns = width;
  const std::size_t skipped =
      m.empty() ? 0 : (row * row_step() + column * column_step()) * region.element.size;
  m.region.offset += skipped;
  m.region.bytes -= skipped;
  return m;
}

MatrixView MatrixView::transposed() const {
  MatrixView m = *this;
  std::swap(m.rows, m.columns);
  m.layout = layout == Layout::row_major ? Layout::column_major : Layout::row_major;
  return m;
}

MatrixView MatrixView::adjoint() const {
  MatrixView m = transposed();
  m.conjugated = region.element.lanes == 2 && !conjugated;
  return m;
}

MatrixView MatrixView::batch(std::size_t matrices, std::size_t step) const {
  if (count != 1) fail(ErrorKind::invalid_argument, "matrix: this is {} already", shape_text(*this));
  MatrixView m = *this;
  m.count = matrices;
  m.batch_stride = step;
  if (step == 0 && __builtin_mul_overflow(line_count(m), stride, &m.batch_stride)) m.batch_stride = SIZE_MAX;
  if (matrices == 1) m.batch_stride = 0;
  return checked(m);
}

std::string shape_text(const MatrixView& matrix) {
  const std::string one = fmt::format("{} rows by {} columns", matrix.rows, matrix.columns);
  return matrix.count == 1 ? one : fmt::format("a batch of {} of {}", matrix.count, one);
}

void require_usable(const Queue& queue, const Array& matrix, std::string_view what) {
  if (matrix.empty()) return;
  require_context(queue, span_of(matrix), what);
  const Device& device = queue.context().device();
  if (element_of(matrix).scalar == detail::Scalar::f64 && !device.properties().fp64) {
    fail(ErrorKind::unsupported, "{} holds doubles, which {} ({}) lacks", what, device.id(), device.name());
  }
}

}  // namespace kernwerk
