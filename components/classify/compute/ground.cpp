#include "compute/ground.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace kernwerk::classify {
namespace {

/// Beyond the first, cells are merged if that adds little ground. Beyond the second, they are merged anyway.
constexpr std::size_t wanted_runs = 1 << 14, max_runs = 1 << 17;

/// Where the ground is known, hashes only have to tell whether a scene is the same one.
constexpr std::size_t max_digests_beside_ground = 1 << 10, max_digests = 1 << 14;

double cells_in(const Footprint& footprint) {
  double cells = 0;
  for (const Footprint::Run& run : footprint.runs) cells += run.end - run.first;
  return cells;
}

/// Cells of twice the side, which cover all that was covered.
Footprint coarsened(Footprint footprint) {
  for (const std::size_t term : {1U, 2U, 4U, 5U}) footprint.transform[term] *= 2;
  std::vector<Footprint::Run> halved = std::exchange(footprint.runs, {});
  for (Footprint::Run& run : halved) run = {run.row / 2, run.first / 2, (run.end - 1) / 2 + 1, run.group};
  std::ranges::stable_sort(halved, {}, [](const Footprint::Run& run) {
    return std::pair{run.row, run.first};
  });
  for (Footprint::Run run : halved) {
    if (!footprint.runs.empty() && footprint.runs.back().row == run.row) {
      Footprint::Run& last = footprint.runs.back();
      run.first = std::max(run.first, last.end);
      if (run.first == last.end && run.group == last.group)
        run.first = last.end = std::max(last.end, run.end);
    }
    if (run.first < run.end) footprint.runs.push_back(run);
  }
  return footprint;
}

Footprint compacted(Footprint footprint) {
  for (double allowed_cells = 1.5 * cells_in(footprint); footprint.runs.size() > wanted_runs;) {
    Footprint coarse = coarsened(footprint);
    allowed_cells /= 4;
    if (footprint.runs.size() <= max_runs && cells_in(coarse) > allowed_cells) break;
    footprint = std::move(coarse);
  }
  std::unordered_map<std::uint64_t, std::uint64_t> short_numbers;
  for (Footprint::Run& run : footprint.runs)
    run.group = short_numbers.try_emplace(run.group, short_numbers.size()).first->second;
  return footprint;
}

}  // namespace

std::uint64_t value_digest(const Samples& samples, std::size_t sample) {
  const std::size_t bands = samples.schema.bands.size();
  std::uint64_t hash = 0;
  // As floats, so that a table that was exported from a scene agrees with it.
  for (const double value : std::span{samples.values}.subspan(sample * bands, bands))
    hash = Random{hash ^ std::bit_cast<std::uint32_t>(static_cast<float>(value))}.next();
  // 44 bits keep the file short, and collisions rarer than one in a billion.
  return hash >> 20;
}

void remember_training(const Samples& samples, Model& model) {
  Ground& ground = model.ground;
  if (has_places(samples)) ground.polygons = compacted(samples.places.polygons);

  // The lowest hashes are a random sample that any other set of samples can be compared with.
  const std::size_t most = has_places(samples) ? max_digests_beside_ground : max_digests;
  std::vector<std::uint64_t> hashes(samples.classes.size());
  for (std::size_t sample = 0; sample < hashes.size(); ++sample)
    hashes[sample] = value_digest(samples, sample);
  std::ranges::make_heap(hashes, std::greater{});
  std::size_t taken = 0, repeated = 0;
  while (!hashes.empty() && ground.digests.size() < most) {
    const std::size_t before = hashes.size();
    ground.digests.push_back(hashes.front());
    while (!hashes.empty() && hashes.front() == ground.digests.back()) {
      std::ranges::pop_heap(hashes, std::greater{});
      hashes.pop_back();
    }
    const std::size_t copies = before - hashes.size();
    taken += copies;
    repeated += copies > 1 ? copies : 0;
  }
  ground.all_digests = hashes.empty();
  ground.repeated = static_cast<double>(repeated) / static_cast<double>(taken);
}

}  // namespace kernwerk::classify
