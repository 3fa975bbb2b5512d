#pragma once

#include "runtime/state.hpp"

namespace kernwerk::detail {

/// The temporaries of a queue. With a stream, a block is reused as soon as it is dropped, by that stream's
/// order; without one, when its work is done.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  static std::shared_ptr<Pool> create(const std::shared_ptr<OpenDevice>& open_device,
                                      const std::shared_ptr<TrackedStream>& stream);

  /// Frees the idle blocks of a device's pools, once their work is done.
  static void trim_all(const Device& device);

  Pool(std::shared_ptr<OpenDevice> open_device, const std::shared_ptr<TrackedStream>& stream);

  bool serves(const TrackedStream& stream) const;
  std::shared_ptr<TrackedStream> stream() const { return stream_.lock(); }

  std::shared_ptr<Memory> take(std::size_t asked);
  void give_back(std::size_t bytes, std::shared_ptr<backend::Memory> block);

  std::size_t idle_bytes();

  /// The queue has finished for good: blocks are freed from now on.
  void close();

 private:
  struct Block {
    std::shared_ptr<backend::Memory> memory;
    std::uint64_t free_after = 0;
  };
  using Blocks = std::map<std::size_t, std::vector<Block>>;

  void trim(std::size_t above_bytes);

  std::shared_ptr<OpenDevice> open_device_;
  std::weak_ptr<TrackedStream> stream_;
  std::uint64_t stream_id_;
  std::mutex mutex_;
  Blocks idle_;
  std::size_t idle_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace kernwerk::detail
