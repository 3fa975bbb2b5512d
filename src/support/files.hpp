#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kernwerk {

/// The bytes of a file. The error names the file and the cause.
std::string read_file(const std::filesystem::path& path);

/// Writes a whole `OutputFile`: readers see the old file or all of the new one.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// The file that writing to `path` changes. Unlike `canonical`, it follows a link to a file that is not there
/// yet.
std::filesystem::path file_behind_links(std::filesystem::path path);

/// An environment variable; empty if it is not set.
std::string environment(const char* name);

}  // namespace kernwerk
