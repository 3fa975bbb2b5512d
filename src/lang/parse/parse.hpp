#pragma once

#include "lang/parse/builtins.hpp"

namespace kernwerk::lang {

struct ParseOptions : DeviceFeatures {
  bool single_precision_constants = false;
  /// C99, with arrays of variable length and without OpenCL's words. The printers do not take the result.
  bool is_plain_c = false;
};

/// Adds the program that `tokens` spell to `unit`.
void parse(Unit& unit, const std::vector<Token>& tokens, const ParseOptions& options);

struct PredefinedConstant {
  std::string_view name;
  int value;
};

/// The constants whose values differ between OpenCL compilers, with those that they have on CUDA.
const std::vector<PredefinedConstant>& predefined_constants();

/// The macros of OpenCL C that every device has.
std::string predefined_macros();

}  // namespace kernwerk::lang
