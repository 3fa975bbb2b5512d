#pragma once

// The OpenCL C of reductions.

#include <string>

#include "loops/analyze/updates.hpp"

namespace kernwerk::loops {

class Folding {
 public:
  Folding(Operation operation, Type type) : operation_{operation}, type_{type} {}

  std::string type() const { return simple_name(type_); }
  /// The value that changes no other.
  std::string neutral() const;
  std::string is_not_neutral(const std::string& value) const;
  /// A statement.
  std::string fold(const std::string& target, const std::string& value) const;

  /// A function that gives each work-item the fold of its group's values.
  std::string team_function_name() const;
  std::string team_function() const;

 private:
  Operation operation_;
  Type type_;
};

}  // namespace kernwerk::loops
