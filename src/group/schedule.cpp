#include "group/schedule.hpp"

#include <algorithm>

namespace kernwerk::group {
namespace {

/// Below it, the cost of a launch and a wait shows.
constexpr double shortest_chunk_seconds = 4e-4;
/// A small chunk tells little about a large one.
constexpr double growth = 8;

double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace

Schedule::Schedule(std::size_t items, std::size_t step, const std::vector<Appetite>& appetites)
    : items_{items}, step_{step} {
  for (const Appetite& appetite : appetites) {
    members_.push_back({appetite, appetite.lanes});
    if (appetite.rate > 0) members_.back().largest_done = appetite.most;
  }
}

/// Half of the member's part of what is left, so that chunks shrink and all finish together.
std::size_t Schedule::wanted(const Member& member) const {
  double count = 0;
  if (member.rate > 0) {
    double all_rates = 0;
    for (const Member& other : members_) {
      // One that has not reported yet may be far faster.
      if (other.working_lanes > 0) all_rates += other.rate > 0 ? other.rate : growth * member.rate;
    }
    const double part = real(items_ - next_) * member.rate / all_rates / real(2 * member.lanes);
    count =
        std::min(std::max(part, member.rate * shortest_chunk_seconds), growth * real(member.largest_done));
  }
  count = std::min(std::max(count, real(member.least)), real(member.most));
  return std::min(std::max(static_cast<std::size_t>(count) / step_, std::size_t{1}) * step_, items_ - next_);
}

bool Schedule::would_delay(const Member& member, std::size_t count) const {
  double rates = 0;
  double work = real(items_ - next_);
  for (const Member& other : members_) {
    if (&other == &member || other.working_lanes == 0) continue;
    rates += other.rate;
    work += real(other.in_flight) / 2;
  }
  return member.rate > 0 && rates > 0 && real(count + member.in_flight / 2) / member.rate > work / rates;
}

std::optional<Portion> Schedule::take(std::size_t index, double now) {
  Member& member = members_[index];
  const std::size_t count = wanted(member);
  if (count == 0 || would_delay(member, count)) {
    --member.working_lanes;
    return std::nullopt;
  }
  if (member.in_flight == 0) member.last_finish = now;
  member.in_flight += count;
  next_ += count;
  return Portion{next_ - count, count, now};
}

void Schedule::finish(std::size_t index, const Portion& portion, double now) {
  Member& member = members_[index];
  member.in_flight -= portion.count;
  member.largest_done = std::max(member.largest_done, portion.count);
  // Lanes overlap, so a chunk is charged only the time since the one before. Older chunks count less and
  // less.
  const double memory = 1 - 1 / real(member.lanes + 1);
  member.recent_items = member.recent_items * memory + real(portion.count);
  member.recent_seconds = member.recent_seconds * memory + (now - member.last_finish);
  member.last_finish = now;
  const double recent = member.recent_items / std::max(member.recent_seconds, 1e-9);
  // A driver may stop to compile. The chunk after that sets the rate right at once.
  const double alone = real(portion.count) / std::max(now - portion.start, 1e-9);
  member.rate = std::max(recent, alone);
}

}  // namespace kernwerk::group
