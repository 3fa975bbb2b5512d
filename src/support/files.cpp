#include "support/files.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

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
  static std::atomic<unsigned> serial;
  // A link keeps pointing at the file, and a device or a pipe is written to, never replaced.
  std::error_code missing;
  const bool in_place = std::filesystem::is_other(path, missing);
  std::string target = std::filesystem::canonical(path, missing);
  if (missing || in_place) target = path;
  const std::string temporary = in_place ? target : fmt::format("{}.{}-{}.tmp", target, getpid(), serial++);
  std::FILE* file = std::fopen(temporary.c_str(), "wb");
  if (!file) fail(ErrorKind::io, "cannot write {}: {}", path.string(), std::strerror(errno));
  const bool written = bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (std::fclose(file) == 0 && written && (in_place || std::rename(temporary.c_str(), target.c_str()) == 0))
    return;
  const int cause = errno;
  if (!in_place) std::remove(temporary.c_str());
  fail(ErrorKind::io, "cannot write {}: {}", path.string(), std::strerror(cause));
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace kernwerk
