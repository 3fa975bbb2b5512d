#include "common/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace kernwerk::tools {

Progress::Progress(std::string things, std::size_t total, std::FILE* stream,
                   std::chrono::milliseconds interval)
    : things_{std::move(things)},
      total_{total},
      stream_{stream},
      interval_{interval},
      terminal_{isatty(fileno(stream)) != 0} {}

Progress::~Progress() {
  // An error message is about to follow, and needs its own line.
  if (terminal_ && shown_ > 0 && shown_ < total_) std::fputc('\n', stream_);
}

void Progress::advance(std::size_t count) {
  const std::lock_guard lock{mutex_};
  done_ = std::min(total_, done_ + count);
  if (done_ == shown_) return;
  const Clock::time_point now = Clock::now();
  const bool finished = done_ == total_, new_tenth = 10 * done_ / total_ > 10 * shown_ / total_;
  if (!finished && (now - shown_at_ < interval_ || !(terminal_ || new_tenth))) return;
  shown_ = done_;
  shown_at_ = now;

  const double seconds = std::max(std::chrono::duration<double>(now - start_).count(), 1e-6);
  const double rate = static_cast<double>(done_) / seconds;
  const std::string time = finished
                               ? fmt::format("in {:.1f} s", seconds)
                               : fmt::format("{:.0f} s left", static_cast<double>(total_ - done_) / rate);
  const std::string line = fmt::format("{} of {} {} ({}%), {:.{}f} a second, {}", done_, total_, things_,
                                       100 * done_ / total_, rate, rate < 10 ? 2 : 0, time);
  std::fputs((terminal_ ? '\r' + line + "\033[K" + (finished ? "\n" : "") : line + '\n').c_str(), stream_);
  std::fflush(stream_);
}

}  // namespace kernwerk::tools
