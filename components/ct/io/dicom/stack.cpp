// Puts a series' slices on a grid.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "../../compute/vectors.hpp"
#include "passes.hpp"
#include "series.hpp"

namespace kernwerk::ct {
namespace {

constexpr double widest_hole = 20;    // Millimetres.
constexpr double most_uneven = 0.02;  // Of the spacing: positions are often written with few digits.
constexpr double most_aside = 0.25;   // Pixels.
constexpr double most_growth = 8;     // Of the number of slices, by resampling.

struct Stack {
  Grid grid;
  std::vector<double> levels;  ///< Of each slice, as an index of the grid.
};

std::string name_of(const Series& series, const Slice& slice) {
  const std::string file = series.files[slice.file];
  return slice.frame == 0 ? file : fmt::format("frame {} of {}", slice.frame + 1, file);
}

/// Gives the direction in which they then rise: the slices' normal, unless one file has them the other way.
Vector sort_slices(std::vector<Slice>& slices) {
  Vector normal = unit(cross(slices[0].across, slices[0].down));
  const auto height = [&](const Slice& slice) { return dot(slice.position, normal); };
  const bool one_file = slices.front().file == slices.back().file;
  if (one_file && slices.size() > 1 && std::ranges::is_sorted(slices, std::greater{}, height))
    normal = -1 * normal;
  std::ranges::stable_sort(slices, {}, height);
  return normal;
}

/// A hole is far wider than the gaps beside it. Interpolation would invent the anatomy there.
void refuse_holes(const Series& series, const Vector& normal) {
  const std::vector<Slice>& slices = series.slices;
  const auto gap_below = [&](std::size_t n) {
    return n == 0 || n == slices.size() ? 0 : dot(slices[n].position - slices[n - 1].position, normal);
  };
  for (std::size_t n = 1; n < slices.size() && slices.size() > 2; ++n) {
    if (gap_below(n) > std::max({widest_hole, 3.5 * gap_below(n - 1), 3.5 * gap_below(n + 1)})) {
      refuse(fmt::format(
          "there are no slices in the {:.4g} mm between {} and {}; add them, or give --fill-gaps to "
          "interpolate",
          gap_below(n), name_of(series, slices[n - 1]), name_of(series, slices[n])));
    }
  }
}

void keep_every_other(std::vector<Slice>& slices, std::size_t first) {
  if (slices.size() < 2) refuse("it has only one slice, so --slices has none to leave out");
  std::size_t kept = 0;
  for (std::size_t n = first; n < slices.size(); n += 2) slices[kept++] = slices[n];
  slices.resize(kept);
}

Stack stack_of(Series& series, const ReadOptions& options) {
  const Vector normal = sort_slices(series.slices);
  if (options.slices == Slices::odd) keep_every_other(series.slices, 0);
  if (options.slices == Slices::even) keep_every_other(series.slices, 1);
  const std::vector<Slice>& slices = series.slices;
  const Slice& first = slices.front();
  Stack stack{{{first.columns, first.rows, slices.size()},
               first.position,
               {first.across, first.down, (first.thickness > 0 ? first.thickness : 1) * normal}},
              {0}};
  if (slices.size() == 1) return stack;

  // With gantry tilt, the line through the slices' corners is not their normal.
  const Vector line = slices.back().position - first.position;
  const double height = dot(line, normal), gaps = static_cast<double>(slices.size() - 1);
  double least_gap = height, most_gap = 0;
  bool even = true;
  for (std::size_t n = 1; n < slices.size(); ++n) {
    const double gap = dot(slices[n].position - slices[n - 1].position, normal);
    if (gap < same_place) {
      refuse(fmt::format(
          "{} and {} are slices at the same place; remove one, or put each scan in its own folder",
          name_of(series, slices[n - 1]), name_of(series, slices[n])));
    }
    least_gap = std::min(least_gap, gap);
    most_gap = std::max(most_gap, gap);
    const Vector offset = slices[n].position - first.position;
    const double share = dot(offset, normal) / height;
    if (length(offset - share * line) > most_aside * length(first.across)) {
      refuse(name_of(series, slices[n]) +
             " lies to the side of the line through the first slice and the last");
    }
    even = even && std::abs(share * gaps - static_cast<double>(n)) < most_uneven;
    stack.levels.push_back(share);
  }
  if (!options.fill_gaps) refuse_holes(series, normal);
  const double steps = even ? gaps : std::min(std::round(height / least_gap), most_growth * gaps);
  for (std::size_t n = 0; n < slices.size(); ++n)
    stack.levels[n] = even ? static_cast<double>(n) : stack.levels[n] * steps;
  stack.grid.size[2] = static_cast<std::size_t>(steps) + 1;
  stack.grid.steps[2] = 1 / steps * line;
  if (!even) {
    tell(options,
         fmt::format("its {} slices lie {:.4g} to {:.4g} mm apart, and are resampled to {} at {:.4g} mm",
                     slices.size(), least_gap, most_gap, stack.grid.size[2], height / steps));
  }
  return stack;
}

/// Adds a slice to those of the grid that lie between its neighbours, weighted for linear interpolation.
void add_slice(Volume& volume, const std::vector<double>& levels, std::size_t slice,
               const std::vector<float>& pixels) {
  const double own = levels[slice], below = slice > 0 ? levels[slice - 1] : own - 1;
  const double above = slice + 1 < levels.size() ? levels[slice + 1] : own + 1;
  for (auto k = static_cast<std::size_t>(below + 1);
       k < volume.grid.size[2] && static_cast<double>(k) < above; ++k) {
    const auto level = static_cast<double>(k);
    const auto weight =
        static_cast<float>(level < own ? (level - below) / (own - below) : (above - level) / (above - own));
    float* voxels = &volume.voxels[k * pixels.size()];
    for (std::size_t n = 0; n < pixels.size(); ++n) voxels[n] += weight * pixels[n];
  }
}

}  // namespace

Reading read_dicom(const std::filesystem::path& path, const ReadOptions& options) try {
  Series series = find_series(path, options);
  const Stack stack = stack_of(series, options);
  stack.grid.check();

  std::vector<std::filesystem::path> files;
  std::map<std::size_t, std::size_t> places_in_files;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> wanted;  // From file and frame to slice.
  for (std::size_t n = 0; n < series.slices.size(); ++n) {
    const Slice& slice = series.slices[n];
    const auto [place, is_new] = places_in_files.emplace(slice.file, files.size());
    if (is_new) files.push_back(series.files[slice.file]);
    wanted[{place->second, slice.frame}] = n;
  }

  Volume volume{stack.grid};
  std::vector<float> pixels;
  std::vector<std::vector<float>> probes(series.slices.size());
  std::vector<std::size_t> frames_seen(files.size());
  const auto send_rescaled = [&](const std::filesystem::path& file, const Send& send) {
    send_pixels(file, options.rescale.value_or(Rescale{}), send);
  };
  read_in_isolation(files, send_rescaled, [&](std::size_t file, std::string_view message) {
    const auto slice = wanted.extract({file, frames_seen[file]++});
    if (!slice) return;
    if (message.size() != stack.grid.size[0] * stack.grid.size[1] * sizeof(float))
      refuse("its pixels do not match its header");
    // Only now, so that the child processes hold no copy, and a damaged header claims no memory.
    volume.voxels.resize(stack.grid.voxel_count());
    pixels.resize(message.size() / sizeof(float));
    std::memcpy(pixels.data(), message.data(), message.size());
    add_slice(volume, stack.levels, slice.mapped(), pixels);
    probes[slice.mapped()] = probe_of(pixels);
  });
  if (!wanted.empty()) refuse(files[wanted.begin()->first.first].string() + ": it has too few frames");
  if (const auto n = options.slices == Slices::one_scan ? first_alternating(probes) : std::nullopt) {
    refuse(fmt::format(
        "its slices alternate between two scans, which would give stripes; {} and {} are one of each. Choose "
        "a scan with --slices odd or --slices even, or keep both with --slices all",
        name_of(series, series.slices[*n]), name_of(series, series.slices[*n + 1])));
  }
  const Slice& first = series.slices[0];
  return {.volume = std::move(volume),
          .air_was_added = first.padded,
          .other_quantity = first.other_quantity.data()};
} catch (const Error& error) {
  // read_volume names a single file itself.
  const std::string message = error.what(), name = path.string() + ": ";
  if (!message.starts_with(name)) throw;
  refuse(message.substr(name.size()));
}

}  // namespace kernwerk::ct
