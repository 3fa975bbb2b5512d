#include "common/files.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <system_error>

namespace example {
namespace {

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error{errno, std::generic_category(), what};
}

namespace fs = std::filesystem;

/// If the old group cannot be kept, only the owner keeps access.
void copy_permissions(const fs::path& from, const fs::path& to) {
  struct stat old {};
  if (stat(from.c_str(), &old) != 0) return;
  const bool has_group = chown(to.c_str(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid) == 0;
  const char* acl = "system.posix_acl_access";
  std::vector<char> entries(65536);
  const ssize_t size = getxattr(from.c_str(), acl, entries.data(), entries.size());
  if (size < 0) removexattr(to.c_str(), acl);
  const bool has_acl = size < 0 || setxattr(to.c_str(), acl, entries.data(), size, 0) == 0;
  fs::permissions(to, static_cast<fs::perms>(old.st_mode & (has_group && has_acl ? 0777 : 0700)));
}

}  // namespace

void replace_file(const std::string& path, const std::function<void(const std::string&)>& write) {
  if (fs::is_other(path)) return write(path);  // A device or a pipe.
  fs::path target = path;
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  // Nobody else can look into this folder while the new file has other permissions than the old.
  std::string folder = target.string() + ".partXXXXXX";
  if (!mkdtemp(folder.data())) fail("cannot write " + path);
  const std::string temporary = folder + "/new";
  try {
    write(temporary);
    copy_permissions(target, temporary);
    if (std::rename(temporary.c_str(), target.c_str()) != 0) fail("cannot write " + path);
  } catch (...) {
    fs::remove_all(folder);
    throw;
  }
  fs::remove(folder);
}

void save(const std::string& path, const std::function<void(std::ostream&)>& write) {
  replace_file(path, [&](const std::string& temporary) {
    std::ofstream file{temporary, std::ios::binary};
    if (file) write(file);
    file.close();
    if (!file) fail("cannot write " + path);
  });
}

void save_csv(const std::string& path, const std::string& header, std::size_t rows,
              const std::function<std::vector<float>(std::size_t)>& values) {
  save(path, [&](std::ostream& file) {
    file.precision(std::numeric_limits<float>::max_digits10);
    file << header << '\n';
    for (std::size_t row = 0; row < rows; ++row) {
      const std::vector<float> line = values(row);
      for (const float& value : line) file << value << (&value == &line.back() ? '\n' : ',');
    }
  });
}

std::size_t count_frames(const std::string& path, std::size_t frame_bytes) {
  const std::size_t bytes = std::filesystem::file_size(path);
  if (bytes == 0 || bytes % frame_bytes != 0) {
    throw std::runtime_error{path + " has " + std::to_string(bytes) + " bytes, but a frame has " +
                             std::to_string(frame_bytes)};
  }
  return bytes / frame_bytes;
}

void load(const std::string& path, void* data, std::size_t bytes) {
  std::ifstream file{path, std::ios::binary};
  if (!file.read(static_cast<char*>(data), static_cast<std::streamsize>(bytes))) fail("cannot read " + path);
}

}  // namespace example
