#pragma once

// What the source said and the instructions no longer show: names, types and lines.

#include <set>

#include "lang/from_cuda/llvm/text.hpp"
#include "lang/from_cuda/manifest.hpp"

namespace kernwerk::lang::from_cuda {

/// Stands for the folder of our own headers, in Clang's output and its messages.
inline constexpr std::string_view own_headers = "<kernwerk>";

/// Its functions take a node of metadata by its name, such as "!12".
class DebugInfo {
 public:
  explicit DebugInfo(const LlvmModule& module) : module_{module} {}

  /// The node that a line's !dbg names; empty if it has none.
  static std::string_view node_of(std::string_view line);

  /// Of an instruction or a function: the innermost place that is in the user's files, or else `otherwise`.
  Location location(std::string_view node, Location otherwise);

  /// With its namespaces, as in "img::scale<float, 4>".
  std::string name(std::string_view node) const;

  std::vector<Declaration> parameters(std::string_view function) const;
  /// Of a local or global variable. The element is what its arrays hold.
  Declaration variable(std::string_view node) const;

  /// Whether the function's parameter is a struct with a pointer in it.
  bool holds_pointer(std::string_view function, std::size_t parameter) const;

 private:
  std::string_view text(std::string_view node) const;
  std::string_view field(std::string_view node, std::string_view key) const;
  std::vector<std::string_view> list(std::string_view node) const;
  std::vector<std::string_view> parameter_types(std::string_view function) const;

  /// Without typedefs and qualifiers. It notes a `const`.
  std::string_view plain(std::string_view type, bool* is_const = nullptr) const;
  bool is_pointer(std::string_view plain_type) const;
  bool has_pointer(std::string_view type) const;
  std::string spelling(std::string_view type) const;
  void describe_element(std::string_view type, Declaration& declaration) const;

  const LlvmModule& module_;
  std::set<std::string> files_;
};

}  // namespace kernwerk::lang::from_cuda
