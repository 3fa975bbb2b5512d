#pragma once

// Bundles and recordings are series of chunks. A chunk is the line "kernwerk KIND VERSION SIZE DIGEST", and
// then SIZE bytes with that digest: a list of the entries of stored.hpp, in MessagePack.

#include <filesystem>
#include <string_view>
#include <vector>

#include "runtime/program/bundle/entry.hpp"

namespace kernwerk::bundle {

enum class FileKind { bundle, recording };

std::string encode(FileKind kind, const std::vector<Entry>& entries);

/// Errors start with `name`, as in "the bundle app.kwb".
std::vector<Entry> decode(FileKind kind, std::string_view bytes, const std::string& name);
std::vector<Entry> read(FileKind kind, const std::filesystem::path& path);

/// By the file's first bytes.
bool is_kind(FileKind kind, std::string_view bytes);

}  // namespace kernwerk::bundle
