#include "runtime/queue/trace.hpp"

#include <unistd.h>

#include <chrono>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "runtime/notice.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::detail {
namespace {

/// About 1 GiB of JSON, which is more than viewers open. Later spans still count in the summary.
constexpr std::size_t max_spans = std::size_t{1} << 23;

constexpr std::array categories{"", "build", "transfer", "device copy", "kernel", "host call"};

struct Span {
  TraceKind kind;
  std::string name;
  std::size_t bytes;
  std::uint64_t track;
  double start;
  double seconds;
};

struct Trace {
  void add(Span span) {
    const std::lock_guard lock{mutex};
    totals[static_cast<std::size_t>(span.kind)] += span.seconds;
    if (spans.size() < max_spans) spans.push_back(std::move(span));
  }

  double total(TraceKind kind) const { return totals[static_cast<std::size_t>(kind)]; }

  const std::string name = environment("KERNWERK_TRACE");
  /// The program may change its working directory.
  const std::filesystem::path path = name.empty() ? "" : std::filesystem::absolute(name);
  const std::chrono::steady_clock::time_point zero = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::vector<Span> spans;
  std::array<double, categories.size()> totals{};
  std::map<std::uint64_t, std::string> tracks{{0, "host"}};
};

Trace& trace() {
  static auto* const instance = new Trace;  // Used at exit.
  return *instance;
}

std::string to_json(const Trace& trace) {
  std::string text = "{\"displayTimeUnit\": \"ms\", \"traceEvents\": [";
  const auto append = [&](nlohmann::json event, std::uint64_t track) {
    event.update({{"pid", getpid()}, {"tid", track}});
    text += text.back() == '[' ? "\n" : ",\n";
    text += event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  for (const auto& [track, name] : trace.tracks) {
    append({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", name}}}}, track);
  }
  for (const Span& span : trace.spans) {
    nlohmann::json event{{"ph", "X"},
                         {"name", span.name},
                         {"cat", categories[static_cast<std::size_t>(span.kind)]},
                         {"ts", span.start * 1e6},
                         {"dur", span.seconds * 1e6}};
    if (span.bytes > 0) event["args"] = {{"bytes", span.bytes}};
    append(std::move(event), span.track);
  }
  return text + "\n]}\n";
}

}  // namespace

bool tracing() { return !trace().name.empty(); }

double trace_clock() {
  const auto zero = trace().zero;
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - zero}.count();
}

void trace_since(double start, const TraceLabel& label, std::uint64_t track) {
  if (tracing())
    trace().add({label.kind, std::string{label.name}, label.bytes, track, start, trace_clock() - start});
}

TraceTrack::TraceTrack(const Device& device, std::uint64_t id, backend::Stream& stream)
    : id_{id}, anchor_{stream.fence()} {
  anchor_->wait();
  anchor_time_ = trace_clock();
  const std::lock_guard lock{trace().mutex};
  trace().tracks[id] = fmt::format("{} queue {}", device.id(), id);
}

std::function<void()> TraceTrack::span(const TraceLabel& label, std::shared_ptr<const backend::Fence> start,
                                       std::shared_ptr<const backend::Fence> end) const {
  return [*this, kind = label.kind, name = std::string{label.name}, bytes = label.bytes,
          start = std::move(start), end = std::move(end)] {
    trace().add(
        {kind, name, bytes, id_, anchor_time_ + start->seconds_since(*anchor_), end->seconds_since(*start)});
  };
}

void write_trace() {
  if (!tracing()) return;
  std::unique_lock lock{trace().mutex};
  const double transfers = trace().total(TraceKind::transfer);
  const double kernels = trace().total(TraceKind::kernel);
  const double copies = trace().total(TraceKind::device_copy);
  const double busy = transfers + kernels + copies;
  const double builds = trace().total(TraceKind::build);
  const std::string json = to_json(trace());
  lock.unlock();
  notice(
      "transfers took {:.1f}% of the device's time ({:.3f} ms; kernels {:.3f} ms, copies and fills "
      "{:.3f} ms); builds took {:.3f} ms",
      busy > 0 ? 100 * transfers / busy : 0, transfers * 1e3, kernels * 1e3, copies * 1e3, builds * 1e3);
  try {
    replace_file(trace().path, json);
    notice("the timeline is in {}", trace().name);
  } catch (const Error& error) {
    post_notice(error.what());
  }
}

}  // namespace kernwerk::detail
