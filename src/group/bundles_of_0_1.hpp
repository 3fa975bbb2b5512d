#pragma once

// Release 0.1 recorded every kernel of a group with a placeholder for its range, and with the real range only
// where it had to. A bundle does not say whether such a kernel uses the placeholder: only its source does.

#include <kernwerk/program.hpp>

#include "backend/backend.hpp"

namespace kernwerk::group {

/// As the size and as the offset.
inline constexpr backend::Triple placeholder_range{1357924680, 1357924680, 1357924680};

/// Whether the source shows that the program never asks about its whole range. False if the file, or a
/// header, is absent. Without `text`, the file is read.
bool ignores_whole_range(const std::optional<std::string>& text, const std::string& file_name,
                         const ProgramOptions& options);

}  // namespace kernwerk::group
