// Which samples a model was trained on: by their place on the ground, by their values, or for a model of
// version 1, by the fingerprints of whole polygons.

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "compute/ground.hpp"
#include "compute/training.hpp"

namespace kernwerk::classify {
namespace {

/// The samples of each polygon. Without groups, each sample stands alone.
class Polygons {
 public:
  explicit Polygons(const Samples& samples) : of_sample_(samples.classes.size()), count_{of_sample_.size()} {
    std::map<std::uint64_t, std::size_t> numbers;
    for (std::size_t sample = 0; sample < of_sample_.size(); ++sample) {
      of_sample_[sample] = samples.groups.empty()
                               ? sample
                               : numbers.try_emplace(samples.groups[sample], numbers.size()).first->second;
    }
    if (!samples.groups.empty()) count_ = numbers.size();
  }

  std::size_t count() const { return count_; }
  std::size_t of(std::size_t sample) const { return of_sample_[sample]; }

 private:
  std::vector<std::size_t> of_sample_;
  std::size_t count_;
};

/// Cells of a footprint's grid; both ends count.
struct CellBox {
  double left = HUGE_VAL, top = HUGE_VAL, right = -HUGE_VAL, bottom = -HUGE_VAL;
};

/// The cells that each sample's pixel overlaps.
std::vector<CellBox> cells_under(const Places& places, const Footprint& footprint) {
  // A little inside, so that a pixel of the same grid lies on one cell.
  constexpr std::array<std::array<double, 2>, 4> corners{
      {{0.01, 0.01}, {0.99, 0.01}, {0.01, 0.99}, {0.99, 0.99}}};
  const std::array<double, 6>&from = places.polygons.transform, &to = footprint.transform;
  const double determinant = to[1] * to[5] - to[2] * to[4];
  std::vector<CellBox> boxes(places.pixels.size());
  std::vector<double> x(boxes.size()), y(boxes.size());
  for (const auto& [across, down] : corners) {
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const double column = places.pixels[i][0] + across, row = places.pixels[i][1] + down;
      x[i] = from[0] + from[1] * column + from[2] * row;
      y[i] = from[3] + from[4] * column + from[5] * row;
    }
    if (places.reproject) places.reproject(footprint.crs, x, y);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const double east = x[i] - to[0], north = y[i] - to[3];
      const double column = std::floor((east * to[5] - north * to[2]) / determinant),
                   row = std::floor((north * to[1] - east * to[4]) / determinant);
      if (!std::isfinite(column + row)) continue;
      CellBox& box = boxes[i];
      box = {std::min(box.left, column), std::min(box.top, row), std::max(box.right, column),
             std::max(box.bottom, row)};
    }
  }
  return boxes;
}

/// A run in the box, or within `margin` cells of it. Null if there is none.
const Footprint::Run* run_near(const Footprint& footprint, const CellBox& box, int margin) {
  auto run = footprint.runs.begin();
  for (double row = box.top - margin; row <= box.bottom + margin;) {
    run = std::partition_point(run, footprint.runs.end(), [&](const Footprint::Run& other) {
      return other.row < row || (other.row == row && other.end <= box.left - margin);
    });
    if (run == footprint.runs.end()) break;
    if (run->row == row && run->first <= box.right + margin) return &*run;
    row = std::max<double>(row + 1, run->row);
  }
  return nullptr;
}

/// For each polygon, the training polygon that most of it lies on, if it lies on any.
std::vector<std::optional<std::uint64_t>> training_polygons(const Footprint& footprint,
                                                            const Samples& samples,
                                                            const Polygons& polygons) {
  const std::vector<CellBox> boxes = cells_under(samples.places, footprint);
  std::vector<std::optional<std::uint64_t>> found(polygons.count());
  // Without a margin, one pixel is enough. With one, all of a polygon must lie within it.
  const auto search = [&](int margin) {
    std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> votes;
    std::vector<bool> strays(found.size());
    for (std::size_t sample = 0; sample < boxes.size(); ++sample) {
      const std::size_t polygon = polygons.of(sample);
      if (found[polygon] || strays[polygon]) continue;
      const Footprint::Run* run = run_near(footprint, boxes[sample], margin);
      if (run) ++votes[{polygon, run->group}];
      strays[polygon] = !run && margin > 0;
    }
    auto result = found;
    std::vector<std::size_t> most(found.size());
    for (const auto& [pair, count] : votes) {
      if (strays[pair.first] || count <= most[pair.first]) continue;
      most[pair.first] = count;
      result[pair.first] = pair.second;
    }
    return result;
  };
  found = search(0);
  if (!footprint.ragged) return found;
  // A point may lie in a polygon, on a pixel whose centre does not.
  found = search(1);
  // A sharp corner reaches further. Points in such corners must not be all that is left to score.
  const auto wider = search(3);
  const auto is_found = [](const std::optional<std::uint64_t>& polygon) { return polygon.has_value(); };
  const bool few_are_left = 5 * std::ranges::count_if(found, is_found) >= 4 * std::ssize(found);
  return few_are_left && std::ranges::all_of(wider, is_found) ? wider : found;
}

/// Samples whose values the model would remember, and how many of them it does.
struct ValueMatches {
  double testable = 0, matched = 0;

  void add(bool is_match) {
    ++testable;
    matched += is_match;
  }
};

/// Equal values also arise by chance, about as often as they did among the training samples.
bool beyond_chance(const ValueMatches& matches, const Ground& ground, double least_chance) {
  const auto kept = static_cast<double>(ground.digests.size());
  const double chance = std::clamp(ground.repeated + (ground.all_digests ? 0 : 3 / kept), least_chance, 1.0);
  const double spread = std::sqrt(chance * (1 - chance) * (1 / matches.testable + 2 / kept));
  return matches.testable > 0 && matches.matched / matches.testable > chance + 4 * spread;
}

/// Adds the polygons whose values the model has seen. With `by_ground`, it takes strong evidence: the places
/// say that they are new, so the scene's coordinates must have been changed.
void find_seen_values(const Ground& ground, const Samples& samples, const Polygons& polygons, bool by_ground,
                      TrainingOverlap& result) {
  ValueMatches all, unseen;
  std::vector<ValueMatches> in_polygon(polygons.count());
  std::vector<bool> digest_met(ground.digests.size());
  for (std::size_t sample = 0; sample < result.seen.size(); ++sample) {
    const std::uint64_t digest = value_digest(samples, sample);
    if (!ground.all_digests && digest > ground.digests.back()) continue;
    const auto found = std::ranges::lower_bound(ground.digests, digest);
    const bool is_match = found != ground.digests.end() && *found == digest;
    if (is_match) digest_met[static_cast<std::size_t>(found - ground.digests.begin())] = true;
    all.add(is_match);
    in_polygon[polygons.of(sample)].add(is_match);
    if (!result.seen[sample]) unseen.add(is_match);
  }
  result.same_values = all.testable > 0 && all.matched == all.testable;
  const bool same_set = result.same_values && std::ranges::count(digest_met, false) == 0;
  if (!beyond_chance(unseen, ground, by_ground ? 0.5 : 0) && (by_ground || !same_set)) {
    if (!by_ground && !ground.all_digests && (unseen.testable < 10 || unseen.matched == unseen.testable)) {
      refuse(
          "it cannot be told whether the model was trained on these samples: it remembers only some of its "
          "values, and these are too few to compare. If you know that they are new, add --holdout none");
    }
    return;
  }
  std::size_t untestable = 0;
  for (std::size_t sample = 0; sample < result.seen.size(); ++sample) {
    const ValueMatches& matches = in_polygon[polygons.of(sample)];
    untestable += !result.seen[sample] && matches.testable == 0;
    if (2 * matches.matched >= matches.testable) result.seen[sample] = true;
  }
  if (untestable > 0) {
    result.notices.push_back(
        fmt::format("some samples are training samples, and {} others count as such, because the model "
                    "remembers only some "
                    "of its values",
                    untestable));
  }
}

/// For each sample, what a model of version 1 stores of its group. Samples without groups count as one.
std::vector<std::uint64_t> fingerprints(const Samples& samples) {
  const std::size_t bands = samples.schema.bands.size();
  std::vector<std::uint64_t> result = samples.groups;
  result.resize(samples.classes.size());
  std::map<std::uint64_t, std::uint64_t> of_group;
  for (std::size_t sample = 0; sample < result.size(); ++sample) {
    std::uint64_t hash = result[sample];
    for (const double value : std::span{samples.values}.subspan(sample * bands, bands)) {
      hash = Random{hash ^ std::bit_cast<std::uint64_t>(value)}.next();
    }
    of_group[result[sample]] += hash;
  }
  for (std::uint64_t& group : result) group = of_group[group] >> 11;
  return result;
}

bool has_means_of(const Model& model, const Samples& samples) {
  const std::size_t bands = samples.schema.bands.size();
  const std::vector<std::size_t> sizes = class_sizes(samples);
  std::vector<double> means(sizes.size() * bands);
  for (std::size_t i = 0; i < samples.values.size(); ++i) {
    const std::size_t index = samples.classes[i / bands];
    means[index * bands + i % bands] += samples.values[i] / static_cast<double>(sizes[index]);
  }
  return std::ranges::equal(means, model.means,
                            [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(a); });
}

/// A fingerprint changes with the grid, so one that is not known proves nothing. A polygon is surely new only
/// if every training polygon is there beside it.
std::vector<bool> seen_by_version_1(const Model& model, const Samples& samples) {
  const std::set<std::uint64_t> trained(model.seen.begin(), model.seen.end());
  std::set<std::uint64_t> missing = trained;
  std::vector<bool> seen;
  for (const std::uint64_t fingerprint : fingerprints(samples)) {
    seen.push_back(trained.contains(fingerprint));
    missing.erase(fingerprint);
  }
  if (missing.empty() || std::ranges::count(seen, false) == 0) return seen;
  if (has_means_of(model, samples)) return std::vector(seen.size(), true);
  refuse(
      "the model is of version 1, which does not record where it was trained, so it cannot be told whether "
      "it "
      "has seen these samples. Train it again. Or, if you know that they are new, add --holdout none");
}

}  // namespace

TrainingOverlap find_seen(const Model& model, const Samples& samples) {
  TrainingOverlap result{std::vector<bool>(samples.classes.size()), samples.groups};
  result.unseen = "samples that the model was not trained on";
  if (!model.seen.empty()) {
    result.seen = seen_by_version_1(model, samples);
    result.same_values = true;
    return result;
  }
  const Ground& ground = model.ground;
  const Polygons polygons{samples};
  const bool by_ground = !ground.polygons.runs.empty() && has_places(samples);
  if (by_ground) {
    const auto trained = training_polygons(ground.polygons, samples, polygons);
    result.groups.resize(result.seen.size());
    for (std::size_t sample = 0; sample < result.seen.size(); ++sample) {
      const std::optional<std::uint64_t>& polygon = trained[polygons.of(sample)];
      result.seen[sample] = polygon.has_value();
      result.groups[sample] = polygon ? polygons.count() + *polygon : polygons.of(sample);
    }
  }
  if (ground.digests.empty()) return result;
  find_seen_values(ground, samples, polygons, by_ground, result);
  if (!by_ground) result.unseen += ", as far as their values tell";
  return result;
}

}  // namespace kernwerk::classify
