#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kernwerk {

/// The bytes of a file. The error names the file and the cause.
std::string read_file(const std::filesystem::path& path);

/// Writes under a temporary name, then renames: readers see the old file or the whole new one.
/// The file keeps its permissions, and a link keeps pointing at it. A device or a pipe is only written to.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// An environment variable; empty if it is not set.
std::string environment(const char* name);

}  // namespace kernwerk
