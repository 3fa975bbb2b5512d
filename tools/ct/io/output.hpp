#pragma once

#include <filesystem>
#include <functional>

namespace kernwerk::ct {

/// Has `write` fill a temporary file, which then takes the place of `path`. It returns whether it succeeded.
void write_in_place_of(const std::filesystem::path& path, const std::function<bool(const char*)>& write);

}  // namespace kernwerk::ct
