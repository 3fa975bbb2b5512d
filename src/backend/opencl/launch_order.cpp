#include "backend/opencl/launch_order.hpp"

#include <algorithm>

namespace kernwerk::backend::opencl {

LaunchOrder& LaunchOrder::of(const std::string& identity) {
  static std::mutex mutex;
  static auto& all = *new std::map<std::string, LaunchOrder>;
  const std::lock_guard lock{mutex};
  return all[identity];
}

void LaunchOrder::add(const Launch& launch, const Stream& stream,
                      const std::function<std::shared_ptr<const Fence>(const Fences&)>& enqueue) {
  // As PoCL measures it: the range's depth does not count.
  const std::size_t width =
      std::max({launch.group_count(0) * launch.group[0], launch.group_count(1) * launch.group[1],
                launch.group[2] * launch.group[2]});
  const bool has_offset = launch.offset != Triple{};
  const std::lock_guard lock{mutex_};
  Records& records = by_group_[launch.group];
  std::size_t& widest = records.widest[has_offset];
  const bool moves = has_offset != records.has_offset || width > widest;
  if (moves) {
    std::erase_if(records.latest, [](const auto& latest) { return latest.second.expired(); });
    records.before_move = records.latest;
    records.has_offset = has_offset;
    widest = std::max(widest, width);
  }

  // A launch as wide as the move would make the same record, and so may go first.
  Fences after;
  for (const auto& [other, launched] : moves || width == widest ? records.before_move : records.move) {
    if (other == &stream) continue;
    if (const auto fence = launched.lock(); fence && !fence->done()) after.push_back(fence);
  }
  const std::weak_ptr<const Fence>& own = records.latest[&stream] = enqueue(after);
  if (moves) records.move = {{&stream, own}};
}

}  // namespace kernwerk::backend::opencl
