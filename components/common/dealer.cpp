#include "dealer.hpp"

#include <algorithm>

namespace kernwerk::tools {
namespace {

constexpr std::size_t most_ready_bytes = std::size_t{64} << 20;
constexpr std::size_t entry_bytes = 128;

}  // namespace

/// Whether the other devices would finish all that is left well before this worker's next chunk.
bool Dealer::would_come_late(const Hand& hand) const {
  const auto seconds = [](Clock::duration time) { return std::chrono::duration<double>(time).count(); };
  double rate = 0;
  double shortest = seconds(hand.pace);
  for (const auto& [id, other] : hands_) {
    if (other.retired || other.device == hand.device || other.pace == Clock::duration{}) continue;
    rate += 1 / seconds(other.pace);
    shortest = std::min(shortest, seconds(other.pace));
  }
  return rate > 0 && seconds(hand.pace) > 2 * (static_cast<double>(chunks_ - dealt_) / rate + shortest);
}

/// The earliest chunk that one worker of another device has held for several of this worker's.
std::optional<std::size_t> Dealer::overdue_chunk(const Hand& hand) const {
  if (hand.pace == Clock::duration{}) return std::nullopt;
  std::map<std::size_t, bool> overdue;
  for (const auto& [id, other] : hands_) {
    if (other.chunk == none || !is_missing(other.chunk)) continue;
    const bool late = other.device != hand.device && Clock::now() - other.since > 4 * hand.pace;
    overdue[other.chunk] = late && !overdue.contains(other.chunk);
  }
  const auto found = std::ranges::find_if(overdue, [](const auto& entry) { return entry.second; });
  return found == overdue.end() ? std::nullopt : std::optional{found->first};
}

std::optional<std::size_t> Dealer::take(const WorkerId& worker, const std::string& device) {
  Hand& hand = hands_[worker];
  hand.device = {worker.first, device};
  credits_.try_emplace(hand.device);
  if (popped_ + ready_.size() == chunks_ || would_come_late(hand)) {
    hand.retired = true;
    return none;
  }
  const auto chunk = dealt_ < chunks_ && ready_bytes_ < most_ready_bytes ? dealt_++ : overdue_chunk(hand);
  hand.chunk = chunk.value_or(none);
  hand.since = Clock::now();
  return chunk;
}

void Dealer::put(const WorkerId& worker, Bytes result) {
  Hand& hand = hands_.at(worker);
  hand.pace = std::max(Clock::now() - hand.since, Clock::duration{1});
  const std::size_t chunk = std::exchange(hand.chunk, none);
  if (!is_missing(chunk)) return;
  ++credits_[hand.device];
  ready_bytes_ += result.size() + entry_bytes;
  ready_.emplace(chunk, std::move(result));
}

std::optional<Bytes> Dealer::pop() {
  auto entry = ready_.extract(popped_);
  if (!entry) return std::nullopt;
  ++popped_;
  ready_bytes_ -= entry.mapped().size() + entry_bytes;
  return std::move(entry.mapped());
}

std::vector<Contribution> Dealer::contributions() const {
  std::vector<Contribution> all;
  all.reserve(credits_.size());
  for (const auto& [device, chunks] : credits_) all.push_back({device.first, device.second, chunks});
  return all;
}

}  // namespace kernwerk::tools
