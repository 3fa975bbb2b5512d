// Conversions and integer functions, against exact arithmetic.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "language/language.hpp"

namespace language_test {
namespace {

using Wide = __int128_t;
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64, "the reference must hold every long exactly");

struct Number {
  std::string name;
  int bits;
  bool is_signed;
  bool is_real = false;

  Wide lowest() const { return is_signed ? -(Wide{1} << (bits - 1)) : 0; }
  Wide highest() const { return (Wide{1} << (is_signed ? bits - 1 : bits)) - 1; }
  Wide clamp(Wide x) const { return std::clamp(x, lowest(), highest()); }
  Wide wrap(Wide x) const { return ((x - lowest()) & ((Wide{1} << bits) - 1)) + lowest(); }

  /// The value that the low bytes of a word hold.
  Real read(std::uint64_t word) const {
    if (!is_real) return static_cast<Real>(wrap(word));
    return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(word)) : std::bit_cast<double>(word);
  }
  std::string from_word(const std::string& word) const {
    return is_real ? fmt::format("as_{}(({}){})", name, bits == 32 ? "uint" : "ulong", word)
                   : fmt::format("({}){}", name, word);
  }
  std::string to_word(const std::string& value) const {
    return is_real ? fmt::format("as_{}({})", bits == 32 ? "uint" : "ulong", value) : value;
  }
};

const std::vector<Number> numbers{{"char", 8, true},         {"uchar", 8, false},  {"short", 16, true},
                                  {"ushort", 16, false},     {"int", 32, true},    {"uint", 32, false},
                                  {"long", 64, true},        {"ulong", 64, false}, {"float", 32, true, true},
                                  {"double", 64, true, true}};

/// Words that lie on and beside the edges of every type, then random ones.
std::vector<std::uint64_t> test_words(std::uint64_t seed) {
  std::vector<std::uint64_t> all;
  for (const int bit : {0, 1, 7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    for (const std::uint64_t edge : {std::uint64_t{1} << bit, -(std::uint64_t{1} << bit)})
      all.insert(all.end(), {edge - 1, edge, edge + 1});
  }
  for (const double real :
       {0.5, 1.5, 2.5, 127.5, 255.5, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 1e-40, 1e-300, HUGE_VAL, std::nan("")}) {
    for (const double x : {real, -real})
      all.insert(all.end(),
                 {std::bit_cast<std::uint64_t>(x), std::bit_cast<std::uint32_t>(static_cast<float>(x))});
  }
  std::mt19937_64 random{seed};
  while (all.size() < 400) all.push_back(random() >> (all.size() % 2 == 0 ? 0 : random() % 64));
  std::ranges::shuffle(all, random);
  return all;
}

template <class T>
Real round_to(Real x, const std::string& mode) {
  const auto nearest = static_cast<T>(x);
  const bool goes_down = mode == "rtn" || (mode == "rtz" && x > 0);
  if (mode == "rte" || !(goes_down ? nearest > x : nearest < x)) return nearest;
  return std::nextafter(nearest,
                        goes_down ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::infinity());
}

Real converted(Real x, const Number& to, const std::string& mode) {
  if (to.is_real) return to.bits == 32 ? round_to<float>(x, mode) : round_to<double>(x, mode);
  const Real whole = mode == "rte"   ? std::rint(x)
                     : mode == "rtz" ? std::trunc(x)
                     : mode == "rtp" ? std::ceil(x)
                                     : std::floor(x);
  return std::isnan(x) ? 0
                       : std::clamp(whole, static_cast<Real>(to.lowest()), static_cast<Real>(to.highest()));
}

Wide saturated_product(Wide x, Wide y, Wide z, const Number& type) {
  Wide product = 0;
  if (__builtin_mul_overflow(x, y, &product) || __builtin_add_overflow(product, z, &product))
    return type.highest();
  return type.clamp(product);
}

Wide high_product(Wide x, Wide y, const Number& type) {
  return static_cast<Wide>(static_cast<__uint128_t>(x) * static_cast<__uint128_t>(y)) >> type.bits;
}

struct Case {
  std::string code;  ///< Gives a word from the words a, b and c.
  std::function<bool(std::uint64_t a, std::uint64_t b, std::uint64_t c, std::uint64_t result)> holds;
};

class Exact : public kw::test::DeviceTest {
 protected:
  void check(const std::vector<Case>& cases) const {
    std::string source = R"(
        kernel void apply(global const ulong* as, global const ulong* bs, global const ulong* cs, global ulong* out) {
          const size_t i = get_global_id(0), count = get_global_size(0);
          const ulong a = as[i], b = bs[i], c = cs[i];
        )";
    for (std::size_t f = 0; f < cases.size(); ++f)
      source += fmt::format("out[{} * count + i] = {};\n", f, cases[f].code);
    const auto a = test_words(1);
    const auto b = test_words(2);
    const auto c = test_words(3);
    using Words = kw::Buffer<std::uint64_t>;
    const Words out{context(), cases.size() * a.size()};
    queue().launch(build(source + '}'), kw::Range{a.size()}.group(1), Words{context(), a},
                   Words{context(), b}, Words{context(), c}, out);
    const auto results = queue().read(out);
    for (std::size_t f = 0; f < cases.size(); ++f) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        const std::uint64_t result = results[f * a.size() + i];
        if (cases[f].holds(a[i], b[i], c[i], result)) continue;
        ADD_FAILURE() << fmt::format("{} with a = {:#x}, b = {:#x}, c = {:#x} is not {:#x}", cases[f].code,
                                     a[i], b[i], c[i], result);
        break;
      }
    }
  }
};
KERNWERK_ON_EVERY_DEVICE(Exact);

TEST_P(Exact, ConversionsRoundAndSaturate) {
  if (!device().properties().fp64) GTEST_SKIP() << "the device has no doubles";
  std::vector<Case> cases;
  for (const Number& from : numbers) {
    for (const Number& to : numbers) {
      for (const std::string& mode : words(from.is_real || to.is_real ? "rte rtz rtp rtn" : "rtz")) {
        const std::string call =
            fmt::format("convert_{}{}_{}({})", to.name, to.is_real ? "" : "_sat", mode, from.from_word("a"));
        cases.push_back({to.to_word(call), [&from, &to, mode](auto a, auto, auto, auto result) {
                           const Real expected = converted(from.read(a), to, mode);
                           return to.read(result) == expected ||
                                  (std::isnan(expected) && std::isnan(to.read(result)));
                         }});
      }
    }
  }
  check(cases);
}

TEST_P(Exact, IntegerFunctionsNeitherOverflowNorRound) {
  using Reference = Wide (*)(Wide x, Wide y, Wide z, const Number& type);
#define FUNCTION(call, ...)                                                           \
  {                                                                                   \
    call,                                                                             \
        []([[maybe_unused]] Wide x, [[maybe_unused]] Wide y, [[maybe_unused]] Wide z, \
           [[maybe_unused]] const Number& type) -> Wide { return __VA_ARGS__; }       \
  }
  const auto functions = std::to_array<std::pair<std::string_view, Reference>>({
      FUNCTION("abs({0})", x < 0 ? -x : x),
      FUNCTION("abs_diff({0}, {1})", x < y ? y - x : x - y),
      FUNCTION("add_sat({0}, {1})", type.clamp(x + y)),
      FUNCTION("sub_sat({0}, {1})", type.clamp(x - y)),
      FUNCTION("hadd({0}, {1})", (x + y) >> 1),
      FUNCTION("rhadd({0}, {1})", (x + y + 1) >> 1),
      FUNCTION("mul_hi({0}, {1})", high_product(x, y, type)),
      FUNCTION("mad_hi({0}, {1}, {2})", high_product(x, y, type) + z),
      FUNCTION("mad_sat({0}, {1}, {2})", saturated_product(x, y, z, type)),
      FUNCTION("clz({0})",
               x < 0 ? 0 : type.bits - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(x)))),
      FUNCTION("popcount({0})", std::popcount(static_cast<std::uint64_t>(x) << (64 - type.bits))),
      FUNCTION("rotate({0}, {1})", x << (y & (type.bits - 1)) | (x & ((Wide{1} << type.bits) - 1)) >>
                                                                    (type.bits - (y & (type.bits - 1)))),
      FUNCTION("bitselect({0}, {1}, {2})", (x & ~z) | (y & z)),
  });
  std::vector<Case> cases;
  for (const Number& type : numbers) {
    if (type.is_real) continue;
    for (const auto& function : functions) {
      const Reference reference = function.second;
      cases.push_back({fmt::format(fmt::runtime(function.first), type.from_word("a"), type.from_word("b"),
                                   type.from_word("c")),
                       [&type, reference](auto a, auto b, auto c, auto result) {
                         return type.wrap(result) ==
                                type.wrap(reference(type.wrap(a), type.wrap(b), type.wrap(c), type));
                       }});
    }
  }
  check(cases);
}

}  // namespace
}  // namespace language_test
