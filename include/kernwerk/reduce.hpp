#pragma once

/// @file
/// Sums, means, extremes and other reductions.
///
/// Every reduction has two forms. One blocks and returns the result. The other leaves it in a buffer of one
/// element; given each_row or each_column, it leaves one for each line.

#include <cstdint>
#include <vector>

#include <kernwerk/expression.hpp>
#include <kernwerk/matrix.hpp>

namespace kernwerk {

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

/// Element i of line l is element `l * line_step + i * step` of the term.
struct LineSet {
  Term term;
  std::size_t count = 1;
  std::size_t length = 0;
  std::size_t line_step = 0;
  std::size_t step = 1;
};

struct Reduction {
  enum class Kind { sum, mean, variance, minimum, maximum, custom };

  Kind kind = Kind::sum;
  const std::vector<Event>& after;
  bool skip_nan = false;
  bool sample = false;
  std::string_view code{};
  const void* identity = nullptr;
};

KERNWERK_API LineSet rows_of(const MatrixView& matrix);
KERNWERK_API LineSet lines_of(const Term& term, std::size_t rows, std::size_t columns, bool each_row);

/// Either of `values` and `positions` may be null.
KERNWERK_API Event reduce(const Queue& queue, const LineSet& lines, const Reduction& reduction,
                          const Region* values, const Region* positions = nullptr);
/// Returns the position of an extreme.
KERNWERK_API std::uint64_t reduce_to_host(const Queue& queue, const Term& term, const Reduction& reduction,
                                          const ElementType& type, void* value);

}  // namespace detail

/// The rows or the columns of a matrix.
template <class T>
class Lines {
 public:
  using value_type = T;

  explicit Lines(detail::LineSet lines) : lines_{std::move(lines)} {}
  friend const detail::LineSet& line_set(const Lines& lines) { return lines.lines_; }

 private:
  detail::LineSet lines_;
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
  return Lines<detail::Value<A>>{detail::lines_of(detail::term(array), rows, columns, true)};
}
/// The columns of an array that holds a row-major matrix.
template <detail::Sequence A>
auto each_column(const A& array, Size rows, Size columns) {
  return Lines<detail::Value<A>>{detail::lines_of(detail::term(array), rows, columns, false)};
}

namespace detail {

template <class A>
concept Reducible = Sequence<A> || std::same_as<A, Lines<typename A::value_type>>;
template <class A>
concept OfNumbers = Reducible<A> && HostNumber<typename A::value_type>;
template <class A>
concept OfReals = OfNumbers<A> && !Complex<typename A::value_type>;

template <class T>
using Total = std::conditional_t<
    std::is_integral_v<T>,
    std::conditional_t<std::is_signed_v<T> || std::is_same_v<T, char>, std::int64_t, std::uint64_t>, T>;

template <Sequence A>
LineSet line_set(const A& array) {
  return {.term = term(array), .length = array.size()};
}

template <class T, Sequence A>
Indexed<T> reduced(const Queue& queue, const A& input, const Reduction& reduction) {
  Indexed<T> result{};
  result.index = reduce_to_host(queue, term(input), reduction, element_type<T>, &result.value);
  return result;
}

template <Reducible A>
Event reduce_into(const Queue& queue, const A& input, const Reduction& reduction, const Region* values,
                  const Region* positions = nullptr) {
  return reduce(queue, line_set(input), reduction, values, positions);
}

template <class A, class B>
auto products(const A& a, const B& b) {
  using T = Total<Common<A, B>>;
  return kernwerk::conj(cast<Operand<T, A>>(a)) * cast<Operand<T, B>>(b);
}

}  // namespace detail

/// Adds the elements. Integers are summed in 64 bits, so the sum of a comparison is a count.
template <detail::OfNumbers A>
auto sum(const Queue& queue, const A& input, const CommandOptions& options = {}) {
  using T = detail::Total<typename A::value_type>;
  return detail::reduced<T>(queue, input, {detail::Reduction::Kind::sum, options.after}).value;
}
template <detail::OfNumbers A, std::same_as<detail::Total<typename A::value_type>> T>
Event sum(const Queue& queue, const A& input, const Buffer<T>& result, const CommandOptions& options = {}) {
  return detail::reduce_into(queue, input, {detail::Reduction::Kind::sum, options.after}, &region_of(result));
}

/// The sum of `conj(a) * b`.
template <detail::Sequence A, detail::Sequence B>
auto dot(const Queue& queue, const A& a, const B& b, const CommandOptions& options = {}) {
  return sum(queue, detail::products(a, b), options);
}
template <detail::Sequence A, detail::Sequence B, class T>
Event dot(const Queue& queue, const A& a, const B& b, const Buffer<T>& result,
          const CommandOptions& options = {}) {
  return sum(queue, detail::products(a, b), result, options);
}

/// The arithmetic mean. That of integers is a double.
template <detail::OfNumbers A>
auto mean(const Queue& queue, const A& input, const CommandOptions& options = {}) {
  using T = detail::Floating<typename A::value_type>;
  return detail::reduced<T>(queue, input, {detail::Reduction::Kind::mean, options.after}).value;
}
template <detail::OfNumbers A, std::same_as<detail::Floating<typename A::value_type>> T>
Event mean(const Queue& queue, const A& input, const Buffer<T>& result, const CommandOptions& options = {}) {
  return detail::reduce_into(queue, input, {detail::Reduction::Kind::mean, options.after},
                             &region_of(result));
}

/// The mean of the squared distances from the mean. The variance of integers is a double.
template <detail::OfReals A>
auto variance(const Queue& queue, const A& input, const VarianceOptions& options = {}) {
  const detail::Reduction reduction{detail::Reduction::Kind::variance, options.after, false, options.sample};
  return detail::reduced<detail::Floating<typename A::value_type>>(queue, input, reduction).value;
}
template <detail::OfReals A, std::same_as<detail::Floating<typename A::value_type>> T>
Event variance(const Queue& queue, const A& input, const Buffer<T>& result,
               const VarianceOptions& options = {}) {
  const detail::Reduction reduction{detail::Reduction::Kind::variance, options.after, false, options.sample};
  return detail::reduce_into(queue, input, reduction, &region_of(result));
}

/// The least element and its index. Of several that are equal, it is the first.
template <detail::OfReals A>
auto argmin(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return detail::reduced<typename A::value_type>(
      queue, input, {detail::Reduction::Kind::minimum, options.after, options.skip_nan});
}
template <detail::OfReals A, std::same_as<std::uint64_t> I>
Event argmin(const Queue& queue, const A& input, const Buffer<I>& index, const ExtremeOptions& options = {}) {
  return detail::reduce_into(queue, input,
                             {detail::Reduction::Kind::minimum, options.after, options.skip_nan}, nullptr,
                             &region_of(index));
}

/// The greatest element and its index. Of several that are equal, it is the first.
template <detail::OfReals A>
auto argmax(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return detail::reduced<typename A::value_type>(
      queue, input, {detail::Reduction::Kind::maximum, options.after, options.skip_nan});
}
template <detail::OfReals A, std::same_as<std::uint64_t> I>
Event argmax(const Queue& queue, const A& input, const Buffer<I>& index, const ExtremeOptions& options = {}) {
  return detail::reduce_into(queue, input,
                             {detail::Reduction::Kind::maximum, options.after, options.skip_nan}, nullptr,
                             &region_of(index));
}

/// The least element.
template <detail::OfReals A>
auto minimum(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return argmin(queue, input, options).value;
}
template <detail::OfReals A, std::same_as<typename A::value_type> T>
Event minimum(const Queue& queue, const A& input, const Buffer<T>& result,
              const ExtremeOptions& options = {}) {
  return detail::reduce_into(
      queue, input, {detail::Reduction::Kind::minimum, options.after, options.skip_nan}, &region_of(result));
}

/// The greatest element.
template <detail::OfReals A>
auto maximum(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return argmax(queue, input, options).value;
}
template <detail::OfReals A, std::same_as<typename A::value_type> T>
Event maximum(const Queue& queue, const A& input, const Buffer<T>& result,
              const ExtremeOptions& options = {}) {
  return detail::reduce_into(
      queue, input, {detail::Reduction::Kind::maximum, options.after, options.skip_nan}, &region_of(result));
}

/// Combines the elements with your operator. They keep their order, so it need not be commutative.
template <detail::Sequence A>
auto reduce(const Queue& queue, const A& input, const Operator<typename A::value_type>& op,
            const CommandOptions& options = {}) {
  const detail::Reduction reduction{
      detail::Reduction::Kind::custom, options.after, false, false, op.code, &op.identity};
  return detail::reduced<typename A::value_type>(queue, input, reduction).value;
}
template <detail::Reducible A, std::same_as<typename A::value_type> T>
Event reduce(const Queue& queue, const A& input, const Buffer<T>& result,
             const Operator<typename A::value_type>& op, const CommandOptions& options = {}) {
  const detail::Reduction reduction{
      detail::Reduction::Kind::custom, options.after, false, false, op.code, &op.identity};
  return detail::reduce_into(queue, input, reduction, &region_of(result));
}

}  // namespace kernwerk
