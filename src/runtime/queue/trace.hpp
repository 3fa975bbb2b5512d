#pragma once

// KERNWERK_TRACE=FILE: a timeline in Chrome's trace format, written at exit.

#include "backend/backend.hpp"

namespace kernwerk::detail {

enum class TraceKind { none, build, transfer, device_copy, kernel, host_call };

struct TraceLabel {
  TraceKind kind = TraceKind::none;
  std::string_view name;
  std::size_t bytes = 0;
};

bool tracing();

/// Seconds on the trace's clock.
double trace_clock();

/// Something that the host timed, from `start` until now. Track 0 is the host's; others are streams.
void trace_since(double start, const TraceLabel& label, std::uint64_t track = 0);

/// Ties a timed stream's clock to the trace's.
class TraceTrack {
 public:
  TraceTrack(const Device& device, std::uint64_t id, backend::Stream& stream);

  /// A function that adds the span, to be called once both fences are done.
  std::function<void()> span(const TraceLabel& label, std::shared_ptr<const backend::Fence> start,
                             std::shared_ptr<const backend::Fence> end) const;

 private:
  std::uint64_t id_;
  std::shared_ptr<const backend::Fence> anchor_;
  double anchor_time_;
};

void write_trace();

}  // namespace kernwerk::detail
