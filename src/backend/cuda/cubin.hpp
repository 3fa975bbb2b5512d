#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernwerk::backend::cuda {

struct Symbol {
  enum class Kind { kernel, constant, variable };

  Kind kind = Kind::kernel;
  std::string mangled;
  std::string name;  ///< As in the source, with namespace and template arguments: "img::scale<float, 4>".
  bool may_hold_address = false;  ///< The loader patches its section.
};

bool is_cubin(std::string_view code);

/// The kernels and variables of a cubin. The driver is given no length, so this also refuses a file cut
/// short.
std::vector<Symbol> read_symbols(std::string_view cubin, std::string_view file_name);

/// The text itself if it is not a mangled name.
std::string demangle(const std::string& symbol);

}  // namespace kernwerk::backend::cuda
