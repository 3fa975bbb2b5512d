#include "loops/print/folding.hpp"

#include "lang/print/printer.hpp"

namespace kernwerk::loops {
namespace {

constexpr std::string_view team_function_text = R"(static {0} {1}(__local {0}* values, {0} value) {{
  const uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);
  values[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = get_local_size(0) * get_local_size(1) / 2; reach > 0; reach /= 2) {{
    if (item < reach) {2}
    barrier(CLK_LOCAL_MEM_FENCE);
  }}
  value = values[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}}
)";

constexpr std::string_view team_product_text =
    R"(static void {1}(__local {0}* fractions, __local long* exponents, {0}* fraction, long* exponent) {{
  const uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);
  fractions[item] = *fraction;
  exponents[item] = *exponent;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = get_local_size(0) * get_local_size(1) / 2; reach > 0; reach /= 2) {{
    if (item < reach) {{
      kw_multiply_{0}(fraction, exponent, fractions[item + reach]);
      *exponent += exponents[item + reach];
      fractions[item] = *fraction;
      exponents[item] = *exponent;
    }}
    barrier(CLK_LOCAL_MEM_FENCE);
  }}
  *fraction = fractions[0];
  *exponent = exponents[0];
  barrier(CLK_LOCAL_MEM_FENCE);
}}
)";

constexpr std::string_view add_text =
    R"(// The sum is low + high * 2^64. Neither part can overflow in fewer than 2^63 terms.
static void kw_add_{0}({0}* low, {0}* high, {0} term) {{
  const bool is_large = fabs(term) > {1};
  *low += is_large ? 0 : term;
  *high += (is_large ? term : 0) * 0x1p-64f;
}}
)";

constexpr std::string_view multiply_text = R"(// The product is fraction * 2^exponent.
static void kw_multiply_{0}({0}* fraction, long* exponent, {0} factor) {{
  {0} product = *fraction * factor;
  if (!(fabs(product) > 0x1p-64f && fabs(product) < 0x1p64f)) {{
    int first = 0, second = 0;
    product = frexp(*fraction, &first) * frexp(factor, &second);
    *exponent += (long)first + second;
  }}
  *fraction = product;
}}
)";

/// The value that changes no other.
std::string neutral(Operation operation, Type type) {
  using enum Operation;
  if (operation == multiply) return "1";
  if (operation == bit_and) return "-1";
  if (operation == fmin || operation == fmax) return "NAN";
  if (operation != min && operation != max) return type->has_floats() ? "-0.0f" : "0";
  if (type->has_floats()) return operation == min ? "INFINITY" : "-INFINITY";
  const std::uint64_t largest = UINT64_MAX >> (64 - bits_of(type->scalar) + is_signed(type->scalar));
  if (!is_signed(type->scalar)) return operation == min ? fmt::format("{}UL", largest) : "0";
  return operation == min ? fmt::format("{}", largest) : fmt::format("-{} - 1", largest);
}

}  // namespace

Folding::Folding(const Plan& plan, const Reduction& reduction, Sums sums) : reduction_{&reduction} {
  const std::size_t number = reduction.accesses[0];
  Type type = plan.target(reduction).place->type;
  const bool is_product = operation() == Operation::multiply;
  const bool widens =
      type->has_floats() && (is_product || (operation() == Operation::add && sums == Sums::wide));
  for (const std::size_t access : reduction.accesses) {
    const Stmt& stmt = *plan.node(plan.model.accesses[access].node).stmt;
    if (stmt.kind != StmtKind::expression) continue;
    keeps_nan_ |= takes_nans(*stmt.value);
    if (!widens) continue;
    // A float may be multiplied by a double that no float holds.
    for (const UpdateTerm& term : terms_of(*stmt.value)) {
      if (term.value && size_of(term.value->type) > size_of(type)) type = term.value->type;
    }
  }
  parts_.push_back({type, fmt::format("kw_total{}", number), neutral(operation(), type)});
  if (widens && is_product)
    parts_.push_back({lang::numeric_type(Scalar::i64), fmt::format("kw_exponent{}", number), "0"});
  if (widens && !is_product) parts_.push_back({type, fmt::format("kw_high{}", number), "0"});
}

std::string Folding::helper() const {
  if (!is_wide()) return "";
  if (is_float_product()) return fmt::format(multiply_text, type());
  return fmt::format(add_text, type(), parts_[0].type->scalar == Scalar::f64 ? "0x1p960" : "0x1p64f");
}

std::string Folding::declarations() const {
  std::string text;
  for (const Part& part : parts_)
    text += fmt::format("{} {} = {};\n", simple_name(part.type), part.name, part.neutral);
  return text;
}

std::string Folding::fold(const std::string& target, const std::string& value) const {
  if (keeps_nan_) {
    return fmt::format("{0} = {0} {2} {1} || isnan({0}) ? {0} : {1};", target, value,
                       operation() == Operation::min ? '<' : '>');
  }
  constexpr std::array forms{"",
                             "{0} += {1};",
                             "{0} *= {1};",
                             "{0} &= {1};",
                             "{0} |= {1};",
                             "{0} ^= {1};",
                             "{0} = {1} < {0} ? {1} : {0};",
                             "{0} = {1} > {0} ? {1} : {0};",
                             "{0} = fmin({0}, {1});",
                             "{0} = fmax({0}, {1});"};
  return fmt::format(fmt::runtime(forms[static_cast<std::size_t>(operation())]), target, value);
}

std::string Folding::fold_wide(const std::string& term) const {
  return fmt::format("kw_{}_{}(&{}, &{}, {})", is_float_product() ? "multiply" : "add", type(), name(),
                     parts_[1].name, term);
}

std::string Folding::update(const Expr& original, const Speller& spell) const {
  if (takes_nans(original))
    return fmt::format("{0} = isnan({0}) ? {0} : {1}", name(), spell(original.operand(1)));
  if (!is_wide()) return "";
  std::vector<std::string> calls;
  for (const UpdateTerm& term : terms_of(original)) {
    const std::string value = term.value ? spell(*term.value) : "1";
    calls.push_back(fold_wide(term.is_subtracted ? "-(" + value + ')' : value));
  }
  return lang::join(calls);
}

std::string Folding::merge(const std::vector<std::string>& values) const {
  const std::string first = is_float_product() ? fold_wide(values[0]) + ';' : fold(name(), values[0]);
  return first + '\n' + (is_wide() ? fmt::format("{} += {};\n", parts_[1].name, values[1]) : "");
}

std::string Folding::delivery(const std::string& place) const {
  if (keeps_nan_) {
    return fmt::format("{0} = {0} {2} {1} ? {0} : {1};\n", place, name(),
                       operation() == Operation::min ? '<' : '>');
  }
  if (!is_wide()) return fold(place, name()) + '\n';
  const std::string_view total = is_float_product() ? "ldexp({0}, (int)clamp({1}, -2000L, 2000L))"
                                                    : "{1} == 0 ? {0} : ({1} + {0} * 0x1p-64f) * 0x1p64f";
  return fmt::format("{}, {} = {};\n", fold_wide(place), place,
                     fmt::format(fmt::runtime(total), name(), parts_[1].name));
}

std::string Folding::has_changed() const {
  const std::string& start = parts_[0].neutral;
  if (start == "NAN") return fmt::format("!isnan({})", name());
  const std::string differs = fmt::format("{} != ({})({})", name(), type(), start);
  return is_wide() ? fmt::format("({} || {} != 0)", differs, parts_[1].name) : differs;
}

std::string Folding::team_function_name() const {
  constexpr std::array words{"", "sum", "product", "and", "or", "xor", "min", "max", "fmin", "fmax"};
  return fmt::format("kw_group_{}{}_{}", words[static_cast<std::size_t>(operation())],
                     keeps_nan_ ? "_or_nan" : "", type());
}

std::string Folding::team_function() const {
  if (is_float_product()) return fmt::format(team_product_text, type(), team_function_name());
  return fmt::format(team_function_text, type(), team_function_name(),
                     fold("values[item]", "values[item + reach]"));
}

std::string Folding::team_total() const {
  if (is_float_product()) {
    return fmt::format("{}({}, {}, &{}, &{});\n", team_function_name(), team_array(parts_[0].type),
                       team_array(parts_[1].type), name(), parts_[1].name);
  }
  std::string text;
  for (const Part& part : parts_)
    text += fmt::format("{0} = {1}({2}, {0});\n", part.name, team_function_name(), team_array(part.type));
  return text;
}

std::vector<Folding> foldings(const Plan& plan, const std::vector<Reduction>& reductions,
                              Folding::Sums sums) {
  std::vector<Folding> all;
  all.reserve(reductions.size());
  for (const Reduction& reduction : reductions) all.emplace_back(plan, reduction, sums);
  return all;
}

std::vector<Folding::Part> partial_results(const Plan& plan, const Task& task) {
  std::vector<Folding::Part> parts;
  for (const Folding& folding : foldings(plan, task.reductions))
    parts.insert(parts.end(), folding.parts().begin(), folding.parts().end());
  return parts;
}

}  // namespace kernwerk::loops
