#pragma once

/// @file
/// Sums, means, extremes and other reductions.
///
/// Given only its input, a reduction blocks and returns one value. Given a buffer of one element too, it
/// leaves the value there; with `each_row` or `each_column`, it leaves one for each line. Given `Along`, it
/// combines those axes of an `Array` or an expression, and either returns a new array or fills the one that
/// follows.

#include <kernwerk/expression.hpp>
#include <kernwerk/reduction.hpp>

namespace kernwerk {

namespace detail {

template <class A>
concept Reducible = Sequence<A> || std::same_as<A, Lines<typename A::value_type>>;
template <class A>
concept OfNumbers = Reducible<A> && Numeric<typename A::value_type>;
template <class A>
concept OfReals = OfNumbers<A> && !Complex<typename A::value_type>;

/// An extreme keeps the input's own name for its type.
template <Reducer reducer, class T>
using Reduces = std::conditional_t<reducer == Reducer::minimum || reducer == Reducer::maximum, T,
                                   TypeOf<result_type(reducer, dtype_of<T>)>>;

template <Sequence A>
Reduced reduced_of(const A& array) {
  return {term(array), {array.size()}, Along::all()};
}

template <class T>
Indexed<T> reduce_to(const Queue& queue, const Term& term, const Reduction& reduction) {
  Indexed<T> result{};
  result.index = reduce_to_host(queue, term, reduction, &result.value);
  return result;
}

template <Reducible A>
Event reduce_into(const Queue& queue, const A& input, const Reduction& reduction, const Region& result) {
  return reduce_into(queue, reduced_of(input), reduction, result);
}

template <Sequence A, Sequence B>
Products products(const A& a, const B& b, const CommandOptions& options) {
  // Typed operands do not broadcast, and their operator says so.
  if (a.size() != b.size()) static_cast<void>(a * b);
  return {a, b, options};
}

}  // namespace detail

// The three forms that do not block.
// clang-format off
#define KERNWERK_REDUCTION(name, Elements, Options)                                                          \
  /** Leaves `name` of the input, or of each of its lines, in a buffer. */                                   \
  template <detail::Elements A, std::same_as<detail::Reduces<Reducer::name, typename A::value_type>> T>      \
  Event name(const Queue& queue, const A& input, const Buffer<T>& result, const Options& options = {}) {     \
    return detail::reduce_into(queue, input, {Reducer::name, options}, region_of(result));                   \
  }                                                                                                          \
  /** Leaves `name` along some axes in `result`, which has the `result_shape` and the `result_type`. */      \
  inline Event name(const Queue& queue, const ArrayExpression& input, const Along& along,                    \
                    const Array& result, const Options& options = {}) {                                      \
    return detail::reduce_into(queue, term_of(input), along, {Reducer::name, options}, result);              \
  }                                                                                                          \
  /** Queues `name` along some axes, and returns the new array that it will fill. */                         \
  inline Array name(const Queue& queue, const ArrayExpression& input, const Along& along,                    \
                    const Options& options = {}) {                                                           \
    return detail::reduce_to_array(queue, term_of(input), along, {Reducer::name, options});                  \
  }

KERNWERK_REDUCTION(sum, OfNumbers, CommandOptions)
KERNWERK_REDUCTION(mean, OfNumbers, CommandOptions)
KERNWERK_REDUCTION(variance, OfReals, VarianceOptions)
KERNWERK_REDUCTION(minimum, OfReals, ExtremeOptions)
KERNWERK_REDUCTION(maximum, OfReals, ExtremeOptions)
KERNWERK_REDUCTION(argmin, OfReals, ExtremeOptions)
KERNWERK_REDUCTION(argmax, OfReals, ExtremeOptions)
#undef KERNWERK_REDUCTION
// clang-format on

/// Adds the elements. Integers are summed in 64 bits, so the sum of a comparison is a count.
template <detail::OfNumbers A>
auto sum(const Queue& queue, const A& input, const CommandOptions& options = {}) {
  using T = detail::Reduces<Reducer::sum, typename A::value_type>;
  return detail::reduce_to<T>(queue, detail::term(input), {Reducer::sum, options}).value;
}
inline Number sum(const Queue& queue, const ArrayExpression& input, const CommandOptions& options = {}) {
  return detail::reduce_to_number(queue, term_of(input), {Reducer::sum, options}).value;
}

/// The arithmetic mean. That of integers is a double.
template <detail::OfNumbers A>
auto mean(const Queue& queue, const A& input, const CommandOptions& options = {}) {
  using T = detail::Reduces<Reducer::mean, typename A::value_type>;
  return detail::reduce_to<T>(queue, detail::term(input), {Reducer::mean, options}).value;
}
inline Number mean(const Queue& queue, const ArrayExpression& input, const CommandOptions& options = {}) {
  return detail::reduce_to_number(queue, term_of(input), {Reducer::mean, options}).value;
}

/// The mean of the squared distances from the mean. The variance of integers is a double.
template <detail::OfReals A>
auto variance(const Queue& queue, const A& input, const VarianceOptions& options = {}) {
  using T = detail::Reduces<Reducer::variance, typename A::value_type>;
  return detail::reduce_to<T>(queue, detail::term(input), {Reducer::variance, options}).value;
}
inline Number variance(const Queue& queue, const ArrayExpression& input,
                       const VarianceOptions& options = {}) {
  return detail::reduce_to_number(queue, term_of(input), {Reducer::variance, options}).value;
}

/// The least element and its index in row-major order. Of several that are equal, it is the first.
template <detail::OfReals A>
auto argmin(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return detail::reduce_to<typename A::value_type>(queue, detail::term(input), {Reducer::argmin, options});
}
inline Indexed<Number> argmin(const Queue& queue, const ArrayExpression& input,
                              const ExtremeOptions& options = {}) {
  return detail::reduce_to_number(queue, term_of(input), {Reducer::argmin, options});
}

/// The greatest element and its index in row-major order. Of several that are equal, it is the first.
template <detail::OfReals A>
auto argmax(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return detail::reduce_to<typename A::value_type>(queue, detail::term(input), {Reducer::argmax, options});
}
inline Indexed<Number> argmax(const Queue& queue, const ArrayExpression& input,
                              const ExtremeOptions& options = {}) {
  return detail::reduce_to_number(queue, term_of(input), {Reducer::argmax, options});
}

/// The least element.
template <detail::OfReals A>
auto minimum(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return argmin(queue, input, options).value;
}
inline Number minimum(const Queue& queue, const ArrayExpression& input, const ExtremeOptions& options = {}) {
  return argmin(queue, input, options).value;
}

/// The greatest element.
template <detail::OfReals A>
auto maximum(const Queue& queue, const A& input, const ExtremeOptions& options = {}) {
  return argmax(queue, input, options).value;
}
inline Number maximum(const Queue& queue, const ArrayExpression& input, const ExtremeOptions& options = {}) {
  return argmax(queue, input, options).value;
}

/// The sum of `conj(a) * b`.
template <detail::Sequence A, detail::Sequence B>
auto dot(const Queue& queue, const A& a, const B& b, const CommandOptions& options = {}) {
  const detail::Products products = detail::products(a, b, options);
  using T = detail::Reduces<Reducer::sum, detail::Common<A, B>>;
  return detail::reduce_to<T>(queue, products.term, products.sum).value;
}
template <detail::Sequence A, detail::Sequence B,
          std::same_as<detail::Reduces<Reducer::sum, detail::Common<A, B>>> T>
Event dot(const Queue& queue, const A& a, const B& b, const Buffer<T>& result,
          const CommandOptions& options = {}) {
  const detail::Products products = detail::products(a, b, options);
  return detail::reduce_into(queue, {products.term, {a.size()}, Along::all()}, products.sum,
                             region_of(result));
}
inline Number dot(const Queue& queue, const ArrayExpression& a, const ArrayExpression& b,
                  const CommandOptions& options = {}) {
  const detail::Products products{a, b, options};
  return detail::reduce_to_number(queue, products.term, products.sum).value;
}
inline Event dot(const Queue& queue, const ArrayExpression& a, const ArrayExpression& b, const Along& along,
                 const Array& result, const CommandOptions& options = {}) {
  const detail::Products products{a, b, options};
  return detail::reduce_into(queue, products.term, along, products.sum, result);
}
inline Array dot(const Queue& queue, const ArrayExpression& a, const ArrayExpression& b, const Along& along,
                 const CommandOptions& options = {}) {
  const detail::Products products{a, b, options};
  return detail::reduce_to_array(queue, products.term, along, products.sum);
}

/// Combines the elements with your operator. They keep their row-major order, so it need not be commutative.
template <detail::Sequence A>
auto reduce(const Queue& queue, const A& input, const Operator<typename A::value_type>& op,
            const CommandOptions& options = {}) {
  using T = typename A::value_type;
  return detail::reduce_to<T>(queue, detail::term(input), {op.code, &op.identity, options}).value;
}
template <detail::Reducible A, std::same_as<typename A::value_type> T>
Event reduce(const Queue& queue, const A& input, const Buffer<T>& result,
             const Operator<typename A::value_type>& op, const CommandOptions& options = {}) {
  return detail::reduce_into(queue, input, {op.code, &op.identity, options}, region_of(result));
}
template <std::convertible_to<ArrayExpression> A>
requires(!detail::Sequence<A>) Number
    reduce(const Queue& queue, const A& input, const ArrayOperator& op, const CommandOptions& options = {}) {
  const ArrayExpression whole = input;
  const Number identity = op.identity.to(whole.dtype());
  return detail::reduce_to_number(queue, term_of(whole), {op.code, identity.data(), options}).value;
}
inline Event reduce(const Queue& queue, const ArrayExpression& input, const Along& along, const Array& result,
                    const ArrayOperator& op, const CommandOptions& options = {}) {
  const Number identity = op.identity.to(input.dtype());
  return detail::reduce_into(queue, term_of(input), along, {op.code, identity.data(), options}, result);
}
inline Array reduce(const Queue& queue, const ArrayExpression& input, const Along& along,
                    const ArrayOperator& op, const CommandOptions& options = {}) {
  const Number identity = op.identity.to(input.dtype());
  return detail::reduce_to_array(queue, term_of(input), along, {op.code, identity.data(), options});
}

}  // namespace kernwerk
