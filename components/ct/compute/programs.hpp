#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include <kernwerk/program.hpp>

namespace kernwerk::ct {

/// The text of each file in kernels/.
const std::map<std::string_view, std::string_view>& embedded_files();

/// A program of those files, one after the other.
inline Program build(const Context& context, std::initializer_list<std::string_view> files,
                     const ProgramOptions& options = {}) {
  std::string text;
  for (const std::string_view file : files) {
    text.append("#line 1 \"").append(file).append("\"\n").append(embedded_files().at(file));
  }
  return Program::from_source(context, text, options);
}

}  // namespace kernwerk::ct
