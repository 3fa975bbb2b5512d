#pragma once

// Values of options that are more than a number or a word.

#include <kernwerk/classify/model.hpp>

namespace kernwerk::classify {

/// Such as "0,4-7" or "-1-0.5".
std::vector<Interval> read_ranges(std::string_view option, const std::string& text);

/// Bit numbers such as "0-4,7", as a word with those bits set.
std::uint32_t read_bits(const std::string& text);

/// NaN for "none".
double read_nodata(const std::string& text);

}  // namespace kernwerk::classify
