#pragma once

// Scenes, labels and maps in any format that GDAL reads. Link kernwerk::classify_io.

#include <kernwerk/classify/assess.hpp>
#include <kernwerk/classify/cluster.hpp>

namespace kernwerk::classify {

struct SceneFiles {
  std::vector<std::string> images;  ///< Their bands are numbered from 1, through all of them.
  std::vector<std::string> bands;   ///< Numbers, ranges such as "1-7", or names. By default all but a mask.
  bool by_position = false;         ///< They are a model's bands in its order, whatever they are called.
  std::string mask;                 ///< A raster that tells clouds and the like.
  std::size_t mask_band = 0;        ///< Of that raster, or without one, of the images.
  std::vector<double> clear{0};     ///< The mask's values for pixels that count.
  std::optional<double> nodata;     ///< Takes the place of what the files declare.
  std::string resample;             ///< One of gdalwarp's methods, to bring all bands to the finest grid.
};

struct LabelFiles {
  std::string path;   ///< Polygons, points, a raster of class codes, or a CSV table of points or of samples.
  std::string field;  ///< Holds each feature's class. By default the only field, or the one named "class".
  std::string names;  ///< A field that holds names for class codes.
  std::string layer;
  std::string group;                   ///< In a table of samples, the column that tells their polygons apart.
  std::size_t max_pixels = 1'000'000;  ///< A class with more is thinned evenly.
};

struct Labelled {
  Samples samples;                   ///< In row-major order.
  std::vector<std::string> notices;  ///< Overlaps, empty polygons, and all else that was left out.
};

/// A table of samples needs no images. Given a model, it takes that model's bands.
KERNWERK_API Labelled read_samples(const SceneFiles& scene, const LabelFiles& labels,
                                   const Model* model = nullptr);

KERNWERK_API Model load_model(const std::string& path);

struct MapOptions {
  bool cog = false;
  bool confidence = false;   ///< As a second band.
  std::size_t majority = 0;  ///< The side of a majority filter; 0 for none.
  std::string quick_look;    ///< A PNG file to write as well.
  bool progress = false;     ///< On stderr.
};

struct MapSummary {
  std::array<std::uint64_t, 256> pixels{};  ///< By class index, `unclassified` and `no_data`.
  std::array<double, 256> hectares{};       ///< NaN if the scene does not tell its pixels' size.
  std::vector<std::string> notices;
};

/// Classifies the scene in chunks, which the devices share, into a GeoTIFF. It appears whole or not at all.
KERNWERK_API MapSummary write_map(const std::vector<Device>& devices, const Model& model,
                                  const SceneFiles& files, const std::string& path,
                                  const MapOptions& options = {});

/// A scene of over 4 million values is clustered on a sample of that size, and then in up to `passes`
/// iterations over all of it. With `start`, that model's bands are taken, and its means are the first
/// centres.
KERNWERK_API Clustering cluster(const Context& context, const SceneFiles& files,
                                const ClusterOptions& options = {}, std::size_t passes = 10,
                                const Model* start = nullptr, bool progress = false);

/// Scores the first band of any map against the labels.
KERNWERK_API Assessment assess_map(const std::string& map, const LabelFiles& labels);

}  // namespace kernwerk::classify
