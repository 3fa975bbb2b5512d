#include "group/schedule.hpp"

#include <algorithm>

namespace kernwerk::detail {
namespace {

/// Below it, the cost of a launch and a wait shows.
constexpr double shortest_chunk_seconds = 4e-4;
/// A small chunk tells little about a large one.
constexpr double growth = 8;
/// A portion is overdue when it has been held for this many times as long as another device would need.
constexpr double patience = 4;

double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace

std::size_t Schedule::add_device(const DeviceProfile& profile) {
  members_.push_back({profile});
  if (profile.rate > 0) members_.back().largest_done = profile.most_items;
  return members_.size() - 1;
}

void Schedule::add_worker(std::size_t device) {
  ++members_[device].workers;
  ++members_[device].active_workers;
}

Portion Schedule::Member::begin(std::size_t first, std::size_t count, double now) {
  if (in_flight == 0) last_finish = now;
  in_flight += count;
  return {first, count, now};
}

/// Half of the member's part of what is left, so that chunks shrink and all finish together.
std::size_t Schedule::wanted(const Member& member) const {
  double count = 0;
  if (member.rate > 0) {
    double all_rates = 0;
    for (const Member& other : members_) {
      // One that has not reported yet may be far faster.
      if (other.active_workers > 0) all_rates += other.rate > 0 ? other.rate : growth * member.rate;
    }
    const double part = real(items_ - next_) * member.rate / all_rates / real(2 * member.workers);
    count =
        std::min(std::max(part, member.rate * shortest_chunk_seconds), growth * real(member.largest_done));
  }
  count = std::min(std::max(count, real(member.least_items)), real(member.most_items));
  return std::min(std::max(static_cast<std::size_t>(count) / step_, std::size_t{1}) * step_, items_ - next_);
}

bool Schedule::would_delay(const Member& member, std::size_t count) const {
  double rates = 0;
  double work = real(items_ - next_);
  for (const Member& other : members_) {
    if (&other == &member || other.active_workers == 0) continue;
    rates += other.rate;
    work += real(other.in_flight) / 2;
  }
  return member.rate > 0 && rates > 0 && real(count + member.in_flight / 2) / member.rate > work / rates;
}

std::optional<Portion> Schedule::take(std::size_t device, double now) {
  Member& member = members_[device];
  const std::size_t count = wanted(member);
  if (count == 0 || would_delay(member, count)) {
    --member.active_workers;
    return std::nullopt;
  }
  const Portion portion = member.begin(next_, count, now);
  next_ += count;
  held_once_[portion.first] = {device, portion};
  return portion;
}

std::optional<Portion> Schedule::take_overdue(std::size_t device, double now) {
  Member& member = members_[device];
  if (member.rate == 0) return std::nullopt;
  const auto is_overdue = [&](const auto& entry) {
    const Held& held = entry.second;
    const double own_seconds = real(held.portion.count * member.workers) / member.rate;
    return held.device != device && now - held.portion.start > patience * own_seconds;
  };
  const auto found = std::ranges::find_if(held_once_, is_overdue);
  if (found == held_once_.end()) return std::nullopt;
  const Portion late = found->second.portion;
  held_once_.erase(found);
  return member.begin(late.first, late.count, now);
}

void Schedule::finish(std::size_t device, const Portion& portion, double now) {
  Member& member = members_[device];
  held_once_.erase(portion.first);
  member.in_flight -= portion.count;
  member.largest_done = std::max(member.largest_done, portion.count);
  // Workers overlap, so a chunk is charged only the time since the one before. Older chunks count less and
  // less.
  const double memory = 1 - 1 / real(member.workers + 1);
  member.recent_items = member.recent_items * memory + real(portion.count);
  member.recent_seconds = member.recent_seconds * memory + (now - member.last_finish);
  member.last_finish = now;
  const double recent = member.recent_items / std::max(member.recent_seconds, 1e-9);
  // A driver may stop to compile. The chunk after that sets the rate right at once.
  const double alone = real(portion.count) / std::max(now - portion.start, 1e-9);
  member.rate = std::max(recent, alone);
}

}  // namespace kernwerk::detail
