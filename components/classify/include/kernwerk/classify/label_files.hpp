#pragma once

/// @file
/// Labels in files, and the accuracy of maps. Include files.hpp, and link `kernwerk::classify_io`.

#include <kernwerk/classify/areas.hpp>

namespace kernwerk::classify {

struct SceneFiles;

/// A file of labels, and how to read it.
struct LabelFiles {
  std::string path;   ///< Polygons, points, a raster of class codes, or a CSV table of points or of samples.
  std::string field;  ///< Holds each feature's class. By default the only field, or the one named "class".
  std::string names;  ///< A field that holds names for class codes.
  std::string layer;
  std::string group;                   ///< In a table of samples, the column that tells their polygons apart.
  std::size_t max_pixels = 1'000'000;  ///< A class with more is thinned evenly.
  bool same_codes = false;  ///< The labels are the codes that a model or map made up for its text labels.
};

/// The samples that `read_samples` found.
struct Labelled {
  Samples samples;                   ///< In row-major order.
  std::vector<std::string> notices;  ///< Overlaps, empty polygons, and all else that was left out.
};

/// Reads the pixels that the labels cover. A table of samples needs no images. Given a model, it takes that
/// model's bands.
KERNWERK_API Labelled read_samples(const SceneFiles& scene, const LabelFiles& labels,
                                   const Model* model = nullptr);

/// Scores the first band of any map against the labels.
KERNWERK_API Assessment assess_map(const std::string& map, const LabelFiles& labels);

/// Estimates areas and accuracies from points that were drawn at random within each class of the map.
KERNWERK_API AreaEstimates assess_areas(const std::string& map, const LabelFiles& points);

/// Options of `write_sample`.
struct SampleOptions {
  std::size_t count = 0;          ///< At most a million.
  std::size_t min_per_class = 0;  ///< By default 50, or less if that would take over half of the points.
  std::uint64_t seed = 0;
};

/// One class of a map, as a part of the population that is sampled.
struct Stratum {
  Class item;
  std::uint64_t pixels = 0;
  double hectares = 0;  ///< NaN if the map does not tell its pixels' size.
  std::size_t points = 0;
};

/// Writes a stratified random sample of the map's pixels to a .gpkg, .geojson or .csv file.
KERNWERK_API std::vector<Stratum> write_sample(const std::string& map, const std::string& path,
                                               const SampleOptions& options);

}  // namespace kernwerk::classify
