#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <kernwerk/expression.hpp>

namespace kernwerk::detail {

struct Node {
  enum class Kind { array, scalar, index, cast, operation };

  Kind kind = Kind::array;
  ElementType type;
  std::optional<std::size_t> length;  ///< A scalar has none.
  std::size_t depth = 0;
  Region region;                      ///< Of an array.
  std::array<std::byte, 16> value{};  ///< Of a scalar.
  std::string name;                   ///< Of an operation, as in "operator+" and "sqrt".
  std::vector<Term> operands;
};

/// The OpenCL C for a cast or an operation, given the names of its operands.
std::string code_of(const Node& node, const std::array<std::string, 3>& operands);

}  // namespace kernwerk::detail
