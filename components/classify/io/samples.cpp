// The pixels of a scene that lie under its labels.

#include <algorithm>
#include <cmath>

#include "compute/training.hpp"
#include "io/labels.hpp"

namespace kernwerk::classify {
namespace {

using Notices = std::vector<std::string>;

/// Puts the runs in row-major order. A pixel in several features of one class goes to the first; one that two
/// classes claim is left out.
void settle_overlaps(Labels& labels, int width) {
  constexpr std::uint32_t none = UINT32_MAX;
  std::ranges::stable_sort(labels.runs, {}, &Run::row);
  std::map<std::array<std::uint32_t, 2>, std::size_t> shared;
  std::size_t disputed_pixels = 0, repeated_pixels = 0;
  std::vector<std::uint32_t> owners(static_cast<std::size_t>(width), none);
  std::vector<std::uint8_t> disputes(owners.size());
  std::uint32_t* owner = owners.data();
  std::uint8_t* disputed = disputes.data();
  std::vector<Run> settled;
  for (auto run = labels.runs.begin(); run != labels.runs.end();) {
    const int row = run->row;
    int left = width, right = 0;
    for (; run != labels.runs.end() && run->row == row; ++run) {
      left = std::min(left, run->first);
      right = std::max(right, run->end);
      for (int x = run->first; x < run->end; ++x) {
        if (owner[x] == none) {
          owner[x] = run->feature;
        } else if (labels.features[owner[x]].entry == labels.features[run->feature].entry) {
          ++repeated_pixels;
        } else {
          ++shared[{owner[x], run->feature}];
          disputed[x] = 1;
        }
      }
    }
    for (int x = left; x < right; ++x) {
      const std::uint32_t feature = std::exchange(owner[x], none);
      disputed_pixels += disputed[x];
      if (std::exchange(disputed[x], 0) || feature == none) continue;
      const bool goes_on = !settled.empty() && settled.back().row == row && settled.back().end == x &&
                           settled.back().feature == feature;
      if (!goes_on) settled.push_back({row, x, x, feature});
      ++settled.back().end;
    }
  }
  labels.runs = std::move(settled);

  Notices pairs;
  for (const auto& [pair, count] : shared) {
    pairs.push_back(fmt::format("{} in {}s {} and {}", count, labels.noun, labels.features[pair[0]].number,
                                labels.features[pair[1]].number));
  }
  if (disputed_pixels > 0) {
    labels.notices.push_back(fmt::format("{} pixels are left out, where different classes overlap: {}",
                                         disputed_pixels, listed(pairs)));
  }
  if (repeated_pixels > 0) {
    labels.notices.push_back(fmt::format("{} pixels are counted once, where {}s of one class overlap",
                                         repeated_pixels, labels.noun));
  }
}

/// Notes the features that had pixels and have none now, and takes them off the list.
void note_empty(Labels& labels, std::vector<bool>& had, const std::vector<bool>& has, std::string_view why) {
  Notices numbers;
  for (std::size_t i = 0; i < has.size(); ++i) {
    if (had[i] && !has[i]) numbers.push_back(std::to_string(labels.features[i].number));
  }
  had = has;
  if (numbers.empty()) return;
  labels.notices.push_back(fmt::format("{} of {} {}s {} empty, {}: {} {}", numbers.size(), has.size(),
                                       labels.noun, numbers.size() == 1 ? "is" : "are", why, labels.noun,
                                       listed(numbers)));
}

std::vector<bool> features_with_runs(const Labels& labels) {
  std::vector<bool> has(labels.features.size());
  for (const Run& run : labels.runs) has[run.feature] = true;
  return has;
}

struct Picks {
  std::vector<Position> positions;
  std::vector<std::uint32_t> features;
};

/// Every labelled pixel, or of a class that has too many, pixels at even steps.
Picks pick_pixels(Labels& labels, const Schema& schema, const std::vector<std::uint8_t>& class_of,
                  std::size_t most) {
  if (most == 0) refuse("--max-pixels must be at least 1");
  std::vector<std::size_t> totals(schema.classes.size()), credit(totals.size());
  for (const Run& run : labels.runs)
    totals[class_of[run.feature]] += static_cast<std::size_t>(run.end - run.first);
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (totals[index] <= most) continue;
    labels.notices.push_back(fmt::format("{} of the {} pixels of {} are taken, as --max-pixels says", most,
                                         totals[index], describe(schema.classes[index])));
  }
  Picks picks;
  for (const Run& run : labels.runs) {
    const std::size_t index = class_of[run.feature];
    for (int x = run.first; x < run.end; ++x) {
      if ((credit[index] += std::min(most, totals[index])) < totals[index]) continue;
      credit[index] -= totals[index];
      picks.positions.push_back({x, run.row});
      picks.features.push_back(run.feature);
    }
  }
  return picks;
}

/// A polygon goes by its first pixel, which stays the same when it is saved in another file. Points of one
/// class on touching pixels resemble each other as a polygon's pixels do, so they are one group too.
std::vector<std::uint64_t> group_features(const Labels& labels, const Grid& grid) {
  Labels regions;
  if (labels.kind == ShapeKind::points) {
    for (const Run& run : labels.runs) {
      regions.runs.push_back({run.row, run.first, run.end, static_cast<std::uint32_t>(regions.runs.size())});
      regions.features.push_back(labels.features[run.feature]);
    }
    join_regions(regions);
  }
  const Labels& units = labels.kind == ShapeKind::points ? regions : labels;
  std::vector<std::uint64_t> first_pixel(units.features.size(), UINT64_MAX), group_of(labels.features.size());
  for (std::size_t i = 0; i < labels.runs.size(); ++i) {
    const Run& run = units.runs[i];
    std::uint64_t& first = first_pixel[run.feature];
    group_of[labels.runs[i].feature] = first =
        std::min<std::uint64_t>(first, grid.all().index(run.first, run.row));
  }
  return group_of;
}

void reproject_points(const std::string& from, const std::string& to, std::span<double> x,
                      std::span<double> y) {
  if (from.empty() || to.empty() || from == to) return;
  const GdalMessages messages;
  const Owned<OCTDestroyCoordinateTransformation> conversion{
      OCTNewCoordinateTransformation(make_crs(from).get(), make_crs(to).get())};
  if (!conversion) messages.require(false, "reproject", "the samples to where the model was trained");
  std::vector<int> succeeded(x.size());
  OCTTransformEx(conversion.get(), static_cast<int>(x.size()), x.data(), y.data(), nullptr, succeeded.data());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!succeeded[i]) x[i] = y[i] = INFINITY;
  }
}

/// The ground under those features that gave samples.
Places places_of(const Labels& labels, const Grid& grid, const std::vector<std::uint64_t>& group_of,
                 const std::vector<bool>& used) {
  Places places{{grid.crs, grid.transform, {}, labels.kind == ShapeKind::outlines}};
  for (const Run& run : labels.runs) {
    if (used[run.feature])
      places.polygons.runs.push_back({run.row, run.first, run.end, group_of[run.feature]});
  }
  places.reproject = std::bind_front(reproject_points, grid.crs);
  return places;
}

}  // namespace

Labelled samples_on_grid(const Grid& grid, const Schema& schema, const LabelFiles& files,
                         const std::function<Gathered(const std::vector<Position>&)>& gather) {
  if (!files.group.empty()) refuse("--group is for tables of samples; on an image, each polygon is a group");
  Labels labels = read_labels(files, grid);
  require_pixels(labels, files, grid);
  Samples samples{schema};
  const std::vector<std::uint8_t> index_of = labels.book.finish(samples.schema, labels.notices);
  std::vector<std::uint8_t> class_of;
  for (const Feature& feature : labels.features) class_of.push_back(index_of[feature.entry]);

  std::vector<bool> alive(labels.features.size(), true);
  note_empty(labels, alive, features_with_runs(labels), "being off the image or covering no pixel's centre");
  settle_overlaps(labels, grid.width);
  note_empty(labels, alive, features_with_runs(labels), "being covered by others");

  const std::vector<std::uint64_t> group_of = group_features(labels, grid);
  const Picks picks = pick_pixels(labels, samples.schema, class_of, files.max_pixels);
  Gathered gathered = gather(picks.positions);
  samples.values = std::move(gathered.values);
  std::vector<bool> picked(alive.size()), found(alive.size());
  std::vector<std::array<std::int32_t, 2>> pixels;
  for (std::size_t i = 0; i < picks.features.size(); ++i) {
    picked[picks.features[i]] = true;
    if (!gathered.found[i]) continue;
    found[picks.features[i]] = true;
    samples.classes.push_back(class_of[picks.features[i]]);
    samples.groups.push_back(group_of[picks.features[i]]);
    pixels.push_back({picks.positions[i].x, picks.positions[i].y});
  }
  if (samples.classes.empty()) refuse("every labelled pixel is nodata, masked, or claimed by two classes");
  if (const std::size_t lost = picks.features.size() - samples.classes.size()) {
    labels.notices.push_back(fmt::format("{} labelled pixels are left out, being nodata or masked", lost));
  }
  note_empty(labels, picked, found, "being nodata or masked");

  const std::vector<std::size_t> sizes = class_sizes(samples);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (sizes[index] == 0)
      labels.notices.push_back(describe(samples.schema.classes[index]) + " has no pixels, and is left out");
  }
  if (std::ranges::count(sizes, 0) > 0) samples = subset(samples, std::vector(samples.classes.size(), true));
  if (grid.placed) {
    samples.places = places_of(labels, grid, group_of, found);
    samples.places.pixels = std::move(pixels);
  }
  return {std::move(samples), std::move(labels.notices)};
}

Labelled read_samples(const SceneFiles& files, const LabelFiles& labels, const Model* model) {
  const auto read = [&](const LabelFiles& fields) {
    if (files.images.empty() && is_table(fields.path)) return table_samples(files, fields, model);
    const Scene scene = Scene::open(files, model ? &model->schema : nullptr);
    Labelled found =
        samples_on_grid(scene.grid, scene.schema, fields,
                        [&](const std::vector<Position>& positions) { return gather(scene, positions); });
    found.notices.insert(found.notices.begin(), scene.notices.begin(), scene.notices.end());
    return found;
  };
  if (!model) return read(labels);
  Labelled result = read_as_kind(model->schema.text_labels, labels, read);
  adopt_names(result.samples.schema, model->schema, labels.same_codes);
  return result;
}

Model load_model(const std::string& path) {
  const std::string text = tools::read_text(path);
  try {
    return model_from_json(text);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", path, error.what());
  }
}

}  // namespace kernwerk::classify
