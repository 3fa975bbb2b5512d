#include "passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "../../compute/vectors.hpp"

namespace kernwerk::ct {
namespace {

/// Two slabs follow each other if they overlap by less than this share of the shorter one.
constexpr double widest_seam = 0.25;

/// The slices that have one value of a trait.
struct Slab {
  std::string value;
  std::vector<std::pair<double, const Slice*>> slices;  ///< With their heights along the normal.
  double low = HUGE_VAL, high = -HUGE_VAL;
};

/// In the order of their values.
std::vector<Slab> slabs_of(const std::vector<Slice>& slices, std::size_t trait) {
  const Vector normal = unit(cross(slices[0].across, slices[0].down));
  std::map<std::pair<long long, std::string>, Slab> by_value;
  for (const Slice& slice : slices) {
    const char* value = slice.traits[trait].data();
    Slab& slab = by_value[{std::strtoll(value, nullptr, 10), value}];
    const double height = dot(slice.position, normal);
    slab.value = *value ? value : "not given";
    slab.slices.emplace_back(height, &slice);
    slab.low = std::min(slab.low, height);
    slab.high = std::max(slab.high, height);
  }
  std::vector<Slab> slabs;
  slabs.reserve(by_value.size());
  for (auto& [value, slab] : by_value) slabs.push_back(std::move(slab));
  return slabs;
}

bool cover_one_stretch(const Slab& a, const Slab& b) {
  const double overlap = std::min(a.high, b.high) - std::max(a.low, b.low);
  return overlap + same_place > widest_seam * std::min(a.high - a.low, b.high - b.low);
}

/// Where slabs overlap, the lower one counts.
Pass joined(std::vector<const Slab*> slabs) {
  Pass pass;
  std::ranges::sort(slabs, {}, &Slab::low);
  double reached = -HUGE_VAL;
  for (const Slab* slab : slabs) {
    for (const auto& [height, slice] : slab->slices) {
      if (height > reached + same_place) {
        pass.slices.push_back(*slice);
      } else {
        ++pass.repeated;
      }
    }
    reached = std::max(reached, slab->high);
  }
  std::ranges::sort(pass.slices, {}, [](const Slice& slice) { return std::pair{slice.file, slice.frame}; });
  return pass;
}

/// A new run of slabs begins with each one that goes over the stretch of the run so far.
std::vector<std::vector<const Slab*>> runs_of(const std::vector<Slab>& slabs) {
  std::vector<std::vector<const Slab*>> runs;
  for (const Slab& slab : slabs) {
    const auto is_covered = [&](const Slab* earlier) { return cover_one_stretch(*earlier, slab); };
    if (runs.empty() || std::ranges::any_of(runs.back(), is_covered)) runs.emplace_back();
    runs.back().push_back(&slab);
  }
  return runs;
}

double mean_square_difference(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = 0;
  for (std::size_t n = 0; n < a.size(); ++n) sum += double{a[n] - b[n]} * (a[n] - b[n]);
  return sum / static_cast<double>(a.size());
}

}  // namespace

std::vector<Pass> split_into_passes(std::vector<Slice> slices) {
  std::vector<Pass> passes;
  passes.push_back({std::move(slices)});
  for (std::size_t trait = 0; trait < trait_names.size(); ++trait) {
    std::vector<Pass> finer;
    for (const Pass& whole : passes) {
      const std::vector<Slab> slabs = slabs_of(whole.slices, trait);
      const auto runs = runs_of(slabs);
      for (const auto& run : runs) {
        Pass& part = finer.emplace_back(joined(run));
        part.repeated += whole.repeated;
        part.traits = whole.traits;
        if (runs.size() == 1) continue;
        part.traits += fmt::format(", {} {}", trait_names[trait], run.front()->value);
        if (run.size() > 1) part.traits += " to " + run.back()->value;
      }
    }
    passes = std::move(finer);
  }
  return passes;
}

std::vector<float> probe_of(const std::vector<float>& pixels) {
  std::vector<float> probe;
  // An odd step does not keep to the same few columns.
  for (std::size_t n = 0; n < pixels.size(); n += (pixels.size() / 4096) | 1) probe.push_back(pixels[n]);
  return probe;
}

std::optional<std::size_t> first_alternating(const std::vector<std::vector<float>>& probes) {
  if (probes.size() < 4) return {};
  constexpr double least_step = 5;  // HU.
  // Pure noise gives a ratio of 1 and anatomy less, but few pixels may give more by chance.
  const double least_ratio = 1.4 + 64 / static_cast<double>(probes[0].size());
  const std::size_t needed = std::min<std::size_t>(4, probes.size() - 2);
  for (std::size_t n = 1, in_a_row = 0; n + 1 < probes.size(); ++n) {
    const double to_neighbours = std::min(mean_square_difference(probes[n], probes[n - 1]),
                                          mean_square_difference(probes[n], probes[n + 1]));
    const double between_them = mean_square_difference(probes[n - 1], probes[n + 1]);
    in_a_row = to_neighbours > least_ratio * between_them + least_step * least_step ? in_a_row + 1 : 0;
    if (in_a_row == needed) return n - needed;
  }
  return {};
}

}  // namespace kernwerk::ct
