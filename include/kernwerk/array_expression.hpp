#pragma once

/// @file
/// Arrays that are computed where they are used.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>

#include <kernwerk/array.hpp>
#include <kernwerk/number.hpp>
#include <kernwerk/operation.hpp>
#include <kernwerk/type_rules.hpp>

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
/// Throws if the term does not convert to the type.
KERNWERK_API Term cast_term(const Term& term, const ElementType& type);
/// The operands have their final types, and broadcast.
KERNWERK_API Term operation_term(Operation operation, const ElementType& type,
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
  /// One element and no axes. Unlike a plain number, its type counts as an array's does.
  explicit ArrayExpression(const Number& number)
      : term_{detail::scalar_term(detail::element_of(number.dtype()), number.data())} {}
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

/// An `Operator` for elements whose type is known at run time. The identity is converted to that type. The
/// code sees a 16-bit float as a `float`.
struct ArrayOperator {
  std::string code;
  Number identity;
};

namespace detail {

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

template <class A>
inline constexpr OperandType operand_type{dtype_of<Value<A>>, !Sequence<A>};

/// Operands whose types are known at compile time, and of which at least one is not a plain number.
template <class... A>
concept Numbers = (Sequence<A> || ...) && (Numeric<Value<A>> && ...);
template <class... A>
concept Reals = Numbers<A...> &&(is_in(OperationRule::Domain::reals, dtype_of<Value<A>>) && ...);
template <class... A>
concept Integers = Numbers<A...> &&(is_in(OperationRule::Domain::integers, dtype_of<Value<A>>) && ...);

template <class T>
inline constexpr bool is_long_long = std::is_same_v<T, long long> || std::is_same_v<T, unsigned long long>;

/// C++ has several names for some DTypes. A result keeps the operands' name for it, as it does on the host.
template <Operation operation, class A, class... Rest>
constexpr auto typed_result() {
  constexpr DType dtype = types_of(operation, std::array{operand_type<A>, operand_type<Rest>...}).result;
  constexpr auto conversion = rule_of(operation).conversion;
  constexpr bool long_long =
      (is_long_long<Value<A>> && !is_condition(operation, 0)) ||
      (conversion != OperationRule::Conversion::left && (is_long_long<Value<Rest>> || ...));
  if constexpr (conversion == OperationRule::Conversion::none) {
    return std::conditional_t<is_complex(dtype), Value<A>, Part<Value<A>>>{};
  } else if constexpr (long_long && dtype == DType::int64) {
    return 0LL;
  } else if constexpr (long_long && dtype == DType::uint64) {
    return 0ULL;
  } else {
    return TypeOf<dtype>{};
  }
}
template <Operation operation, class... A>
using ResultOf = decltype(typed_result<operation, A...>());

template <class A, class B = A>
using Common = ResultOf<Operation::add, A, B>;
template <class T>
using Floating = TypeOf<floating_type(dtype_of<T>)>;

template <Sequence A>
Term term(const A& array) {
  return term_of(Expression<Value<A>>{array});
}

template <class T, Sequence A>
Term term_as(const A& array) {
  if constexpr (!std::is_same_v<T, Value<A>>) {
    static_assert(Numeric<T> && Numeric<Value<A>>, "only numbers convert");
    static_assert(converts(dtype_of<Value<A>>, dtype_of<T>),
                  "take kw::real, kw::imag or kw::abs of a complex number");
  }
  return cast_term(term(array), element_type<T>);
}

}  // namespace detail
}  // namespace kernwerk
