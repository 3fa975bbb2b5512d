#pragma once

#include <filesystem>

#include <kernwerk/error.hpp>

namespace kernwerk::tools {

/// Throws if `output` is another name for `input`.
inline void refuse_to_overwrite(const std::filesystem::path& input, const std::filesystem::path& output) {
  std::error_code missing;
  if (is_regular_file(output, missing) && equivalent(input, output, missing)) {
    throw Error{ErrorKind::invalid_argument,
                "writing " + output.string() + " would replace the input " + input.string()};
  }
}

}  // namespace kernwerk::tools
