// A run is four numbers: its row less that of the run before, its first column, its length and its polygon.
// A digest is stored less the one before.

#include <nlohmann/json.hpp>
#include <numeric>

#include "compute/ground.hpp"

namespace kernwerk::classify {
namespace {

std::vector<std::uint64_t> counts_in(const nlohmann::json& json, const char* key) {
  std::vector<std::uint64_t> counts;
  for (const nlohmann::json& item : json.at(key).get_ref<const nlohmann::json::array_t&>()) {
    if (!item.is_number_unsigned()) refuse("the {} of its ground are not whole numbers", key);
    counts.push_back(item);
  }
  return counts;
}

std::vector<Footprint::Run> read_runs(const std::vector<std::uint64_t>& numbers) {
  if (numbers.size() % 4 != 0) refuse("the runs of its ground are cut short");
  const auto advanced = [](std::int32_t from, std::uint64_t by) {
    if (by > static_cast<std::uint64_t>(INT32_MAX - from)) refuse("a run of its ground is out of range");
    return from + static_cast<std::int32_t>(by);
  };
  std::vector<Footprint::Run> runs;
  Footprint::Run last;
  for (std::size_t at = 0; at < numbers.size(); at += 4) {
    const std::int32_t row = advanced(last.row, numbers[at]), first = advanced(0, numbers[at + 1]);
    if (row == last.row && first < last.end) refuse("the runs of its ground are out of order");
    last = runs.emplace_back(Footprint::Run{row, first, advanced(first, numbers[at + 2]), numbers[at + 3]});
  }
  return runs;
}

}  // namespace

nlohmann::json ground_json(const Ground& ground) {
  std::vector<std::uint64_t> runs, digests(ground.digests.size());
  for (std::int32_t row = 0; const Footprint::Run& run : ground.polygons.runs) {
    for (const std::int32_t number : {run.row - std::exchange(row, run.row), run.first, run.end - run.first})
      runs.push_back(static_cast<std::uint64_t>(number));
    runs.push_back(run.group);
  }
  std::adjacent_difference(ground.digests.begin(), ground.digests.end(), digests.begin());
  return {{"crs", ground.polygons.crs},
          {"transform", ground.polygons.transform},
          {"runs", runs},
          {"ragged", ground.polygons.ragged},
          {"digests", digests},
          {"all_digests", ground.all_digests},
          {"repeated", ground.repeated}};
}

Ground read_ground(const nlohmann::json& json) {
  Ground ground{{json.at("crs"), json.at("transform"), read_runs(counts_in(json, "runs")), json.at("ragged")},
                counts_in(json, "digests"),
                json.at("all_digests"),
                json.at("repeated")};
  std::partial_sum(ground.digests.begin(), ground.digests.end(), ground.digests.begin());
  if (!std::is_sorted(ground.digests.begin(), ground.digests.end()))
    refuse("the digests of its ground are out of range");
  return ground;
}

}  // namespace kernwerk::classify
