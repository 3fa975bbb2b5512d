#include "runtime/memory/pool.hpp"

#include <bit>

#include "runtime/memory/allocation.hpp"
#include "runtime/queue/notifier.hpp"
#include "runtime/queue/tracked_stream.hpp"
#include "support/arithmetic.hpp"
#include "support/fork.hpp"

namespace kernwerk::detail {
namespace {

/// Sizes within 3% of each other share their blocks; large ones, where waste counts, within 0.4%.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / (bytes >> 24 ? 256 : 32), 512);
  return round_up(bytes, step);
}

struct PoolRegistry {
  std::mutex mutex;
  std::vector<std::weak_ptr<Pool>> pools;
};

PoolRegistry& pool_registry() {
  static auto* const instance = new PoolRegistry;  // Static objects may allocate after main.
  return *instance;
}

}  // namespace

std::shared_ptr<Pool> Pool::create(const std::shared_ptr<OpenDevice>& open_device,
                                   const std::shared_ptr<TrackedStream>& stream) {
  auto pool = make_parent_owned<Pool>(open_device, stream);
  if (stream && stream->recording()) return pool;
  const std::lock_guard lock{pool_registry().mutex};
  std::erase_if(pool_registry().pools, [](const auto& entry) { return entry.expired(); });
  pool_registry().pools.push_back(pool);
  return pool;
}

void Pool::trim_all(const Device& device) {
  const Housekeeping housekeeping;
  const auto drain = [&] {
    for (const auto& stream : TrackedStream::all()) {
      if (stream->open_device()->device == device) stream->drain();
    }
  };
  drain();
  std::unique_lock lock{pool_registry().mutex};
  const std::vector<std::weak_ptr<Pool>> pools = pool_registry().pools;
  lock.unlock();
  for (const auto& entry : pools) {
    if (const auto pool = entry.lock(); pool && pool->open_device_->device == device) pool->trim(0);
  }
  drain();
}

Pool::Pool(std::shared_ptr<OpenDevice> open_device, const std::shared_ptr<TrackedStream>& stream)
    : open_device_{std::move(open_device)}, stream_{stream}, stream_id_{stream ? stream->id() : 0} {}

bool Pool::serves(const TrackedStream& stream) const { return stream.id() == stream_id_; }

std::shared_ptr<Memory> Pool::take(std::size_t asked) {
  refuse_forked_child();
  const std::size_t limit = open_device_->limits.max_allocation_bytes;
  const std::size_t bytes = asked < limit ? std::min(size_class(asked), limit) : asked;
  Block block;
  {
    const std::lock_guard lock{mutex_};
    if (const auto found = idle_.find(bytes); found != idle_.end() && !found->second.empty()) {
      block = std::move(found->second.back());
      found->second.pop_back();
      idle_bytes_ -= bytes;
    }
  }
  if (!block.memory) {
    // Sizes have changed: do not sit on the old ones.
    trim(open_device_->limits.memory_bytes / 8);
    block.memory = allocate_block(*open_device_, MemoryKind::device, bytes);
  }
  block.memory->bytes = asked;
  auto memory = std::make_shared<Memory>(open_device_, std::move(block.memory));
  memory->pool = shared_from_this();
  memory->pooled_bytes = bytes;
  memory->free_after = block.free_after;
  return memory;
}

void Pool::give_back(std::size_t bytes, std::shared_ptr<backend::Memory> block) {
  if (in_forked_child) return;
  const std::shared_ptr<TrackedStream> home = stream();
  const std::lock_guard lock{mutex_};
  if (closed_) return;
  idle_[bytes].push_back({std::move(block), home ? home->submitted() : 0});
  idle_bytes_ += bytes;
}

void Pool::trim(std::size_t above_bytes) {
  std::unique_lock lock{mutex_};
  if (idle_bytes_ <= above_bytes) return;
  const auto blocks = std::make_shared<Blocks>(std::exchange(idle_, {}));
  idle_bytes_ = 0;
  lock.unlock();
  if (const auto home = stream())
    home->submit({}, {}, [&](const TrackedStream::Command& command) { command.hold(blocks); });
}

std::size_t Pool::idle_bytes() {
  const std::lock_guard lock{mutex_};
  return idle_bytes_;
}

void Pool::close() {
  Blocks blocks;
  const std::lock_guard lock{mutex_};
  closed_ = true;
  blocks.swap(idle_);
  idle_bytes_ = 0;
}

}  // namespace kernwerk::detail
