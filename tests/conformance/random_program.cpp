#include "random_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <map>
#include <random>
#include <vector>

namespace kernwerk::conformance {
namespace {

using Wide = __int128_t;

constexpr std::size_t items = 4;
constexpr std::size_t max_lanes = 16;

struct Type {
  int bits = 32;
  bool is_signed = true;
  std::size_t lanes = 1;

  Type with_lanes(std::size_t count) const { return {bits, is_signed, count}; }
  Type with_sign(bool sign) const { return {bits, sign, lanes}; }
  Type promoted() const { return lanes == 1 && bits < 32 ? Type{} : *this; }
  Wide min() const { return is_signed ? -(Wide{1} << (bits - 1)) : 0; }
  Wide max() const { return (Wide{1} << (bits - is_signed)) - 1; }
  Wide saturate(Wide value) const { return std::clamp(value, min(), max()); }
  Wide wrap(Wide value) const { return ((value - min()) & ((Wide{1} << bits) - 1)) + min(); }
  std::uint64_t pattern(Wide value) const { return static_cast<std::uint64_t>(with_sign(false).wrap(value)); }
  bool top_bit(Wide value) const { return pattern(value) >> (bits - 1); }

  std::string name() const {
    const char* base = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
    return fmt::format("{}{}{}", is_signed ? "" : "u", base, lanes == 1 ? "" : std::to_string(lanes));
  }
};

/// The type in which C's binary operators work. A scalar beside a vector already has its element type.
Type common_type(Type a, Type b) {
  if (a.lanes > 1 || b.lanes > 1) return a.lanes > 1 ? a : b;
  a = a.promoted(), b = b.promoted();
  return a.bits != b.bits ? (a.bits > b.bits ? a : b) : a.with_sign(a.is_signed && b.is_signed);
}

struct Expression {
  Type type;
  std::string text;
  std::vector<Wide> values;  ///< The lanes of each work-item in turn.

  Wide at(std::size_t item, std::size_t lane) const { return values[item * type.lanes + lane % type.lanes]; }
};

/// Thrown where the result would be undefined, to try another expression.
struct Undefined {};

Expression make(Type type, std::string text, const std::function<Wide(std::size_t, std::size_t)>& value) {
  Expression result{type, std::move(text), {}};
  for (std::size_t i = 0; i < items * type.lanes; ++i) {
    result.values.push_back(type.wrap(value(i / type.lanes, i % type.lanes)));
  }
  return result;
}

Wide without_overflow(Type type, Wide value) {
  if (type.is_signed && value != type.wrap(value)) throw Undefined{};
  return value;
}

/// Exact, except that it wraps where two ulongs need all 128 bits.
Wide times(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
}

Wide operate(std::string_view op, Type type, Wide a, Wide b) {
  if (op == "<<") return times(a, Wide{1} << (b & (type.bits - 1)));
  if (op == ">>") return a >> (b & (type.bits - 1));
  if (op == "&") return a & b;
  if (op == "|") return a | b;
  if (op == "^") return a ^ b;
  if (op == "+" || op == "-" || op == "*") {
    return without_overflow(type, op == "+" ? a + b : op == "-" ? a - b : times(a, b));
  }
  if (b == 0) throw Undefined{};
  const Wide quotient = without_overflow(type, a / b);
  return op == "/" ? quotient : a % b;
}

bool holds(std::string_view op, Wide a, Wide b) {
  if (op == "&&") return a && b;
  if (op == "||") return a || b;
  if (op == "!=") return a != b;
  return a == b ? op.ends_with('=') : op.starts_with(a < b ? '<' : '>');
}

struct Builtin {
  std::string_view name;
  std::size_t arity;
  Wide (*value)(Type, Wide, Wide, Wide);
  bool gives_unsigned = false;
};

constexpr std::array<Builtin, 16> builtins{{
    {"abs", 1, [](Type, Wide a, Wide, Wide) { return a < 0 ? -a : a; }, true},
    {"abs_diff", 2, [](Type, Wide a, Wide b, Wide) { return a < b ? b - a : a - b; }, true},
    {"add_sat", 2, [](Type t, Wide a, Wide b, Wide) { return t.saturate(a + b); }},
    {"sub_sat", 2, [](Type t, Wide a, Wide b, Wide) { return t.saturate(a - b); }},
    {"hadd", 2, [](Type, Wide a, Wide b, Wide) { return (a + b) >> 1; }},
    {"rhadd", 2, [](Type, Wide a, Wide b, Wide) { return (a + b + 1) >> 1; }},
    {"min", 2, [](Type, Wide a, Wide b, Wide) { return std::min(a, b); }},
    {"max", 2, [](Type, Wide a, Wide b, Wide) { return std::max(a, b); }},
    {"clz", 1, [](Type t, Wide a, Wide, Wide) { return Wide{std::countl_zero(t.pattern(a)) - 64 + t.bits}; }},
    {"popcount", 1, [](Type t, Wide a, Wide, Wide) { return Wide{std::popcount(t.pattern(a))}; }},
    {"mul_hi", 2, [](Type t, Wide a, Wide b, Wide) { return times(a, b) >> t.bits; }},
    {"mad_hi", 3,
     [](Type t, Wide a, Wide b, Wide c) { return without_overflow(t, (times(a, b) >> t.bits) + c); }},
    {"mad_sat", 3,
     [](Type t, Wide a, Wide b, Wide c) {
       return !t.is_signed && (times(a, b) >> 64) != 0 ? t.max() : t.saturate(times(a, b) + c);
     }},
    {"rotate", 2,
     [](Type t, Wide a, Wide b, Wide) {
       const Wide shifted = Wide{t.pattern(a)} << (b & (t.bits - 1));
       return shifted | shifted >> t.bits;
     }},
    {"bitselect", 3, [](Type, Wide a, Wide b, Wide c) { return (a & ~c) | (b & c); }},
    {"select", 3,
     [](Type t, Wide a, Wide b, Wide c) { return (t.lanes > 1 ? t.top_bit(c) : c != 0) ? b : a; }},
}};

class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_{seed} {
    for (const int bits : {8, 16, 32, 64}) {
      for (const Type type : {Type{bits, true}, Type{bits, false}}) {
        const std::string name = type.name();
        parameters_ += fmt::format(", global const {0}* {0}s", name);
        arguments_ +=
            fmt::format("arg_in: {} buffer {}[{}]", inputs_.size() + 1, name, 2 * items * max_lanes);
        for (std::size_t i = 0; i < 2 * items * max_lanes; ++i) {
          // The first half is small, so that arithmetic on it seldom overflows.
          const Wide value =
              i < items * max_lanes ? type.wrap(Wide{below(11)} - (type.is_signed ? 5 : 0)) : edgy(type);
          arguments_ += fmt::format(" {}", inputs_[name].emplace_back(value));
        }
        arguments_ += '\n';
      }
    }
  }

  void add_statement() {
    const Type type = any_scalar().with_lanes(any_lanes());
    Expression variable = expression(type, 3);
    const std::string name = fmt::format("v{}", variables_.size());
    body_ += fmt::format("  {} {} = {};\n", type.name(), name, variable.text);
    variable.text = name;
    if (below(2)) retry([&] { return variable = update(variable); });
    variables_.push_back(variable);

    const std::string wide = fmt::format("convert_{}({})", Type{64, false, type.lanes}.name(), name);
    body_ += type.lanes == 1 ? fmt::format("  out[{} + i] = {};\n", results_, wide)
                             : fmt::format("  vstore{}({}, i, out + {});\n", type.lanes, wide, results_);
    for (const Wide value : variable.values)
      expected_ += fmt::format(" {}", static_cast<std::uint64_t>(value));
    results_ += variable.values.size();
  }

  std::string text() const {
    return fmt::format(
        "/*!\n[config]\n[test]\nname: random\nkernel_name: mixed\nglobal_size: {} 0 0\n{}arg_out: 0 buffer "
        "ulong[{}]{}\n!*/\n"
        "kernel void mixed(global ulong* out{}) {{\n  size_t i = get_global_id(0);\n{}}}\n",
        items, arguments_, results_, expected_, parameters_, body_);
  }

 private:
  // The standard's distributions differ between libraries, and a seed should mean one program everywhere.
  std::size_t below(std::size_t count) { return random_() % count; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::size_t any_lanes() { return one_of<std::size_t>({1, 1, 1, 2, 3, 4, 8, 16}); }
  Type any_scalar() { return {one_of({8, 16, 32, 64}), below(2) == 0}; }
  std::string any_operator() { return one_of({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"}); }

  Wide edgy(Type type) {
    return type.wrap(
        one_of<Wide>({type.min(), type.max(), -1, 0, type.bits, random_(), random_(), random_() >> 40}));
  }

  Expression retry(const std::function<Expression()>& attempt) {
    while (true) {
      try {
        return attempt();
      } catch (const Undefined&) {
        continue;
      }
    }
  }

  Expression expression(Type type, int depth) {
    if (depth == 0) return leaf(type);
    const auto form = [&] {
      using G = Generator;
      return one_of({&G::binary, &G::binary, &G::binary, &G::comparison, &G::unary, &G::conditional, &G::call,
                     &G::call, &G::conversion, &G::reinterpretation, &G::swizzle, &G::composition});
    };
    return converted(retry([&] { return (this->*form())(type, depth - 1); }), type);
  }

  static Expression converted(const Expression& from, Type type) {
    if (from.type.name() == type.name()) return from;
    return make(
        type,
        fmt::format(fmt::runtime(type.lanes == 1 ? "({}){}" : "convert_{}({})"), type.name(), from.text),
        [&](auto item, auto lane) { return from.at(item, lane); });
  }

  Expression leaf(Type type) {
    const std::string scalar = type.with_lanes(1).name();
    if (below(5) == 0) {
      const Wide value = edgy(type);
      const std::string text = fmt::format("({}){:#x}", scalar, type.pattern(value));
      return make(type, type.lanes == 1 ? text : fmt::format("(({})({}))", type.name(), text),
                  [&](auto, auto) { return value; });
    }
    for (const Expression& variable : variables_) {
      if (variable.type.name() == type.name() && below(3) == 0) return variable;
    }
    const std::size_t half = below(2) * items * max_lanes;
    const std::size_t start = half + below((max_lanes - type.lanes) * items + 1);
    return make(type,
                type.lanes == 1 ? fmt::format("{}s[{} + i]", scalar, start)
                                : fmt::format("vload{}(i, {}s + {})", type.lanes, scalar, start),
                [&](auto item, auto lane) { return inputs_[scalar][start + item * type.lanes + lane]; });
  }

  /// A scalar of any type beside a scalar; beside a vector, its like or one of its elements.
  Expression partner(Type type, int depth) {
    return expression(type.lanes == 1 ? any_scalar() : below(4) ? type : type.with_lanes(1), depth);
  }

  static Expression combined(const Expression& a, const std::string& op, const Expression& b) {
    const Type type = op == "<<" || op == ">>" ? a.type.promoted() : common_type(a.type, b.type);
    return make(type, fmt::format("({} {} {})", a.text, op, b.text), [&](auto item, auto lane) {
      return operate(op, type, type.wrap(a.at(item, lane)), type.wrap(b.at(item, lane)));
    });
  }

  Expression binary(Type type, int depth) {
    const std::string op = any_operator();
    const Expression a = expression(type, depth);
    Expression b = partner(type, depth);
    if (op == "/" || op == "%") {
      b = converted(
          combined(b, "|", make(b.type, fmt::format("({})(1)", b.type.name()), [](auto, auto) { return 1; })),
          b.type);
    }
    return combined(a, op, b);
  }

  Expression comparison(Type type, int depth) {
    const std::string op = one_of({"<", "<=", ">", ">=", "==", "!=", "&&", "||"});
    const Expression a = expression(any_scalar().with_lanes(type.lanes), depth), b = partner(a.type, depth);
    const Type common = common_type(a.type, b.type);
    return make(type.lanes == 1 ? Type{} : common.with_sign(true),
                fmt::format("({} {} {})", a.text, op, b.text), [&](auto item, auto lane) {
                  return holds(op, common.wrap(a.at(item, lane)), common.wrap(b.at(item, lane))) ? truth(type)
                                                                                                 : 0;
                });
  }

  static Wide truth(Type type) { return type.lanes == 1 ? 1 : -1; }

  Expression unary(Type type, int depth) {
    const char op = one_of({'-', '~', '!'});
    const Expression a = expression(type, depth);
    const Type result = op != '!' ? type.promoted() : type.lanes == 1 ? Type{} : type.with_sign(true);
    return make(result, fmt::format("({}{})", op, a.text), [&](auto item, auto lane) {
      const Wide value = a.at(item, lane);
      return op == '-' ? without_overflow(result, -value) : op == '~' ? ~value : value ? 0 : truth(type);
    });
  }

  /// A vector condition chooses lane by lane, by its top bit.
  Expression conditional(Type type, int depth) {
    const Expression condition = expression(below(2) ? any_scalar() : type.with_sign(below(2) == 0), depth);
    const Expression a = expression(type, depth),
                     b = expression(type.lanes == 1 ? any_scalar() : type, depth);
    return make(
        common_type(a.type, b.type), fmt::format("({} ? {} : {})", condition.text, a.text, b.text),
        [&](auto item, auto lane) {
          const Wide value = condition.at(item, lane);
          return ((condition.type.lanes > 1 ? type.top_bit(value) : value != 0) ? a : b).at(item, lane);
        });
  }

  Expression call(Type type, int depth) {
    const Builtin& builtin = builtins[below(builtins.size())];
    std::vector<Expression> operands;
    std::string list;
    while (operands.size() < builtin.arity) {
      list += (list.empty() ? "" : ", ") + operands.emplace_back(expression(type, depth)).text;
    }
    return make(builtin.gives_unsigned ? type.with_sign(false) : type,
                fmt::format("{}({})", builtin.name, list), [&](auto item, auto lane) {
                  const auto operand = [&](std::size_t n) {
                    return operands[n % operands.size()].at(item, lane);
                  };
                  return builtin.value(type, operand(0), operand(1), operand(2));
                });
  }

  Expression conversion(Type type, int depth) {
    const Expression from = expression(any_scalar().with_lanes(type.lanes), depth);
    return make(type, fmt::format("convert_{}_sat({})", type.name(), from.text),
                [&](auto item, auto lane) { return type.saturate(from.at(item, lane)); });
  }

  /// Between different numbers of lanes the result is the device's choice; all that we know are
  /// little-endian.
  Expression reinterpretation(Type type, int depth) {
    Type source = any_scalar();
    const auto width = static_cast<std::size_t>(type.bits),
               source_width = static_cast<std::size_t>(source.bits);
    source.lanes = type.lanes * width / source_width;
    if (source.lanes == 0 || source.lanes > max_lanes || (type.lanes == 3 && width != source_width))
      throw Undefined{};
    const Expression from = expression(source, depth);
    return make(type, fmt::format("as_{}({})", type.name(), from.text), [&](auto item, auto lane) {
      Wide value = 0;
      for (std::size_t bit = 0; bit < width; bit += 8) {
        const std::size_t place = lane * width + bit;
        value |= (from.at(item, place / source_width) >> place % source_width & 255) << bit;
      }
      return value;
    });
  }

  Expression swizzle(Type type, int depth) {
    const bool halves = std::has_single_bit(type.lanes) && type.lanes < max_lanes && below(2);
    const std::size_t lanes = halves ? 2 * type.lanes : one_of<std::size_t>({2, 3, 4, 8, 16});
    const Expression from = expression(type.with_lanes(lanes), depth);
    const bool letters = lanes <= 4 && type.lanes <= 4;
    std::string selector = halves ? one_of({"lo", "hi", "even", "odd"}) : letters ? "" : "s";
    std::vector<std::size_t> picks;
    for (std::size_t lane = 0; lane < type.lanes; ++lane) {
      if (halves) {
        picks.push_back(selector == "lo"   ? lane
                        : selector == "hi" ? type.lanes + lane
                                           : 2 * lane + (selector == "odd"));
      } else {
        const std::string_view names = letters ? "xyzw" : "0123456789abcdef";
        selector += names[picks.emplace_back(below(lanes))];
      }
    }
    return make(type, fmt::format("({}).{}", from.text, selector),
                [&](auto item, auto lane) { return from.at(item, picks[lane]); });
  }

  /// A vector literal from two parts; or, for a scalar, any() or all().
  Expression composition(Type type, int depth) {
    if (type.lanes == 1) {
      const bool all = below(2) == 0;
      const Expression from = expression({type.bits, true, any_lanes()}, depth);
      return make({}, fmt::format("{}({})", all ? "all" : "any", from.text), [&](auto item, auto) {
        std::size_t negative = 0;
        for (std::size_t lane = 0; lane < from.type.lanes; ++lane) negative += from.at(item, lane) < 0;
        return all ? negative == from.type.lanes : negative > 0;
      });
    }
    const std::size_t split = type.lanes <= 4 ? 1 + below(type.lanes - 1) : type.lanes / 2;
    const Expression a = expression(type.with_lanes(split), depth);
    const Expression b = expression(type.with_lanes(type.lanes - split), depth);
    return make(type, fmt::format("(({})({}, {}))", type.name(), a.text, b.text), [&](auto item, auto lane) {
      return lane < split ? a.at(item, lane) : b.at(item, lane - split);
    });
  }

  /// A compound assignment to a variable, or to some of its lanes in a random order.
  Expression update(Expression variable) {
    const std::size_t lanes = variable.type.lanes, count = any_lanes();
    if (count > lanes) throw Undefined{};
    std::vector<std::size_t> picks;
    std::string target = variable.text + (lanes > 1 ? ".s" : "");
    while (picks.size() < count) {
      const std::size_t lane = below(lanes);
      if (std::ranges::count(picks, lane) == 0) picks.push_back(lane);
    }
    if (lanes > 1) {
      for (const std::size_t lane : picks) target += "0123456789ABCDEF"[lane];
    }
    const Expression part = make(variable.type.with_lanes(count), target,
                                 [&](auto item, auto lane) { return variable.at(item, picks[lane]); });
    const std::string op = any_operator();
    const Expression operand = partner(part.type, 2), result = combined(part, op, operand);
    for (std::size_t i = 0; i < items * count; ++i) {
      variable.values[i / count * lanes + picks[i % count]] = variable.type.wrap(result.values[i]);
    }
    body_ += fmt::format("  {} {}= {};\n", target, op, operand.text);
    return variable;
  }

  std::mt19937_64 random_;
  std::map<std::string, std::vector<Wide>> inputs_;
  std::vector<Expression> variables_;
  std::size_t results_ = 0;
  std::string parameters_, arguments_, body_, expected_;
};

}  // namespace

std::string random_program(std::uint32_t seed, int statements) {
  Generator generator{seed};
  for (int i = 0; i < statements; ++i) generator.add_statement();
  return generator.text();
}

}  // namespace kernwerk::conformance
