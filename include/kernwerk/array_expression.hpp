#pragma once

/// @file
/// Arrays that are computed where they are used.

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

}  // namespace kernwerk
