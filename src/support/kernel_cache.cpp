#include "support/kernel_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "support/digest.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk {
namespace {

namespace fs = std::filesystem;

// An entry is the digest of its body, then the body. The ending carries the format's version.
constexpr std::string_view ending = ".kw1";

std::string pack(const KernelCache::Strings& parts) {
  std::string bytes;
  for (const std::string& part : parts) bytes.append(fmt::format("{}:", part.size())).append(part);
  return bytes;
}

KernelCache::Strings unpack(std::string_view bytes) {
  KernelCache::Strings parts;
  while (!bytes.empty()) {
    std::size_t size = 0;
    const char* colon = std::from_chars(bytes.data(), bytes.data() + bytes.size(), size).ptr;
    const auto start = static_cast<std::size_t>(colon - bytes.data()) + 1;
    if (start > bytes.size() || size > bytes.size() - start) return {};
    parts.emplace_back(bytes.substr(start, size));
    bytes.remove_prefix(start + size);
  }
  return parts;
}

fs::path standard_folder() {
  if (const std::string folder = environment("KERNWERK_CACHE_DIR"); !folder.empty()) return folder;
  if (const fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute()) return base / "kernwerk";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache" / "kernwerk";
  return {};
}

}  // namespace

KernelCache::KernelCache(fs::path folder, std::uintmax_t max_bytes)
    : folder_{std::move(folder)}, max_bytes_{max_bytes} {}

KernelCache KernelCache::standard() { return {standard_folder(), std::uintmax_t{256} << 20}; }

fs::path KernelCache::path_of(const Strings& key) const { return folder_ / digest(pack(key)).append(ending); }

KernelCache::Strings KernelCache::load(const Strings& key) const {
  if (folder_.empty()) return {};
  const fs::path path = path_of(key);
  std::string bytes;
  try {
    bytes = read_file(path);
  } catch (const Error&) {
    return {};
  }
  if (bytes.size() < digest_length) return {};
  const std::string_view body = std::string_view{bytes}.substr(digest_length);
  if (!bytes.starts_with(digest(body))) return {};
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return unpack(body);
}

bool KernelCache::writable() const {
  std::error_code failure;
  fs::create_directories(folder_, failure);
  return !failure && access(folder_.c_str(), W_OK) == 0;
}

void KernelCache::store(const Strings& key, const Strings& entry) const {
  if (!writable()) return;
  try {
    const std::string body = pack(entry);
    replace_file(path_of(key), digest(body) + body);
    trim();
  } catch (const std::runtime_error&) {
    // The program is built all the same.
  }
}

void KernelCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator{folder_}) {
    // The folder may hold the user's own files. Temporaries that a killed process left are ours.
    if (file.path().filename().string().find(ending) != digest_length) continue;
    std::error_code gone;
    const std::uintmax_t size = file.file_size(gone);
    if (gone) continue;
    entries.emplace_back(file.last_write_time(gone), size, file.path());
    total += size;
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [time, size, path] : entries) {
    if (total <= max_bytes_) break;
    std::error_code gone;
    fs::remove(path, gone);
    total -= size;
  }
}

}  // namespace kernwerk
