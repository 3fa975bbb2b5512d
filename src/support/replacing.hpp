#pragma once

// What replacing a file by renaming another must keep. It is all inline, for the tools to use too.

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>
#include <string>

namespace kernwerk {

/// The file that writing to `path` changes. Unlike `canonical`, it follows a link to a file that is not there
/// yet.
inline std::filesystem::path file_behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // As Linux allows.
  std::error_code ignored;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  return path;
}

/// Gives an open file, which was created with mode 0600, the owner, group, mode and access list of `old`.
/// Where one of them cannot be given, fewer users get access, never more.
inline void copy_permissions(const std::filesystem::path& old, const struct stat& status, int descriptor) {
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

}  // namespace kernwerk
