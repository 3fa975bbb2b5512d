#include "common/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include <kernwerk/error.hpp>

#include "support/replacing.hpp"

namespace kernwerk::tools {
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

}  // namespace

Output::Output(fs::path path) : path_{std::move(path)}, temporary_{path_} {
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) fail(errno);
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  static std::atomic<unsigned> serial;
  target_ = file_behind_links(path_);
  do {
    exchange_unfinished(temporary_.c_str(), nullptr);
    temporary_ = target_.parent_path() / fmt::format("kernwerk-{}-{}.tmp", getpid(), serial++);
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

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!target_.empty()) unlink(temporary_.c_str());
  forget();
}

void Output::write(const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void Output::commit() {
  struct stat old {};
  if (!target_.empty() && stat(target_.c_str(), &old) == 0) copy_permissions(target_, old, descriptor_);
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!target_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  forget();
}

void Output::fail(int cause) const {
  throw Error{ErrorKind::io, fmt::format("cannot write {}: {}", path_.string(), std::strerror(cause))};
}

void Output::forget() {
  exchange_unfinished(temporary_.c_str(), nullptr);
  target_.clear();
}

void remove_unfinished_outputs() {
  for (const auto& slot : unfinished) {
    if (const char* name = slot.load()) unlink(name);
  }
}

void refuse_to_overwrite(const fs::path& input, const fs::path& output) {
  std::error_code missing;
  if (fs::is_regular_file(output, missing) && fs::equivalent(input, output, missing)) {
    throw Error{ErrorKind::invalid_argument,
                fmt::format("writing {} would replace the input {}", output.string(), input.string())};
  }
}

}  // namespace kernwerk::tools
