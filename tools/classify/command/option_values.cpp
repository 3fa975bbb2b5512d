#include "command/option_values.hpp"

#include <cmath>
#include <sstream>

#include "compute/common.hpp"

namespace kernwerk::classify {

std::vector<Interval> read_ranges(std::string_view option, const std::string& text) {
  std::vector<Interval> ranges;
  std::istringstream items{text + ','};
  for (std::string item; std::getline(items, item, ',');) {
    std::istringstream words{item};
    Interval range{};
    char dash = 0;
    bool sound = static_cast<bool>(words >> range[0]);
    range[1] = range[0];
    if (words >> dash) sound = dash == '-' && words >> range[1] && !(words >> dash);
    if (!sound || range[0] > range[1])
      refuse("{} has '{}', which is neither a number nor a rising range such as 4-7", option, item);
    ranges.push_back(range);
  }
  return ranges;
}

std::uint32_t read_bits(const std::string& text) {
  std::uint32_t bits = 0;
  for (const auto [first, last] : read_ranges("--mask-bits", text)) {
    if (first < 0 || last > 31 || first != std::floor(first) || last != std::floor(last))
      refuse("--mask-bits takes the numbers of bits, from 0 (the lowest) to 31, and has '{}'", text);
    for (auto bit = static_cast<int>(first); bit <= static_cast<int>(last); ++bit) bits |= 1U << bit;
  }
  return bits;
}

double read_nodata(const std::string& text) {
  if (lowered(text) == "none") return NAN;
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') refuse("--nodata takes a number or 'none', and has '{}'", text);
  return value;
}

}  // namespace kernwerk::classify
