#pragma once

/// @file
/// Scenes, labels and maps in any format that GDAL reads. Link `kernwerk::classify_io`.

#include <kernwerk/classify/assess.hpp>
#include <kernwerk/classify/cluster.hpp>
#include <kernwerk/classify/label_files.hpp>

namespace kernwerk::classify {

/// The names that `SceneFiles::mask_preset` takes.
inline constexpr std::array<std::string_view, 4> mask_presets{"scl", "qa_pixel", "fmask", "hls"};

/// A scene's files, and how to read them. Beside a model, the nodata value and the mask settings that are not
/// given here are those of its training.
struct SceneFiles {
  std::vector<std::string> images;  ///< Their bands are numbered from 1, through all of them.
  std::vector<std::string> bands;   ///< Numbers, ranges such as "1-7", or names. By default all but a mask.
  bool by_position = false;         ///< They are a model's bands in its order, whatever they are called.
  std::string mask;                 ///< A raster that tells clouds and the like.
  std::size_t mask_band = 0;        ///< Of that raster, or without one, of the images.
  std::vector<double> clear;        ///< The mask's values for pixels that count. By default 0.
  std::optional<double> nodata;     ///< Takes the place of what the files declare. NaN means none.
  std::string resample;             ///< One of gdalwarp's methods, to bring all bands to the finest grid.
  std::vector<Interval> clear_ranges;  ///< More values for pixels that count.
  std::uint32_t mask_bits = 0;         ///< A pixel is left out if the mask has any of these bits set.
  std::string mask_preset;             ///< One of `mask_presets`, in place of values and bits.
  bool no_mask = false;                ///< Go without the mask that the model was trained with.
  /// One for all the bands that are used, or one for each. They take the place of what the files declare.
  std::vector<double> scale, offset;
  bool accept_unlike = false;  ///< Go on even if the units or the sensor evidently are not the model's.
};

/// Reads a model's JSON file.
KERNWERK_API Model load_model(const std::string& path);

/// Options of `write_map`.
struct MapOptions {
  bool cog = false;
  bool confidence = false;   ///< As a second band.
  std::size_t majority = 0;  ///< The side of a majority filter; 0 for none.
  std::string quick_look;    ///< A PNG file to write as well.
  bool progress = false;     ///< On stderr.
};

/// How much of a map each class covers.
struct MapSummary {
  std::array<std::uint64_t, 256> pixels{};  ///< By class index, `unclassified` and `no_data`.
  std::array<double, 256> hectares{};       ///< NaN if the scene does not tell its pixels' size.
  std::vector<std::string> notices;
};

/// Classifies the scene in chunks, which the devices share, into a GeoTIFF. It appears whole or not at all.
/// Throws if the scene is evidently unlike the model's samples, or if no pixel gets a class.
KERNWERK_API MapSummary write_map(const std::vector<Device>& devices, const Model& model,
                                  const SceneFiles& files, const std::string& path,
                                  const MapOptions& options = {});

/// A scene of over 4 million values is clustered on a sample of that size, and then in up to `passes`
/// iterations over all of it. With `start`, that model's bands are taken, and its means are the first
/// centres.
KERNWERK_API Clustering cluster(const Context& context, const SceneFiles& files,
                                const ClusterOptions& options = {}, std::size_t passes = 10,
                                const Model* start = nullptr, bool progress = false);

}  // namespace kernwerk::classify
