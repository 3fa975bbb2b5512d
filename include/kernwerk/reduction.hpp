#pragma once

/// @file
/// What the reductions share: their axes, their options and the types of their results.

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernwerk/array_expression.hpp>
#include <kernwerk/matrix.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

/// The axes that a reduction combines: `Along{0}`, `Along{1, -1}` or `Along::all()`. The result has the
/// others.
class Along {
 public:
  template <std::integral... Rest>
  explicit Along(int axis, Rest... rest) : axes_{Axes{axis, static_cast<int>(rest)...}} {}
  /// With an empty list, each element is reduced alone.
  explicit Along(const Axes& axes) : axes_{axes} {}
  static Along all() { return Along{std::nullopt}; }

  /// The same, but the axes stay in the result with a length of 1, so that it broadcasts with the input.
  [[nodiscard]] Along kept() const {
    Along along = *this;
    along.keeps_axes_ = true;
    return along;
  }

  /// Nothing stands for all axes.
  const std::optional<Axes>& axes() const { return axes_; }
  bool keeps_axes() const { return keeps_axes_; }

 private:
  explicit Along(std::nullopt_t) {}

  std::optional<Axes> axes_;
  bool keeps_axes_ = false;
};

/// The shape of a reduction's result. Throws if an axis does not exist, or is named twice.
KERNWERK_API Shape result_shape(const Shape& input, const Along& along);

/// One value for each reduction. `custom` stands for `kw::reduce`.
enum class Reducer : std::uint8_t { sum, mean, variance, minimum, maximum, argmin, argmax, custom };

/// The type of a reduction's result.
constexpr DType result_type(Reducer reducer, DType input) {
  if (reducer == Reducer::argmin || reducer == Reducer::argmax) return DType::uint64;
  if (is_floating(input) || is_complex(input)) return input;
  if (reducer == Reducer::mean || reducer == Reducer::variance) return DType::float64;
  if (reducer != Reducer::sum) return input;
  const bool is_signed =
      input == DType::int8 || input == DType::int16 || input == DType::int32 || input == DType::int64;
  return is_signed ? DType::int64 : DType::uint64;
}

/// Options of `minimum`, `maximum`, `argmin` and `argmax`.
struct ExtremeOptions {
  std::vector<Event> after;
  bool skip_nan = false;  ///< Otherwise the first NaN is both the minimum and the maximum.
};

/// Options of `variance`.
struct VarianceOptions {
  std::vector<Event> after;
  bool sample = false;  ///< Divides by one less than the count.
};

/// An element and its position, as `argmin` and `argmax` return them.
template <class T>
struct Indexed {
  T value;
  std::uint64_t index;
};

namespace detail {

struct Reduction {
  Reduction(Reducer kind, const CommandOptions& options) : reducer{kind}, after{options.after} {}
  Reduction(Reducer kind, const ExtremeOptions& options)
      : reducer{kind}, after{options.after}, skip_nan{options.skip_nan} {}
  Reduction(Reducer kind, const VarianceOptions& options)
      : reducer{kind}, after{options.after}, sample{options.sample} {}
  /// The identity has the input's type.
  Reduction(std::string_view its_code, const void* its_identity, const CommandOptions& options)
      : reducer{Reducer::custom}, after{options.after}, code{its_code}, identity{its_identity} {}

  Reducer reducer;
  const std::vector<Event>& after;
  bool skip_nan = false;
  bool sample = false;
  std::string_view code;
  const void* identity = nullptr;
  /// The input's type as the caller sees it, if the term has already been widened from that.
  std::optional<DType> given_type;
};

/// A term, and how a typed reduction goes over it.
struct Reduced {
  Term term;
  Shape shape;  ///< The term's own, or else the rows and columns that its one axis is read as.
  Along along;
};

KERNWERK_API Reduced rows_of(const MatrixView& matrix);
KERNWERK_API Reduced lines_of(const Term& term, std::size_t rows, std::size_t columns, int axis);

KERNWERK_API Event reduce_into(const Queue& queue, const Reduced& input, const Reduction& reduction,
                               const Region& result);
KERNWERK_API Event reduce_into(const Queue& queue, const Term& term, const Along& along,
                               const Reduction& reduction, const Array& result);
KERNWERK_API Array reduce_to_array(const Queue& queue, const Term& term, const Along& along,
                                   const Reduction& reduction);
/// Returns the position of an extreme. `value` gets the extreme itself, for `argmin` and `argmax` too.
KERNWERK_API std::uint64_t reduce_to_host(const Queue& queue, const Term& term, const Reduction& reduction,
                                          void* value);
KERNWERK_API Indexed<Number> reduce_to_number(const Queue& queue, const Term& term,
                                              const Reduction& reduction);

/// A dot product, as the sum of a term that is wide enough.
struct KERNWERK_API Products {
  Products(const ArrayExpression& a, const ArrayExpression& b, const CommandOptions& options);

  Term term;
  Reduction sum;
};

}  // namespace detail

/// The rows or the columns of a matrix.
template <class T>
class Lines {
 public:
  using value_type = T;

  explicit Lines(detail::Reduced lines) : lines_{std::move(lines)} {}
  friend const detail::Reduced& reduced_of(const Lines& lines) { return lines.lines_; }

 private:
  detail::Reduced lines_;
};

/// Makes a reduction give one result for each row.
template <class T>
Lines<T> each_row(const Matrix<T>& matrix) {
  return Lines<T>{detail::rows_of(view_of(matrix))};
}
/// Makes a reduction give one result for each column.
template <class T>
Lines<T> each_column(const Matrix<T>& matrix) {
  return each_row(matrix.transposed());
}

/// The rows of an array that holds a row-major matrix.
template <detail::Sequence A>
auto each_row(const A& array, Size rows, Size columns) {
  return Lines<detail::Value<A>>{detail::lines_of(detail::term(array), rows, columns, 1)};
}
/// The columns of an array that holds a row-major matrix.
template <detail::Sequence A>
auto each_column(const A& array, Size rows, Size columns) {
  return Lines<detail::Value<A>>{detail::lines_of(detail::term(array), rows, columns, 0)};
}

}  // namespace kernwerk
