#include "runtime/notice.hpp"

#include <cstdio>
#include <mutex>
#include <utility>

#include <kernwerk/process.hpp>

namespace kernwerk {
namespace {

struct Notices {
  std::mutex mutex;
  NoticeHandler handler = [](std::string_view line) { fmt::print(stderr, "kernwerk: {}\n", line); };
};

Notices& notices() {
  static auto* const instance = new Notices;  // Used at exit.
  return *instance;
}

}  // namespace

NoticeHandler set_notice_handler(NoticeHandler handler) {
  const std::lock_guard lock{notices().mutex};
  return std::exchange(notices().handler, std::move(handler));
}

void post_notice(const std::string& line) noexcept {
  try {
    std::unique_lock lock{notices().mutex};
    const NoticeHandler handler = notices().handler;
    lock.unlock();
    if (handler) handler(line);
  } catch (...) {
    // There is no one left to tell.
  }
}

}  // namespace kernwerk
