#include "support/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <kernwerk/output_file.hpp>

#include "support/fail.hpp"

namespace kernwerk {

std::string read_file(const std::filesystem::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), "rb"), close};
  if (!file) {
    const int cause = errno;
    fail(cause == ENOENT ? ErrorKind::not_found : ErrorKind::io, "cannot read {}: {}", path.string(),
         std::strerror(cause));
  }
  std::string bytes;
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size) bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), count);
  }
  if (std::ferror(file.get())) fail(ErrorKind::io, "cannot read {}: {}", path.string(), std::strerror(errno));
  return bytes;
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file{path};
  file.write(bytes);
  file.commit();
}

std::filesystem::path file_behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // As Linux allows.
  std::error_code ignored;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  return path;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace kernwerk
