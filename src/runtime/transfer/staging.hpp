#pragma once

// A driver copies ordinary host memory slowly, and some block while they do. These move it through pinned
// chunks.

#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk::detail {

/// Several threads, each filling one chunk while the device drains another.
class Stager {
 public:
  /// Blocks, and is ordered with nothing.
  void run(OpenDevice& open_device, const backend::Copy& copy);

 private:
  struct Channel {
    std::unique_ptr<backend::Stream> stream;
    std::shared_ptr<backend::Memory> chunks;
  };

  std::mutex mutex_;
  std::vector<Channel> channels_;
  std::size_t chunk_bytes_ = 0;
};

/// Queues the host's part of the copy as callbacks, so that the caller goes on at once.
void stage_in_order(TrackedStream& stream, const TrackedStream::Command& command, const backend::Copy& copy);

}  // namespace kernwerk::detail
