#include "common/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#include <kernwerk/error.hpp>

namespace kernwerk::tools {
namespace {

namespace fs = std::filesystem;

/// The temporary files, where a signal handler can find them.
std::array<std::atomic<const char*>, 64> unfinished;

void remove_unfinished(int signal) {
  for (const auto& slot : unfinished) {
    if (const char* name = slot.load()) unlink(name);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ}) {
    // What nohup ignores stays ignored.
    if (std::signal(signal, remove_unfinished) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

bool exchange_unfinished(const char* from, const char* to) {
  for (auto& slot : unfinished) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return true;
  }
  return false;
}

/// Unlike fs::canonical, it follows a link to a file that does not exist yet.
fs::path behind_links(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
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

  static std::once_flag once;
  static std::atomic<unsigned> serial;
  std::call_once(once, catch_signals);
  target_ = behind_links(path_);
  do {
    exchange_unfinished(temporary_.c_str(), nullptr);
    temporary_ = target_.parent_path() / fmt::format("kernwerk-{}-{}.tmp", getpid(), serial++);
    if (!exchange_unfinished(nullptr, temporary_.c_str())) fail(EMFILE);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) {
    const int cause = errno;
    forget();
    fail(cause);
  }
  if (exists) fchmod(descriptor_, (old.st_mode & 0777) | S_IWUSR);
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

void refuse_to_overwrite(const fs::path& input, const fs::path& output) {
  std::error_code missing;
  if (fs::is_regular_file(output, missing) && fs::equivalent(input, output, missing)) {
    throw Error{ErrorKind::invalid_argument,
                fmt::format("writing {} would replace the input {}", output.string(), input.string())};
  }
}

}  // namespace kernwerk::tools
