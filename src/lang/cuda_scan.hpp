#pragma once

// A look at CUDA C++ text without preprocessing it.

#include <string>
#include <string_view>
#include <vector>

#include "lang/translate.hpp"

namespace kernwerk::lang {

/// Only a guess: it saves a second build and names parameters in messages. The compiler has the last word.
struct KernelDeclaration {
  std::string name;
  bool is_template = false;
  std::vector<std::string> parameter_names;  ///< Empty strings where a parameter has none.
};

std::vector<KernelDeclaration> scan_kernels(std::string_view text);

/// The name that a kernel is declared under: "scale" for "img::scale<float, 4>".
inline std::string_view declared_name(std::string_view kernel) {
  kernel = kernel.substr(0, kernel.find_first_of("< "));
  return kernel.substr(kernel.rfind(':') + 1);
}

/// Every file that the source may include, whatever its conditions say.
struct Includes {
  std::vector<std::pair<std::string, std::string>> files;     ///< Path and text of the user's.
  std::vector<std::pair<std::string, std::string>> embedded;  ///< Name and text of ours.
  bool complete = true;       ///< False if a macro or __has_include chooses a file.
  bool has_cuda_std = false;  ///< A header of the toolkit's brings NVIDIA's C++ library with it.
};

Includes scan_includes(const Source& source);

}  // namespace kernwerk::lang
