#include "algo/gemm/matrix.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "runtime/library.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using detail::MatrixView;

/// A line is a row of a row-major matrix, or a column of a column-major one.
std::size_t line_count(const MatrixView& m) { return m.layout == Layout::row_major ? m.rows : m.columns; }
std::size_t line_length(const MatrixView& m) { return m.layout == Layout::row_major ? m.columns : m.rows; }

std::size_t saturating_multiply_add(std::size_t a, std::size_t b, std::size_t c) {
  std::size_t result = 0;
  const bool overflow = __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
  return overflow ? std::numeric_limits<std::size_t>::max() : result;
}

/// Elements from the first to the last.
std::size_t span(const MatrixView& m) {
  if (m.empty()) return 0;
  return saturating_multiply_add(m.count - 1, m.batch_stride,
                                 saturating_multiply_add(line_count(m) - 1, m.stride, line_length(m)));
}

MatrixView checked(MatrixView m) {
  const std::size_t available = m.region.bytes / m.region.element.size;
  if (span(m) > available) {
    fail(ErrorKind::invalid_argument, "matrix: {} with stride {} needs {} elements, but the buffer has {}",
         shape_text(m), m.stride, span(m), available);
  }
  return m;
}

/// The address of every line, in ascending order.
std::vector<std::size_t> line_starts(const MatrixView& m) {
  std::vector<std::size_t> starts;
  starts.reserve(m.count * line_count(m));
  const std::size_t first = location_of(m.region).address;
  for (std::size_t matrix = 0; matrix < m.count; ++matrix) {
    for (std::size_t line = 0; line < line_count(m); ++line) {
      starts.push_back(first + (matrix * m.batch_stride + line * m.stride) * m.region.element.size);
    }
  }
  if (!std::ranges::is_sorted(starts)) std::ranges::sort(starts);
  return starts;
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
  m.batch_stride = step != 0 ? step : saturating_multiply_add(line_count(m), stride, 0);
  if (matrices == 1) m.batch_stride = 0;
  return checked(m);
}

std::string shape_text(const MatrixView& matrix) {
  const std::string one = fmt::format("{} rows by {} columns", matrix.rows, matrix.columns);
  return matrix.count == 1 ? one : fmt::format("a batch of {} of {}", matrix.count, one);
}

bool share_elements(const MatrixView& a, const MatrixView& b) {
  if (a.empty() || b.empty() || !overlap(a.region.view(0, span(a)), b.region.view(0, span(b)))) return false;
  const std::vector<std::size_t> starts = line_starts(a);
  const std::size_t a_bytes = line_length(a) * a.region.element.size;
  const std::size_t b_bytes = line_length(b) * b.region.element.size;
  auto next = starts.begin();
  for (const std::size_t start : line_starts(b)) {
    while (next != starts.end() && *next + a_bytes <= start) ++next;
    if (next != starts.end() && *next < start + b_bytes) return true;
  }
  return false;
}

void require_usable(const Queue& queue, const MatrixView& matrix, std::string_view what) {
  if (matrix.empty()) return;
  require_context(queue, matrix.region, what);
  const Device& device = queue.context().device();
  if (matrix.region.element.scalar == detail::Scalar::f64 && !device.properties().fp64) {
    fail(ErrorKind::unsupported, "{} holds doubles, which {} ({}) lacks", what, device.id(), device.name());
  }
}

void require_writable(const MatrixView& matrix, std::string_view what) {
  if (matrix.conjugated) fail(ErrorKind::invalid_argument, "{} is conjugated, so it cannot be written", what);
  if (matrix.empty() || matrix.count == 1) return;
  if (matrix.batch_stride >= (line_count(matrix) - 1) * matrix.stride + line_length(matrix)) return;
  const std::vector<std::size_t> starts = line_starts(matrix);
  const std::size_t bytes = line_length(matrix) * matrix.region.element.size;
  if (std::ranges::adjacent_find(starts, [&](auto x, auto y) { return y - x < bytes; }) != starts.end()) {
    fail(ErrorKind::invalid_argument, "{} is {} that overlap, {} elements apart", what, shape_text(matrix),
         matrix.batch_stride);
  }
}

}  // namespace kernwerk
