#pragma once

#include <span>

#include "lang/preprocess/lexer.hpp"

namespace kernwerk::lang {

/// The value of an #if's expression, whose macros are already expanded.
std::int64_t evaluate_condition(std::span<const Token> tokens, Location directive);

}  // namespace kernwerk::lang
