// The pixels of a scene that lie under its labels.

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/scoring.hpp"
#include "compute/training.hpp"
#include "io/labels.hpp"
#include "io/scene.hpp"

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

Labelled scene_samples(const Scene& scene, const LabelFiles& files) {
  if (!files.group.empty()) refuse("--group is for tables of samples; on an image, each polygon is a group");
  Labels labels = read_labels(files, scene.grid);
  if (labels.features.empty()) refuse("{} holds no labels", files.path);
  if (labels.runs.empty()) {
    refuse(
        "none of the {} {}s in {} covers the centre of a pixel. The image has {}; is the labels' CRS right?",
        labels.features.size(), labels.noun, files.path, scene.grid.describe());
  }
  Samples samples{scene.schema};
  const std::vector<std::uint8_t> index_of = labels.book.finish(samples.schema, labels.notices);
  std::vector<std::uint8_t> class_of;
  for (const Feature& feature : labels.features) class_of.push_back(index_of[feature.entry]);

  std::vector<bool> alive(labels.features.size(), true);
  note_empty(labels, alive, features_with_runs(labels), "being off the image or covering no pixel's centre");
  settle_overlaps(labels, scene.grid.width);
  note_empty(labels, alive, features_with_runs(labels), "being covered by others");

  // A polygon goes by its first pixel, which stays the same when it is saved in another file.
  std::vector<std::uint64_t> group_of(labels.features.size(), UINT64_MAX);
  for (const Run& run : labels.runs) {
    group_of[run.feature] =
        std::min<std::uint64_t>(group_of[run.feature], scene.grid.all().index(run.first, run.row));
  }
  const Picks picks = pick_pixels(labels, samples.schema, class_of, files.max_pixels);
  Gathered gathered = gather(scene, picks.positions);
  samples.values = std::move(gathered.values);
  std::vector<bool> picked(alive.size()), found(alive.size());
  for (std::size_t i = 0; i < picks.features.size(); ++i) {
    picked[picks.features[i]] = true;
    if (!gathered.found[i]) continue;
    found[picks.features[i]] = true;
    samples.classes.push_back(class_of[picks.features[i]]);
    samples.groups.push_back(group_of[picks.features[i]]);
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
  return {std::move(samples), std::move(labels.notices)};
}

}  // namespace

Labelled read_samples(const SceneFiles& scene, const LabelFiles& labels, const Model* model) {
  if (scene.images.empty() && is_table(labels.path))
    return table_samples(open_table(labels), scene, labels, model);
  return scene_samples(Scene::open(scene, model ? &model->schema : nullptr), labels);
}

Model load_model(const std::string& path) {
  const std::string text = tools::read_text(path);
  try {
    return model_from_json(text);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", path, error.what());
  }
}

Assessment assess_map(const std::string& map, const LabelFiles& labels) {
  auto [samples, notices] = read_samples({{map}, {"1"}}, labels);
  const Dataset dataset = open_dataset(map);
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  const char* rejected = GDALGetMetadataItem(band, "UNCLASSIFIED", nullptr);

  std::set<double> codes(samples.values.begin(), samples.values.end());
  for (char** item = GDALGetMetadata(band, nullptr); item && *item; ++item) {
    if (int code = 0; std::sscanf(*item, "CLASS_%9d=", &code) == 1) codes.insert(code);
  }
  for (const Class& item : samples.schema.classes) {
    if (!samples.schema.text_labels) codes.insert(item.code);
  }
  std::erase_if(codes, [&](double code) { return rejected && fmt::format("{}", code) == rejected; });
  std::vector<Class> known;
  for (const double code : codes) {
    if (code != std::floor(code) || std::abs(code) > INT32_MAX || codes.size() > max_classes) {
      refuse("{} is no map of classes: it has fractions, or over {} different values", map, max_classes);
    }
    known.push_back({static_cast<std::int32_t>(code), class_name(band, static_cast<std::int32_t>(code))});
  }
  std::vector<std::uint8_t> predicted;
  for (const double code : samples.values) {
    predicted.push_back(
        static_cast<std::uint8_t>(std::ranges::find(known, code, &Class::code) - known.begin()));
  }
  Assessment result = compare(samples, known, predicted);
  result.procedure = "the map as it is; nothing is held out";
  result.notices.insert(result.notices.begin(), notices.begin(), notices.end());
  return result;
}

}  // namespace kernwerk::classify
