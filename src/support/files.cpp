#include "support/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "support/fail.hpp"
#include "support/replacing.hpp"

namespace kernwerk {
namespace {

/// False, with the cause in errno, if the file is not whole.
bool write_and_close(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) break;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return close(descriptor) == 0 && bytes.empty();
}

}  // namespace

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
  const auto refuse = [&](int cause) {
    fail(ErrorKind::io, "cannot write {}: {}", path.string(), std::strerror(cause));
  };
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) refuse(errno);
  if (exists && !S_ISREG(old.st_mode)) {
    const int device_or_pipe = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (device_or_pipe < 0 || !write_and_close(device_or_pipe, bytes)) refuse(errno);
    return;
  }

  static std::atomic<unsigned> serial;
  const std::string target = file_behind_links(path);
  std::string temporary;
  int descriptor = -1;
  do {
    temporary = fmt::format("{}.{}-{}.tmp", target, getpid(), serial++);
    descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  } while (descriptor < 0 && errno == EEXIST);
  if (descriptor < 0) refuse(errno);
  if (exists) copy_permissions(target, old, descriptor);
  if (write_and_close(descriptor, bytes) && std::rename(temporary.c_str(), target.c_str()) == 0) return;
  const int cause = errno;
  std::remove(temporary.c_str());
  refuse(cause);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace kernwerk
