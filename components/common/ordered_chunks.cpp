#include "ordered_chunks.hpp"

namespace kernwerk::tools {
namespace {

constexpr std::size_t most_ready_bytes = std::size_t{64} << 20;
constexpr std::size_t entry_bytes = 128;

}  // namespace

OrderedChunks::Assignment& OrderedChunks::assignment_of(const WorkerId& worker, const std::string& device) {
  Assignment& assignment = assignments_[worker];
  if (assignment.device) return assignment;
  const auto [entry, is_new] = devices_.try_emplace({worker.first, device});
  assignment.device = &entry->second;
  if (is_new) assignment.device->number = schedule_.add_device({});
  schedule_.add_worker(assignment.device->number);
  return assignment;
}

std::optional<std::size_t> OrderedChunks::take(const WorkerId& worker, const std::string& device) {
  Assignment& assignment = assignment_of(worker, device);
  if (popped_ + ready_.size() == count_) return none;
  // A worker that cannot go ahead stays, to repeat a chunk that holds up the rest.
  const bool goes_ahead = schedule_.has_items_left() && ready_bytes_ < most_ready_bytes;
  const std::size_t number = assignment.device->number;
  const auto portion = goes_ahead ? schedule_.take(number, now()) : schedule_.take_overdue(number, now());
  if (!portion) return goes_ahead ? std::optional{none} : std::nullopt;
  assignment.portion = *portion;
  return portion->first;
}

void OrderedChunks::put(const WorkerId& worker, Bytes result) {
  const auto& [device, portion] = assignments_.at(worker);
  schedule_.finish(device->number, portion, now());
  if (portion.first < popped_ || ready_.contains(portion.first)) return;  // Another worker was quicker.
  ++device->results;
  ready_bytes_ += result.size() + entry_bytes;
  ready_.emplace(portion.first, std::move(result));
}

std::optional<Bytes> OrderedChunks::pop() {
  auto entry = ready_.extract(popped_);
  if (!entry) return std::nullopt;
  ++popped_;
  ready_bytes_ -= entry.mapped().size() + entry_bytes;
  return std::move(entry.mapped());
}

std::vector<Contribution> OrderedChunks::contributions() const {
  std::vector<Contribution> all;
  all.reserve(devices_.size());
  for (const auto& [id, device] : devices_) all.push_back({id.first, id.second, device.results});
  return all;
}

}  // namespace kernwerk::tools
