#pragma once

/// @file
/// A view of a buffer or an array as a matrix.

#include <cstddef>
#include <optional>
#include <utility>

#include <kernwerk/array.hpp>

namespace kernwerk {

/// Whether the elements of a row or those of a column follow each other in memory.
enum class Layout { row_major, column_major };

/// How a matrix lies in its buffer.
struct MatrixOptions {
  Layout layout = Layout::row_major;
  Size stride = 0;  ///< Elements from row to row, or from column to column if column-major; 0 if they touch.
};

namespace detail {

/// An array of up to three axes, in the terms of the matrix kernels. Element (i, j) of matrix b is
/// `region[b * batch_stride + i * row_step() + j * column_step()]`.
struct KERNWERK_API MatrixView {
  Region region;  ///< From the first element to at least the last.
  std::size_t rows = 0;
  std::size_t columns = 0;
  Layout layout = Layout::row_major;
  std::size_t stride = 0;
  std::size_t count = 1;
  std::size_t batch_stride = 0;
  bool conjugated = false;

  static MatrixView of(const Region& region, std::size_t rows, std::size_t columns,
                       const MatrixOptions& options = {});
  /// Of an array of two or three axes, if its strides allow.
  static std::optional<MatrixView> of(const Array& array);
  /// Throws where that gives nothing, and if the elements are of another type.
  static MatrixView of(const Array& array, DType dtype);

  /// The elements as memory holds them. The array has three axes unless `count` is 1.
  Array stored() const;
  /// The same, but throws if they are `conjugated`.
  Array array() const;

  std::size_t row_step() const { return layout == Layout::row_major ? stride : 1; }
  std::size_t column_step() const { return layout == Layout::row_major ? 1 : stride; }
  bool empty() const { return rows == 0 || columns == 0 || count == 0; }

  MatrixView block(std::size_t row, std::size_t column, std::size_t height, std::size_t width) const;
  MatrixView transposed() const;
  MatrixView adjoint() const;
  MatrixView batch(std::size_t matrices, std::size_t step) const;
};

}  // namespace detail

/// A buffer's elements seen as a matrix, or as a batch of matrices of one shape. No member copies elements.
template <class T>
class Matrix {
 public:
  explicit Matrix(detail::MatrixView view) : view_{std::move(view)} {}

  /// An array of the shape (rows, columns), or a batch of the shape (count, rows, columns). Throws unless its
  /// type is `T`, its rows or its columns are contiguous, and they ascend in memory.
  explicit Matrix(const Array& array) : view_{detail::MatrixView::of(array, dtype_of<T>)} {}

  /// The same elements. The array has three axes unless `count()` is 1. Throws for the adjoint of a complex
  /// matrix, because no array reads as the conjugate of its memory.
  operator Array() const { return view_.array(); }

  std::size_t rows() const { return view_.rows; }
  std::size_t columns() const { return view_.columns; }
  Layout layout() const { return view_.layout; }
  std::size_t stride() const { return view_.stride; }
  std::size_t count() const { return view_.count; }  ///< The matrices in a batch, or else 1.

  /// The part of so many rows and columns that starts at (`row`, `column`).
  Matrix block(Size row, Size column, Size rows, Size columns) const {
    return Matrix{view_.block(row, column, rows, columns)};
  }
  /// The same elements, with rows and columns exchanged.
  Matrix transposed() const { return Matrix{view_.transposed()}; }

  /// The conjugate transpose, which can be read but not written.
  Matrix adjoint() const { return Matrix{view_.adjoint()}; }

  /// This matrix and those that follow it in the buffer, `stride` elements apart; by default they touch.
  Matrix batch(Size count, Size stride = 0) const { return Matrix{view_.batch(count, stride)}; }

  friend const detail::MatrixView& view_of(const Matrix& matrix) { return matrix.view_; }

 private:
  detail::MatrixView view_;
};

/// The buffer's first elements as a matrix. Throws if it has too few.
template <class T>
Matrix<T> matrix(const Buffer<T>& buffer, Size rows, Size columns, const MatrixOptions& options = {}) {
  return Matrix<T>{detail::MatrixView::of(region_of(buffer), rows, columns, options)};
}

}  // namespace kernwerk
