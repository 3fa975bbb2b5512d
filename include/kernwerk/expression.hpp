#pragma once

/// @file
/// Arithmetic on whole arrays.
///
/// Operators and functions only describe the work, which becomes part of the kernel of whatever takes the
/// expression: `assign`, a reduction or a scan. One of two operands may be a plain number.

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include <kernwerk/array.hpp>
#include <kernwerk/operation.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

namespace detail {

struct Node;

/// An expression without its static type.
using Term = std::shared_ptr<const Node>;

KERNWERK_API Term array_term(const Array& array);
inline Term array_term(const Region& region) { return array_term(Array{region}); }
KERNWERK_API Term scalar_term(const ElementType& type, const void* value);
KERNWERK_API Term index_term(const Shape& shape);
inline Term index_term(std::size_t count) { return index_term(Shape{count}); }
KERNWERK_API Term cast_term(const Term& term, const ElementType& type);
/// The operands have their final types, and broadcast.
KERNWERK_API Term operation_term(Operation operation, const ElementType& type,
                                 std::initializer_list<Term> operands);
/// The same for typed expressions, whose lengths must be equal.
KERNWERK_API Term same_length_term(Operation operation, const ElementType& type,
                                   std::initializer_list<Term> operands);
KERNWERK_API std::size_t length_of(const Term& term);
KERNWERK_API Event assign(const Queue& queue, const Region& output, const Term& term,
                          const CommandOptions& options);

}  // namespace detail

template <class T>
class Expression;

/// An array that is computed where it is used, and whose type is known at run time. It keeps its arrays
/// alive, and copies of its scalars.
class KERNWERK_API ArrayExpression {
 public:
  /// The elements of an `Array`, or of anything that converts to one.
  template <std::convertible_to<Array> A>
  ArrayExpression(const A& array) : term_{detail::array_term(static_cast<const Array&>(array))} {}
  template <class T>
  ArrayExpression(const Expression<T>& expression) : term_{term_of(expression)} {}
  explicit ArrayExpression(detail::Term term) : term_{std::move(term)} {}

  // Moving copies, so that no expression is ever hollow.
  ArrayExpression(const ArrayExpression&) = default;
  ArrayExpression& operator=(const ArrayExpression&) = default;
  ~ArrayExpression() = default;

  DType dtype() const;
  const Shape& shape() const;
  /// The number of axes.
  std::size_t rank() const { return shape().size(); }
  /// The number of elements.
  std::size_t size() const { return detail::length_of(term_); }

  friend const detail::Term& term_of(const ArrayExpression& expression) { return expression.term_; }

 private:
  detail::Term term_;
};

/// An expression with one axis, and elements of type T.
template <class T>
class Expression {
 public:
  using value_type = T;

  Expression(const Buffer<T>& buffer) : expression_{detail::array_term(region_of(buffer))} {}
  explicit Expression(detail::Term term) : expression_{std::move(term)} {}

  std::size_t size() const { return expression_.size(); }

  friend const detail::Term& term_of(const Expression& expression) { return term_of(expression.expression_); }

 private:
  ArrayExpression expression_;
};

/// An associative operator, as an OpenCL C expression of `a` and `b`: `Operator<int>{"a | b", 0}`. `a` stands
/// for the earlier elements. Complex numbers and `std::array`s of 2 or 4 numbers are vectors there.
template <class T>
struct Operator {
  std::string code;
  T identity{};
};

namespace detail {

template <class T>
struct PartOf {
  using type = T;
};
template <class T>
struct PartOf<std::complex<T>> {
  using type = T;
};
template <class T>
using Part = typename PartOf<T>::type;

template <class T>
concept Complex = !std::is_same_v<T, Part<T>>;
template <class T>
concept HostNumber = std::is_arithmetic_v<Part<T>> && !std::is_same_v<Part<T>, long double>;

/// A buffer of any kind, or an expression.
template <class A>
concept Sequence = std::derived_from<A, Buffer<typename A::value_type>> ||
    std::same_as<A, Expression<typename A::value_type>>;

template <class A>
struct ValueOf {
  using type = A;
};
template <Sequence A>
struct ValueOf<A> {
  using type = typename A::value_type;
};
template <class A>
using Value = typename ValueOf<A>::type;

template <class... A>
concept Numbers = (Sequence<A> || ...) && (HostNumber<Value<A>> && ...);
template <class... A>
concept Reals = Numbers<A...> &&(!Complex<Value<A>> && ...);
template <class... A>
concept Integers = Numbers<A...> &&(std::is_integral_v<Value<A>>&&...);

/// A double on the host does not widen an array of floats.
template <class A, class Other>
using Contribution =
    std::conditional_t<!Sequence<A> && Sequence<Other> && std::is_floating_point_v<Part<Value<Other>>>, float,
                       Part<Value<A>>>;
template <class A, class B>
using CommonPart = decltype(Contribution<A, B>{} + Contribution<B, A>{});
template <class A, class B = A>
using Common = std::conditional_t<Complex<Value<A>> || Complex<Value<B>>, std::complex<CommonPart<A, B>>,
                                  CommonPart<A, B>>;
template <class T>
using Floating = std::conditional_t<std::is_integral_v<T>, double, T>;

/// What a function of <cmath> computes in: an array of integers counts as one of doubles.
template <class A, class B>
using CommonFloating = std::conditional_t<Integers<A> || Integers<B>, double, Common<A, B>>;

/// A real operand stays real beside a complex one, so that it leaves the imaginary part alone.
template <class T, class A>
using Operand = std::conditional_t<Complex<Value<A>>, T, Part<T>>;

template <class T, class A>
Term term_as(const A& operand) {
  static_assert(Complex<T> || !Complex<Value<A>>, "take kw::real, kw::imag or kw::abs of a complex number");
  if constexpr (Sequence<A>) {
    static_assert(std::is_same_v<T, Value<A>> || (HostNumber<T> && HostNumber<Value<A>>),
                  "only numbers convert");
    return cast_term(term_of(Expression<Value<A>>{operand}), element_type<T>);
  } else if constexpr (Complex<T> && !Complex<A>) {
    return term_as<T>(T{static_cast<Part<T>>(operand)});
  } else {
    const T value = static_cast<T>(operand);
    return scalar_term(element_type<T>, &value);
  }
}

template <Sequence A>
Term term(const A& array) {
  return term_as<Value<A>>(array);
}

template <class Result, class T, class... A>
Expression<Result> operate(Operation operation, const A&... operands) {
  return Expression<Result>{
      same_length_term(operation, element_type<Result>, {term_as<Operand<T, A>>(operands)...})};
}

}  // namespace detail

/// 0, 1, ..., count - 1: each element's index.
inline Expression<std::uint64_t> indices(Size count) {
  return Expression<std::uint64_t>{detail::index_term(count)};
}

/// As `static_cast`, but a float beyond an integer type's range gives the nearest value, and NaN gives 0.
template <detail::HostNumber T, detail::Numbers A>
Expression<T> cast(const A& a) {
  return Expression<T>{detail::term_as<T>(a)};
}

/// `condition ? a : b` for each element.
template <detail::Reals C, class A, class B>
requires detail::Numbers<C, A, B>
auto where(const C& condition, const A& a, const B& b) {
  using T = detail::Common<A, B>;
  return Expression<T>{detail::same_length_term(
      Operation::where, detail::element_type<T>,
      {detail::term_as<bool>(condition), detail::term_as<T>(a), detail::term_as<T>(b)})};
}

// Each line below is: the function, what it takes, the type T that its operands convert to, and its result.
// clang-format off
#define KERNWERK_UNARY(function, name, Kind, Converted, Result)       \
  /** Applies `function` to each element of an array. */        \
  template <detail::Kind A>                                     \
  auto function(const A& a) {                                   \
    using T = detail::Converted<detail::Value<A>>;              \
    return detail::operate<Result, T>(Operation::name, a);            \
  }
#define KERNWERK_BINARY(function, name, Kind, Converted, Result)      \
  /** Applies `function` to each pair of elements. */           \
  template <class A, class B> requires detail::Kind<A, B>       \
  auto function(const A& a, const B& b) {                       \
    using T = detail::Converted<A, B>;                          \
    return detail::operate<Result, T>(Operation::name, a, b);         \
  }
namespace detail {
template <class, class = void> using Truth = bool;
template <class A, class> using PromotedLeft = Common<Value<A>>;
template <class A, class B> using ComplexPart = Floating<Common<A, B>>;
}

KERNWERK_UNARY(operator+, positive, Numbers, Common, T)
KERNWERK_UNARY(operator-, negative, Numbers, Common, T)
KERNWERK_UNARY(operator~, bit_not, Integers, Common, T)
KERNWERK_UNARY(operator!, logical_not, Reals, Truth, T)
KERNWERK_BINARY(operator+, add, Numbers, Common, T)
KERNWERK_BINARY(operator-, subtract, Numbers, Common, T)
KERNWERK_BINARY(operator*, multiply, Numbers, Common, T)
KERNWERK_BINARY(operator/, divide, Numbers, Common, T)
KERNWERK_BINARY(operator%, remainder, Integers, Common, T)
KERNWERK_BINARY(operator&, bit_and, Integers, Common, T)
KERNWERK_BINARY(operator|, bit_or, Integers, Common, T)
KERNWERK_BINARY(operator^, bit_xor, Integers, Common, T)
KERNWERK_BINARY(operator<<, shift_left, Integers, PromotedLeft, T)
KERNWERK_BINARY(operator>>, shift_right, Integers, PromotedLeft, T)
KERNWERK_BINARY(operator&&, logical_and, Reals, Truth, T)
KERNWERK_BINARY(operator||, logical_or, Reals, Truth, T)
KERNWERK_BINARY(operator==, equal, Numbers, Common, bool)
KERNWERK_BINARY(operator!=, not_equal, Numbers, Common, bool)
KERNWERK_BINARY(operator<, less, Reals, Common, bool)
KERNWERK_BINARY(operator<=, less_equal, Reals, Common, bool)
KERNWERK_BINARY(operator>, greater, Reals, Common, bool)
KERNWERK_BINARY(operator>=, greater_equal, Reals, Common, bool)

KERNWERK_BINARY(min, min, Reals, Common, T)
KERNWERK_BINARY(max, max, Reals, Common, T)
KERNWERK_BINARY(pow, pow, Reals, CommonFloating, T)
KERNWERK_BINARY(atan2, atan2, Reals, CommonFloating, T)
KERNWERK_BINARY(hypot, hypot, Reals, CommonFloating, T)
KERNWERK_BINARY(fmod, fmod, Reals, CommonFloating, T)
KERNWERK_BINARY(make_complex, make_complex, Reals, ComplexPart, std::complex<T>)

KERNWERK_UNARY(abs, abs, Numbers, Common, detail::Part<T>)
KERNWERK_UNARY(real, real, Numbers, Value, detail::Part<T>)
KERNWERK_UNARY(imag, imag, Numbers, Value, detail::Part<T>)
KERNWERK_UNARY(conj, conj, Numbers, Value, T)
KERNWERK_UNARY(exp, exp, Numbers, Floating, T)
KERNWERK_UNARY(expm1, expm1, Reals, Floating, T)
KERNWERK_UNARY(log, log, Reals, Floating, T)
KERNWERK_UNARY(log1p, log1p, Reals, Floating, T)
KERNWERK_UNARY(log2, log2, Reals, Floating, T)
KERNWERK_UNARY(log10, log10, Reals, Floating, T)
KERNWERK_UNARY(sqrt, sqrt, Reals, Floating, T)
KERNWERK_UNARY(cbrt, cbrt, Reals, Floating, T)
KERNWERK_UNARY(sin, sin, Reals, Floating, T)
KERNWERK_UNARY(cos, cos, Reals, Floating, T)
KERNWERK_UNARY(tan, tan, Reals, Floating, T)
KERNWERK_UNARY(asin, asin, Reals, Floating, T)
KERNWERK_UNARY(acos, acos, Reals, Floating, T)
KERNWERK_UNARY(atan, atan, Reals, Floating, T)
KERNWERK_UNARY(sinh, sinh, Reals, Floating, T)
KERNWERK_UNARY(cosh, cosh, Reals, Floating, T)
KERNWERK_UNARY(tanh, tanh, Reals, Floating, T)
KERNWERK_UNARY(erf, erf, Reals, Floating, T)
KERNWERK_UNARY(floor, floor, Reals, Floating, T)
KERNWERK_UNARY(ceil, ceil, Reals, Floating, T)
KERNWERK_UNARY(round, round, Reals, Floating, T)
KERNWERK_UNARY(trunc, trunc, Reals, Floating, T)
KERNWERK_UNARY(isnan, isnan, Reals, Floating, bool)
KERNWERK_UNARY(isinf, isinf, Reals, Floating, bool)
KERNWERK_UNARY(isfinite, isfinite, Reals, Floating, bool)
#undef KERNWERK_UNARY
#undef KERNWERK_BINARY
// clang-format on

/// Computes `input` into `output` with one kernel, and converts as `cast` does. `output` may be one of the
/// expression's buffers.
template <class T, detail::Sequence A>
Event assign(const Queue& queue, const Buffer<T>& output, const A& input,
             const CommandOptions& options = {}) {
  return detail::assign(queue, region_of(output), detail::term_as<T>(input), options);
}

}  // namespace kernwerk
