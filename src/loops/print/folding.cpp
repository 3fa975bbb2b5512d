#include "loops/print/folding.hpp"

namespace kernwerk::loops {
namespace {

constexpr std::string_view team_function_text = R"(static {0} {1}(__local {0}* values, {0} value) {{
  const uint lane = get_local_id(1) * get_local_size(0) + get_local_id(0);
  values[lane] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = get_local_size(0) * get_local_size(1) / 2; reach > 0; reach /= 2) {{
    if (lane < reach) {2}
    barrier(CLK_LOCAL_MEM_FENCE);
  }}
  value = values[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}}
)";

}  // namespace

std::string Folding::neutral() const {
  using enum Operation;
  if (operation_ == multiply) return "1";
  if (operation_ == bit_and) return "-1";
  if (operation_ == fmin || operation_ == fmax) return "NAN";
  if (operation_ != min && operation_ != max) return type_->has_floats() ? "-0.0f" : "0";
  if (type_->has_floats()) return operation_ == min ? "INFINITY" : "-INFINITY";
  const std::uint64_t largest = UINT64_MAX >> (64 - bits_of(type_->scalar) + is_signed(type_->scalar));
  if (!is_signed(type_->scalar)) return operation_ == min ? fmt::format("{}UL", largest) : "0";
  return operation_ == min ? fmt::format("{}", largest) : fmt::format("-{} - 1", largest);
}

std::string Folding::is_not_neutral(const std::string& value) const {
  return neutral() == "NAN" ? fmt::format("!isnan({})", value)
                            : fmt::format("{} != ({})({})", value, type(), neutral());
}

std::string Folding::fold(const std::string& target, const std::string& value) const {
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
  return fmt::format(fmt::runtime(forms[static_cast<std::size_t>(operation_)]), target, value);
}

std::string Folding::team_function_name() const {
  constexpr std::array words{"", "sum", "product", "and", "or", "xor", "min", "max", "fmin", "fmax"};
  return fmt::format("kw_group_{}_{}", words[static_cast<std::size_t>(operation_)], type());
}

std::string Folding::team_function() const {
  return fmt::format(team_function_text, type(), team_function_name(),
                     fold("values[lane]", "values[lane + reach]"));
}

}  // namespace kernwerk::loops
