#pragma once

/// @file
/// Arithmetic on whole arrays.
///
/// Operators and functions only describe the work, which becomes part of the kernel of whatever takes the
/// expression: `assign`, a reduction or a scan. One of two operands may be a plain number.

#include <kernwerk/array_expression.hpp>
#include <kernwerk/assign.hpp>

namespace kernwerk {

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

}  // namespace kernwerk
