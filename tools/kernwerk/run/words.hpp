#pragma once

// The words of a command line that stand for values.

#include <string>
#include <string_view>

#include <kernwerk/image.hpp>

#include "run/array.hpp"

namespace kernwerk::command {

std::size_t parse_count(std::string_view text);

/// "640x480" as {640, 480}: the fastest axis first.
std::vector<std::size_t> parse_lengths(std::string_view text);

/// The bytes of a scalar or vector. One number serves all the lanes of a vector.
std::string parse_value(std::string_view text, const detail::ElementType& type);

/// For a parameter of which only the size is known: an integer, unless it is written as a floating-point
/// number.
detail::ElementType type_by_spelling(std::string_view text, std::size_t size);

Sampler parse_sampler(std::string_view text);

}  // namespace kernwerk::command
