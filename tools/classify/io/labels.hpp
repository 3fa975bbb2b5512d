#pragma once

#include <map>

#include <kernwerk/classify/files.hpp>

#include "common/table.hpp"
#include "io/gdal.hpp"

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
};

/// Labels on a scene's grid.
struct Labels {
  ClassBook book;
  std::vector<Feature> features;
  std::vector<Run> runs;
  std::string noun = "feature";  ///< What the features' numbers count.
  std::vector<std::string> notices;
};

Labels read_labels(const LabelFiles& files, const Grid& grid);
Labels read_label_raster(const std::string& path, GDALDatasetH dataset, const Grid& grid);

/// What a band's metadata, categories or attribute table call that value.
std::string class_name(GDALRasterBandH band, std::int32_t code);

bool is_table(const std::string& path);
tools::Table open_table(const LabelFiles& files);

/// A number is spelt with a point, whatever the table has.
std::string label_in(const tools::Table& table, std::size_t row, std::size_t column);

struct PointColumns {
  std::size_t x = 0, y = 0;
  bool degrees = false;
};

std::optional<PointColumns> point_columns(const tools::Table& table);

/// `scene` picks the columns that are bands.
Labelled table_samples(const tools::Table& table, const SceneFiles& scene, const LabelFiles& files,
                       const Model* model);

/// Writes the table again, with each row's class.
MapSummary classify_table(const Context& context, const Model& model, const SceneFiles& scene,
                          const std::string& path, bool confidence);

}  // namespace kernwerk::classify
