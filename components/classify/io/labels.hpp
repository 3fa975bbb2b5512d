#pragma once

#include <map>

#include <kernwerk/classify/files.hpp>

#include "common/table.hpp"
#include "io/scene.hpp"

namespace kernwerk::classify {

/// Turns labels, as people write them, into classes.
class ClassBook {
 public:
  /// Returns the label's entry. `place` begins a message about it.
  std::uint8_t add(std::string_view label, const std::string& place, std::string_view name = {},
                   std::optional<Colour> colour = {});

  /// Sets the schema's classes, and returns the class index of each entry.
  std::vector<std::uint8_t> finish(Schema& schema, std::vector<std::string>& notices) const;

 private:
  struct Entry {
    std::uint8_t index = 0;
    std::optional<std::int32_t> code;
    std::optional<Colour> colour;
    std::map<std::string, std::size_t> spellings, names;  ///< And how often each was given.
  };

  std::map<std::string, Entry> entries_;
};

/// Gives the labels' classes the names that a model or a map has for them: where they differ only in case or
/// in how accents are encoded, or with `same_codes`, where the codes are equal.
void adopt_names(Schema& labels, const Schema& known, bool same_codes);

/// Reads labels for a model or map that was trained on text, or on numbers. If they are of the other kind,
/// each feature goes by its second field, `names`, where that is of the right kind.
Labelled read_as_kind(bool text, const LabelFiles& files,
                      const std::function<Labelled(const LabelFiles&)>& read);

/// Of the fields that a layer or a table has.
std::size_t find_field(const std::vector<std::string>& fields, const std::string& wanted,
                       const std::string& path);

/// The pixels of a row from `first` up to `end`.
struct Run {
  int row = 0, first = 0, end = 0;
  std::uint32_t feature = 0;
};

/// A polygon, a point, or a connected region of a label raster.
struct Feature {
  std::int64_t number = 0;
  std::uint8_t entry = 0;
  std::optional<double> stratum;  ///< For a point from `write_sample`, the map's code there.
};

/// The fields of a file from `write_sample`.
inline constexpr const char *stratum_field = "map_class", *stratum_name_field = "map_name",
                            *label_field = "class";

/// The widest kind of shape among some labels.
enum class ShapeKind { points, multipoints, outlines, raster };

/// Labels on a scene's grid.
struct Labels {
  ClassBook book;
  std::vector<Feature> features;
  std::vector<Run> runs;
  ShapeKind kind = ShapeKind::points;
  std::string noun = "feature";  ///< What the features' numbers count.
  std::vector<std::string> notices;
};

Labels read_labels(const LabelFiles& files, const Grid& grid);
Labels read_label_raster(const std::string& path, GDALDatasetH dataset, const Grid& grid);

/// Each run comes as a feature of its own, in row-major order. Runs of one class that touch, also at a
/// corner, become one feature.
void join_regions(Labels& labels);

/// Refuses labels that have no pixel on the grid.
void require_pixels(const Labels& labels, const LabelFiles& files, const Grid& grid);

/// The pixels under the labels. `schema` has their bands.
Labelled samples_on_grid(const Grid& grid, const Schema& schema, const LabelFiles& files,
                         const std::function<Gathered(const std::vector<Position>&)>& gather);

/// What a band's metadata, categories or attribute table call that value.
std::string class_name(GDALRasterBandH band, std::int32_t code);

bool is_table(const std::string& path);

/// `scene` picks the columns that are bands.
Labelled table_samples(const SceneFiles& scene, const LabelFiles& files, const Model* model);

/// Writes the table again, with each row's class.
MapSummary classify_table(const Context& context, const Model& model, const SceneFiles& scene,
                          const std::string& path, bool confidence);

}  // namespace kernwerk::classify
