#include <kernwerk/output_file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "support/files.hpp"

namespace kernwerk {
namespace {

namespace fs = std::filesystem;

/// The temporary files, where a signal handler can find them.
std::array<std::atomic<const char*>, 1024> unfinished;

bool exchange_unfinished(const char* from, const char* to) {
  for (auto& slot : unfinished) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return true;
  }
  return false;
}

/// A name beside the file. It starts as the file's does, unless that leaves too little room for the rest.
fs::path temporary_for(const fs::path& file) {
  static std::atomic<unsigned> serial;
  const std::string name = file.filename();
  return file.parent_path() /
         fmt::format("{}.{}-{}.tmp", name.size() < 100 ? name : "kernwerk", getpid(), serial++);
}

/// Gives an open file, which was created with mode 0600, the owner, group, mode and access list of `old`.
/// Where one of them cannot be given, fewer users get access, never more.
void copy_permissions(const fs::path& old, const struct stat& status, int descriptor) {
  const bool has_group = fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                         fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
  constexpr const char* list_name = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t list_size = getxattr(old.c_str(), list_name, list.data(), list.size());
  if (list_size > 0) {
    // The list holds the mode too.
    if (has_group) fsetxattr(descriptor, list_name, list.data(), static_cast<std::size_t>(list_size), 0);
    return;
  }
  fremovexattr(descriptor, list_name);  // A new file inherits its folder's.
  const mode_t mode = status.st_mode & 0777, for_both = (mode >> 3) & mode & 07;
  fchmod(descriptor, has_group ? mode : (mode & 0700) | (for_both << 3) | for_both);
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_{std::move(path)}, temporary_{path_} {
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) fail(errno);
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  target_ = file_behind_links(path_);
  do {
    exchange_unfinished(temporary_.c_str(), nullptr);
    temporary_ = temporary_for(target_);
    if (!exchange_unfinished(nullptr, temporary_.c_str())) fail(EMFILE);
    // What replaces a file is private until `commit` gives it that file's permissions.
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) {
    const int cause = errno;
    forget();
    fail(cause);
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!target_.empty()) unlink(temporary_.c_str());
  forget();
}

void OutputFile::write(const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
    if (const int cause = errno; count < 0 && cause != EINTR) {
      close(std::exchange(descriptor_, -1));  // So that the part that was written cannot be committed.
      fail(cause);
    }
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void OutputFile::commit() {
  struct stat old {};
  if (!target_.empty() && stat(target_.c_str(), &old) == 0) copy_permissions(target_, old, descriptor_);
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!target_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  forget();
}

void OutputFile::fail(int cause) const {
  throw Error{ErrorKind::io, fmt::format("cannot write {}: {}", path_.string(), std::strerror(cause))};
}

void OutputFile::forget() {
  exchange_unfinished(temporary_.c_str(), nullptr);
  target_.clear();
}

void OutputFile::remove_unfinished() {
  for (const auto& slot : unfinished) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace kernwerk
