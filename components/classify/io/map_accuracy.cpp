// A finished map against reference labels.

#include <algorithm>
#include <cmath>

#include "compute/scoring.hpp"
#include "io/map_file.hpp"

namespace kernwerk::classify {
namespace {

/// The samples' values are the map's codes.
Assessment compare_with_map(Labelled labelled, const Schema& known, const LabelFiles& files) {
  Samples& samples = labelled.samples;
  adopt_names(samples.schema, known, files.same_codes);
  std::vector<std::uint8_t> predicted;
  for (const double code : samples.values) {
    predicted.push_back(static_cast<std::uint8_t>(std::ranges::find(known.classes, code, &Class::code) -
                                                  known.classes.begin()));
  }
  Assessment result = compare(samples, known, predicted);
  result.notices.insert(result.notices.begin(), labelled.notices.begin(), labelled.notices.end());
  return result;
}

/// Every point counts, even if another lies on the same pixel.
Labelled points_on_map(const MapFile& map, const LabelFiles& files) {
  Labels labels = read_labels(files, map.grid());
  if (labels.kind > ShapeKind::multipoints) {
    refuse(
        "--area needs points that were drawn at random, but {} holds {}, whose pixels are no random sample. "
        "Draw "
        "points with 'kernwerk classify sample'",
        files.path, labels.kind == ShapeKind::raster ? "a raster" : "polygons or lines");
  }
  require_pixels(labels, files, map.grid());
  std::vector<Position> positions;
  std::vector<std::uint32_t> features;
  for (const Run& run : labels.runs) {
    for (int x = run.first; x < run.end; ++x) positions.push_back({x, run.row});
    features.resize(positions.size(), run.feature);
  }
  const Gathered gathered = map.gather(positions);
  Samples samples{.values = gathered.values};
  const std::vector<std::uint8_t> index_of = labels.book.finish(samples.schema, labels.notices);
  std::vector<bool> used(labels.features.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!gathered.found[i]) continue;
    const Feature& feature = labels.features[features[i]];
    const double code = samples.values[samples.classes.size()];
    // Each stratum was sampled at its own rate, so the points are no random sample of other strata.
    if (feature.stratum.value_or(code) != code) {
      refuse(
          "{}, {} {}: its {} is {}, but the map has {} there. --area needs the map that the points were "
          "drawn "
          "on, and the points where they were drawn",
          files.path, labels.noun, feature.number, stratum_field, feature.stratum.value_or(code), code);
    }
    samples.classes.push_back(index_of[feature.entry]);
    used[features[i]] = true;
  }
  if (samples.classes.empty()) refuse("every labelled point of {} lies on nodata", files.path);
  std::vector<std::string> lost;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (!used[i]) lost.push_back(std::to_string(labels.features[i].number));
  }
  if (!lost.empty())
    labels.notices.push_back(
        fmt::format("left out for lying on nodata or off the map: {} {}", labels.noun, listed(lost)));
  return {std::move(samples), std::move(labels.notices)};
}

}  // namespace

Assessment assess_map(const std::string& path, const LabelFiles& labels) {
  const MapFile map{path};
  Labelled labelled = read_as_kind(map.schema({}).text_labels, labels, [&](const LabelFiles& fields) {
    return samples_on_grid(map.grid(), {.bands = {Band{}}}, fields, std::bind_front(&MapFile::gather, &map));
  });
  const Samples& samples = labelled.samples;
  std::set<double> codes(samples.values.begin(), samples.values.end());
  Schema known = map.schema(codes);
  if (!known.text_labels && !samples.schema.text_labels) {
    // The map may well have these classes where no label lies.
    for (const Class& item : samples.schema.classes) codes.insert(item.code);
    known = map.schema(codes);
  }
  Assessment result = compare_with_map(std::move(labelled), known, labels);
  result.procedure = "the map as it is; nothing is held out, and nothing is weighted by area";
  return result;
}

AreaEstimates assess_areas(const std::string& path, const LabelFiles& points) {
  const MapFile map{path};
  Labelled labelled =
      read_as_kind(map.schema({}).text_labels, points, std::bind_front(points_on_map, std::cref(map)));
  const std::vector<Stratum> strata = map.strata(PixelAreas{map.grid()});
  std::set<double> codes;
  for (const Stratum& stratum : strata) codes.insert(stratum.item.code);
  const Schema known = map.schema(codes);
  Assessment counts = compare_with_map(std::move(labelled), known, points);
  counts.procedure =
      fmt::format("{} points, as a random sample within each class of the map", counts.samples());

  const bool has_hectares = !std::isnan(strata.front().hectares);
  if (!has_hectares)
    counts.notices.push_back(path + " does not tell its pixels' size, so areas are shares only");
  std::vector<double> mapped(counts.classes.size() + 1);
  for (const Stratum& stratum : strata) {
    const auto found = std::ranges::find(known.classes, stratum.item.code, &Class::code);
    const std::size_t column = found == known.classes.end()
                                   ? counts.classes.size()
                                   : static_cast<std::size_t>(found - known.classes.begin());
    mapped[column] = has_hectares ? stratum.hectares : static_cast<double>(stratum.pixels);
  }
  AreaEstimates result = estimate_areas(counts, mapped);
  for (ClassEstimates& item : result.classes) {
    if (!has_hectares) item.mapped_hectares = item.hectares.value = item.hectares.margin = NAN;
  }
  return result;
}

}  // namespace kernwerk::classify
