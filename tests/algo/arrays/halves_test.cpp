// float16 and bfloat16, against a list of all their values.

#include <cmath>

#include "arrays.hpp"

namespace kernwerk::arrays::halves {
namespace {

using Exact = long double;

template <class T>
constexpr int fraction_bits = std::is_same_v<T, Half> ? 10 : 7;
template <class T>
constexpr int infinity_bits = 0x7fff >> fraction_bits<T> << fraction_bits<T>;
constexpr int sign_bit = 0x8000;

/// In the order of their bits. The last stands for infinity, and is the power of two that would come next.
template <class T>
const std::vector<Exact>& magnitudes() {
  static const std::vector<Exact> all = [] {
    std::vector<Exact> values{0};
    Exact step = std::is_same_v<T, Half> ? 0x1p-24L : 0x1p-133L;
    while (std::ssize(values) <= infinity_bits<T>) {
      values.push_back(values.back() + step);
      if (values.back() == step * (2 << fraction_bits<T>)) step *= 2;
    }
    return values;
  }();
  return all;
}

template <class T>
Exact exact(T half) {
  const int bits = half.bits & ~sign_bit;
  const Exact magnitude = bits < infinity_bits<T>    ? magnitudes<T>()[static_cast<std::size_t>(bits)]
                          : bits == infinity_bits<T> ? infinity
                                                     : nan;
  return half.bits & sign_bit ? -magnitude : magnitude;
}

template <class T>
T nearest(Exact value) {
  if (std::isnan(value)) return T{0x7fff};
  const std::vector<Exact>& all = magnitudes<T>();
  const Exact magnitude = std::min(std::abs(value), all.back());
  auto bits = static_cast<std::size_t>(std::ranges::lower_bound(all, magnitude) - all.begin());
  if (bits > 0) {
    const Exact middle = (all[bits - 1] + all[bits]) / 2;
    if (magnitude < middle || (magnitude == middle && bits % 2 == 1)) --bits;
  }
  return T{static_cast<std::uint16_t>(bits | (std::signbit(value) ? sign_bit : 0))};
}

bool is_same_value(Exact a, Exact b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <class T>
std::vector<T> every_value() {
  std::vector<T> all(1 << 16);
  for (std::size_t bits = 0; bits < all.size(); ++bits) all[bits].bits = static_cast<std::uint16_t>(bits);
  return all;
}

/// Each tie between two values of T, with its two neighbours in From, and both signs.
template <class T, class From>
std::vector<From> around_ties() {
  using Limits = std::numeric_limits<From>;
  std::vector<From> values{0,
                           Limits::lowest(),
                           Limits::max(),
                           Limits::min(),
                           Limits::infinity(),
                           Limits::quiet_NaN(),
                           Limits::signaling_NaN()};
  const std::vector<Exact>& all = magnitudes<T>();
  for (std::size_t i = 1; i < all.size() && all[i - 1] + all[i] < Exact{2} * Limits::max(); ++i) {
    const auto tie = static_cast<From>((all[i - 1] + all[i]) / 2);
    std::array<From, 3> near{tie, tie - 1, tie + 1};
    if constexpr (std::is_floating_point_v<From>)
      near = {tie, std::nextafter(tie, From{0}), std::nextafter(tie, Limits::max())};
    for (const From value : near) values.insert(values.end(), {value, -value});
  }
  return values;
}

template <class T, class From>
void check_rounding_on_host() {
  for (const From value : around_ties<T, From>()) {
    ASSERT_TRUE(is_same_value(exact(Number{value}.as<T>()), exact(nearest<T>(value)))) << value;
  }
}

template <class T>
void check_on_host() {
  for (const T half : every_value<T>()) {
    ASSERT_TRUE(is_same_value(Number{half}.as<double>(), exact(half))) << half.bits;
  }
  check_rounding_on_host<T, double>();
  check_rounding_on_host<T, std::int64_t>();
}

TEST(Numbers, ConvertToAndFromHalves) {
  check_on_host<Half>();
  check_on_host<BFloat16>();
}

class Halves : public ArrayTest {
 protected:
  /// One kernel computes all the cases, as floats: case c has the elements from c * case_length on.
  static constexpr std::size_t case_length = 200'000;

  struct Case {
    std::string name;
    Expression<float> expression;
    std::function<Exact(std::size_t)> expected;
  };

  template <class T>
  Buffer<T> for_each_case(const std::vector<T>& values, std::size_t cases) const {
    std::vector<T> repeated(cases * case_length);
    for (std::size_t i = 0; i < repeated.size(); ++i) repeated[i] = values[i % case_length % values.size()];
    return upload(repeated);
  }

  void check(const std::vector<Case>& cases) const {
    const auto number = indices(cases.size() * case_length) / case_length;
    Expression<float> all = cases.front().expression;
    for (std::size_t c = 1; c < cases.size(); ++c) all = where(number == c, cases[c].expression, all);
    with_each_variant([&] {
      const std::vector<float> results = evaluate(all);
      for (std::size_t i = 0; i < results.size(); ++i) {
        const Case& chosen = cases[i / case_length];
        const Exact expected = chosen.expected(i % case_length);
        ASSERT_TRUE(is_same_value(results[i], expected))
            << chosen.name << ": element " << i % case_length << " is " << results[i] << ", not " << expected;
      }
    });
  }

  template <class T, class From>
  Case rounding(std::size_t cases) const {
    const std::vector<From> values = around_ties<T, From>();
    EXPECT_LE(values.size(), case_length);
    return {std::string{name_of(dtype_of<From>)}, cast<float>(cast<T>(for_each_case(values, cases))),
            [values](std::size_t i) { return exact(nearest<T>(values[i % values.size()])); }};
  }

  template <class T>
  void check_rounding() const {
    const bool with_doubles =
        !test::leaves_out(!device().properties().fp64, "doubles, which the device lacks");
    const std::size_t count = with_doubles ? 5 : 4;
    std::vector cases{rounding<T, float>(count), rounding<T, std::int32_t>(count),
                      rounding<T, std::int64_t>(count), rounding<T, std::uint64_t>(count)};
    if (with_doubles) cases.push_back(rounding<T, double>(count));
    check(cases);
  }

  /// Every value meets random ones, and the edges of the range meet each other.
  template <class T>
  void check_arithmetic() const {
    std::vector<T> x = every_value<T>(), y = random_bits<T>(case_length, 5);
    x.resize(case_length);
    std::copy_n(y.rbegin(), case_length - (1 << 16), x.begin() + (1 << 16));
    std::vector<T> edges;
    constexpr int normal = 1 << fraction_bits<T>, top = infinity_bits<T>;
    for (const int bits : {0, 1, 3, normal - 1, normal, int{nearest<T>(1).bits}, int{nearest<T>(2).bits},
                           top - 1, top, top + 1}) {
      for (const int sign : {0, sign_bit}) edges.push_back(T{static_cast<std::uint16_t>(bits | sign)});
    }
    for (std::size_t i = 0; i < edges.size() * edges.size(); ++i) {
      x[x.size() - 1 - i] = edges[i / edges.size()];
      y[y.size() - 1 - i] = edges[i % edges.size()];
    }

    constexpr std::size_t count = 10;
    const Buffer<T> a = for_each_case(x, count), b = for_each_case(y, count);
    std::vector<Case> cases;
    const auto add = [&](const char* name, const auto& expression, Exact (*reference)(Exact, Exact)) {
      cases.push_back({name, cast<float>(expression),
                       [&x, &y, reference](std::size_t i) { return reference(exact(x[i]), exact(y[i])); }});
    };
    static constexpr auto rounded = [](Exact value) { return exact(nearest<T>(value)); };
    add("a", a, [](Exact p, Exact) { return p; });
    add("a - b", a - b, [](Exact p, Exact q) { return rounded(p - q); });
    add("a / b", a / b, [](Exact p, Exact q) { return rounded(p / q); });
    add("a * b + a", a * b + a, [](Exact p, Exact q) { return rounded(rounded(p * q) + p); });
    add("-a * 0.1", -a * 0.1, [](Exact p, Exact) { return rounded(-p * rounded(0.1)); });
    add("sqrt(abs(a))", sqrt(abs(a)), [](Exact p, Exact) { return rounded(std::sqrt(std::abs(p))); });
    add("min(a, b)", min(a, b), [](Exact p, Exact q) { return std::isnan(q) ? q : std::min(p, q); });
    add("where(a, a, b)", where(a, a, b), [](Exact p, Exact q) { return p != 0 ? p : q; });
    add("comparisons", (a < b) + 2 * (a == b) + 4 * isnan(a),
        [](Exact p, Exact q) -> Exact { return (p < q) + 2 * (p == q) + 4 * std::isnan(p); });
    add("cast<int8_t>(a)", cast<std::int8_t>(a), [](Exact p, Exact) -> Exact {
      return std::isnan(p) ? 0 : static_cast<int>(std::clamp<Exact>(p, -128, 127));
    });
    check(cases);
  }
};
KERNWERK_ON_EVERY_DEVICE(Halves);

TEST_P(Halves, Float16IsRoundedOnceFromEveryType) { check_rounding<Half>(); }
TEST_P(Halves, BFloat16IsRoundedOnceFromEveryType) { check_rounding<BFloat16>(); }
TEST_P(Halves, Float16IsRoundedAfterEachOperation) { check_arithmetic<Half>(); }
TEST_P(Halves, BFloat16IsRoundedAfterEachOperation) { check_arithmetic<BFloat16>(); }

TEST_P(Halves, AreStoredAndMeetEachOtherAsFloats) {
  const std::vector<Half> x = every_value<Half>();
  const std::vector<BFloat16> y = random_bits<BFloat16>(x.size(), 6);
  const Buffer<Half> a = upload(x);
  with_each_variant([&] {
    const Buffer<Half> product{context(), x.size()};
    assign(queue(), product, a * upload(y));
    const std::vector<Half> results = queue().read(product);
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_TRUE(is_same_value(exact(results[i]), exact(nearest<Half>(exact(x[i]) * exact(y[i]))))) << i;
    }
  });
}

}  // namespace
}  // namespace kernwerk::arrays::halves
