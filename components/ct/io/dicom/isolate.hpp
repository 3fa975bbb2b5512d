#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

namespace kernwerk::ct {

using Send = std::function<void(std::string_view message)>;

/// Runs `read` for each file in child processes, one per core, and `receive` here for each message that it
/// sends, in order. If `read` throws, aborts or spins, the error begins with the file.
void read_in_isolation(const std::vector<std::filesystem::path>& files,
                       const std::function<void(const std::filesystem::path& file, const Send& send)>& read,
                       const std::function<void(std::size_t file, std::string_view message)>& receive);

}  // namespace kernwerk::ct
