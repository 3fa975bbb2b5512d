// Every operator on every pair of types, at the edges of their ranges, against the host's compiler.

#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "algo/arrays/expr/node.hpp"
#include "arrays.hpp"

namespace kernwerk::arrays::operators {
namespace {

/// Holds every value of every type.
using Exact = std::complex<long double>;
using Carrier = std::complex<double>;

constexpr std::size_t edge_count = 18;
constexpr std::size_t pair_count = edge_count * edge_count;

template <class T>
std::array<T, edge_count> edges() {
  using Part = detail::Part<T>;
  using Limits = std::numeric_limits<Part>;
  constexpr Part least = Limits::lowest(), most = Limits::max(), small = Limits::min();
  constexpr Part inf = Limits::infinity(), none = Limits::quiet_NaN(), tiny = Limits::denorm_min();
  const auto list = [](auto... values) { return std::array{static_cast<T>(values)...}; };
  if constexpr (std::is_integral_v<T>) {
    return list(0, 1, 2, 3, 7, -1, -8, 31, 32, 33, 63, 64, least, least + 1, most, most - 1, (1 << 24) + 1,
                (1LL << 53) + 1);
  } else if constexpr (std::is_floating_point_v<T>) {
    return list(0, -0., 1, -1, 0.1, 3, -8, tiny, small, most, least, inf, -inf, none, 0x1p24, 0x1p31, 0x1p63,
                0x1p64);
  } else {
    const Part root = std::sqrt(most);
    return list(T{0, 0}, T{1, 0}, T{0, -1}, T{3, -4}, T{0.25, 7}, T{most, most}, T{most / 2, -1}, T{1, least},
                T{root * 1.125F, root / 2}, T{small, small}, T{tiny, -3 * tiny}, T{small, most}, T{inf, 1},
                T{-2, inf}, T{-inf, inf}, T{inf, none}, T{none, 0}, T{none, none});
  }
}

template <class T>
const std::array<T, edge_count> edges_of = edges<T>();

template <class T>
Exact exactly(const T& value) {
  if constexpr (detail::Complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return static_cast<long double>(value);
  }
}

struct ShiftLeft {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const -> decltype(a << b) {
    return a << b;
  }
};
struct ShiftRight {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const -> decltype(a >> b) {
    return a >> b;
  }
};

template <class T, class... Choices>
constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);
template <class Op>
constexpr bool divides = is_one_of<Op, std::divides<>, std::modulus<>>;
template <class Op>
constexpr bool can_overflow = divides<Op> || is_one_of<Op, std::plus<>, std::minus<>, std::multiplies<>>;

/// C++ combines a complex number only with numbers of its own parts' type.
template <class A, class Other>
auto beside(const A& a) {
  using Part = decltype(detail::Part<A>{} + detail::Part<Other>{});
  if constexpr (detail::Complex<A>) {
    return std::complex<Part>{a};
  } else if constexpr (detail::Complex<Other>) {
    return static_cast<Part>(a);
  } else {
    return a;
  }
}

template <class Op, class A, class B>
using HostResult = std::invoke_result_t<Op, decltype(beside<A, B>({})), decltype(beside<B, A>({}))>;

/// The two parts of the result depend on all four of the operands, and any of their products can overflow.
template <class Op, class A, class B>
constexpr bool mixes_parts = detail::Complex<B> &&
                             (divides<Op> || (std::is_same_v<Op, std::multiplies<>> && detail::Complex<A>));

/// As the host's compiler has it, or as the manual does where C++ has no answer.
template <class Op, class A, class B>
Exact on_host(std::size_t left, std::size_t right) {
  using Result = HostResult<Op, A, B>;
  const auto a = beside<A, B>(edges_of<A>[left]);
  const auto b = beside<B, A>(edges_of<B>[right]);
  if constexpr (is_one_of<Op, ShiftLeft, ShiftRight>) {
    return exactly(Op{}(a, static_cast<std::uint64_t>(b) % (8 * sizeof(Result))));
  } else if constexpr (can_overflow<Op> && std::is_integral_v<Result>) {
    using Wide = std::conditional_t<std::is_signed_v<Result>, __int128_t, __uint128_t>;
    const Wide x{static_cast<Result>(a)}, y{static_cast<Result>(b)};
    return exactly(divides<Op> && y == 0 ? 0 : static_cast<Result>(Op{}(x, y)));
  } else if constexpr (mixes_parts<Op, A, B>) {
    return Op{}(exactly(a), exactly(b));
  } else {
    return exactly(Op{}(a, b));
  }
}

struct Range {
  long double epsilon, least, most;
};
template <class T>
constexpr Range range_of{std::numeric_limits<T>::epsilon(), std::numeric_limits<T>::denorm_min(),
                         std::numeric_limits<T>::max()};

bool is_near(long double actual, long double expected, long double error, const Range& range) {
  const auto within_range = [&](long double x) { return std::clamp(x, -range.most, range.most); };
  return std::abs(within_range(actual) - within_range(expected)) <= error + 2 * range.least;
}

/// As a whole: C calls a number infinite if either part is, whatever the other.
bool is_same_complex(const Exact& actual, const Exact& expected, const Range& range) {
  const long double size = std::abs(expected), error = 8 * range.epsilon * size;
  if (std::isinf(size)) return std::isinf(std::abs(actual));
  if (std::isnan(size)) return std::isnan(std::abs(actual));
  return is_near(actual.real(), expected.real(), error, range) &&
         is_near(actual.imag(), expected.imag(), error, range);
}

struct Case {
  std::string name;
  detail::Term term;
  Exact (*expected)(std::size_t, std::size_t);
  Range range;
  bool divides, mixes_parts;

  bool is_integer() const { return range.epsilon == 0; }

  bool accepts(const Exact& actual, const Exact& wanted) const {
    if (mixes_parts) return is_same_complex(actual, wanted, range);
    const auto same = [&](long double a, long double b) {
      if (is_integer()) return a == b;
      if (std::isnan(b)) return std::isnan(a);
      if (divides && std::isfinite(b) && b != 0) return is_near(a, b, 3 * range.epsilon * std::abs(b), range);
      return a == b && std::signbit(a) == std::signbit(b);
    };
    return same(actual.real(), wanted.real()) && same(actual.imag(), wanted.imag());
  }
};

template <class... T>
struct Types {};
using AllTypes =
    Types<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
          std::int64_t, std::uint64_t, float, double, std::complex<float>, std::complex<double>>;

/// One kernel computes all the cases of a left type: case c has the elements from c * pair_count on.
class Operators : public ArrayTest {
 protected:
  static constexpr std::size_t max_cases = 256, max_others = 64, length = max_cases * pair_count;

  template <class... A>
  void check_all(Types<A...> types) {
    (check_left<A>(types), ...);
  }

 private:
  template <class T>
  Buffer<T> operand(std::size_t step) const {
    const auto values = std::make_unique<std::array<T, length>>();
    for (std::size_t i = 0; i < length; ++i) (*values)[i] = edges_of<T>[i / step % edge_count];
    return Buffer<T>{context(), std::span<const T>{*values}};
  }

  template <class A, class... B>
  void check_left(Types<B...> /*right*/) {
    cases_.clear();
    const Expression<A> a = operand<A>(edge_count);
    (add_pair(a, Expression<B>{operand<B>(1)}), ...);
    check_cases(std::string{name_of(dtype_of<A>)});
  }

  template <class A, class B>
  void add_pair(const Expression<A>& a, const Expression<B>& b) {
    // clang-format off
    add<std::plus<>>("+", a, b); add<std::minus<>>("-", a, b); add<std::multiplies<>>("*", a, b);
    add<std::divides<>>("/", a, b); add<std::modulus<>>("%", a, b);
    add<std::bit_and<>>("&", a, b); add<std::bit_or<>>("|", a, b); add<std::bit_xor<>>("^", a, b);
    add<ShiftLeft>("<<", a, b); add<ShiftRight>(">>", a, b);
    add<std::logical_and<>>("&&", a, b); add<std::logical_or<>>("||", a, b);
    add<std::equal_to<>>("==", a, b); add<std::not_equal_to<>>("!=", a, b);
    add<std::less<>>("<", a, b); add<std::less_equal<>>("<=", a, b);
    add<std::greater<>>(">", a, b); add<std::greater_equal<>>(">=", a, b);
    // clang-format on
  }

  template <class Op, class A, class B>
  void add(const char* sign, const Expression<A>& a, const Expression<B>& b) {
    constexpr bool exists = requires { typename HostResult<Op, A, B>; };
    static_assert(exists == std::is_invocable_v<Op, Expression<A>, Expression<B>>);
    if constexpr (exists) {
      using Result = HostResult<Op, A, B>;
      static_assert(std::is_same_v<decltype(Op{}(a, b)), Expression<Result>>);
      add_case(sign, term_of(Op{}(a, b)), term_of(b), on_host<Op, A, B>, range_of<detail::Part<Result>>,
               divides<Op>, mixes_parts<Op, A, B>);
    }
  }

  [[gnu::noinline]] void add_case(const char* sign, const detail::Term& term, const detail::Term& right,
                                  decltype(Case::expected) expected, const Range& range, bool is_division,
                                  bool mixes) {
    cases_.push_back({fmt::format("{} {}", sign, name_of(detail::dtype_for(right->type))), term, expected,
                      range, is_division, mixes});
  }

  /// Chooses by the bits of the case's number, since an expression takes few scalars.
  template <class T>
  static Expression<T> each_on_its_elements(const std::vector<Case>& cases) {
    std::vector<Expression<T>> level;
    level.reserve(cases.size());
    for (const Case& each : cases) level.emplace_back(cast_term(each.term, detail::element_type<T>));
    for (std::size_t bit = 1; level.size() > 1; bit *= 2) {
      const auto is_odd = (indices(length) / pair_count & bit) != 0;
      std::vector<Expression<T>> next;
      for (std::size_t i = 0; i < level.size(); i += 2)
        next.push_back(i + 1 < level.size() ? where(is_odd, level[i + 1], level[i]) : level[i]);
      level = next;
    }
    return level.front();
  }

  void check_cases(const std::string& left) const {
    std::vector<Case> integers, others;
    for (const Case& each : cases_) (each.is_integer() ? integers : others).push_back(each);
    // The integers' cases come first, and travel as their two halves, which doubles hold exactly.
    const auto bits = each_on_its_elements<std::uint64_t>(integers);
    const std::size_t others_start = max_cases - max_others;
    ASSERT_LE(integers.size(), others_start);
    ASSERT_LE(others.size(), max_others);
    const std::vector<Carrier> results = evaluate(where(indices(length) < others_start * pair_count,
                                                        make_complex(bits >> 32, cast<std::uint32_t>(bits)),
                                                        each_on_its_elements<Carrier>(others)));
    for (std::size_t c = 0; c < integers.size(); ++c) check_case(left, integers[c], &results[c * pair_count]);
    for (std::size_t c = 0; c < others.size(); ++c)
      check_case(left, others[c], &results[(others_start + c) * pair_count]);
  }

  static void check_case(const std::string& left, const Case& chosen, const Carrier* results) {
    for (std::size_t i = 0; i < pair_count; ++i) {
      const Exact expected = chosen.expected(i / edge_count, i % edge_count);
      Exact actual = exactly(results[i]);
      if (chosen.is_integer()) {
        const bool is_negative =
            name_of(detail::dtype_for(chosen.term->type)).starts_with("int") && actual.real() >= 0x1p31;
        actual = (actual.real() - (is_negative ? 0x1p32 : 0)) * 0x1p32 + actual.imag();
      }
      ASSERT_TRUE(chosen.accepts(actual, expected))
          << left << ' ' << chosen.name << " of edges " << i / edge_count << " and " << i % edge_count
          << " is " << actual << ", not " << expected;
    }
  }

  std::vector<Case> cases_;
};
KERNWERK_ON_EVERY_DEVICE(Operators);

TEST_P(Operators, FollowCppOnEveryPairOfTypes) {
  KERNWERK_NEEDS_FP64();
  check_all(AllTypes{});
}

template <class T>
void check_exp(const std::vector<std::complex<T>>& x, const std::vector<std::complex<T>>& results) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Exact expected = std::exp(exactly(x[i])), actual = exactly(results[i]);
    for (const auto& [a, b] : {std::pair{actual.real(), expected.real()}, {actual.imag(), expected.imag()}}) {
      // A sign beside a part that is not finite is not specified.
      const bool same =
          std::isnan(b) ? std::isnan(a)
          : !std::isfinite(x[i].imag())
              ? std::abs(a) == std::abs(b)
              : is_near(a, b, 16 * range_of<T>.epsilon * std::min<long double>(std::abs(b), range_of<T>.most),
                        range_of<T>);
      EXPECT_TRUE(same) << "exp" << x[i] << " is " << actual << ", not " << expected;
    }
  }
}

template <class T>
std::vector<std::complex<T>> exponents() {
  using Limits = std::numeric_limits<T>;
  const T edge = std::log(Limits::max()), inf = Limits::infinity(), none = Limits::quiet_NaN();
  std::vector<std::complex<T>> all;
  for (const T real :
       {T{0}, T{-1}, edge - 1, edge + T{0.25}, 2 * edge - 9, 9 * edge, -9 * edge, inf, -inf, none}) {
    for (const T imaginary : {T{0}, T{0.785398F}, T{-2}, T{1.5707963F}, Limits::min(), inf, none})
      all.emplace_back(real, imaginary);
  }
  return all;
}

TEST_P(Operators, ComplexExpHoldsToTheEndOfTheRange) {
  check_exp(exponents<float>(), evaluate(exp(upload(exponents<float>()))));
}

TEST_P(Operators, ComplexExpOfDoublesHoldsToTheEndOfTheRange) {
  KERNWERK_RARE_KERNELS();
  KERNWERK_NEEDS_FP64();
  check_exp(exponents<double>(), evaluate(exp(upload(exponents<double>()))));
}

}  // namespace
}  // namespace kernwerk::arrays::operators
