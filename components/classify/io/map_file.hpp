#pragma once

#include <set>

#include "io/labels.hpp"
#include "io/pixel_areas.hpp"

namespace kernwerk::classify {

/// The first band of a finished map, from any program. Its values are taken as they are stored.
class MapFile {
 public:
  explicit MapFile(std::string path);

  const Grid& grid() const { return grid_; }
  std::vector<std::string> files() const { return files_of(dataset_.get()); }
  bool is_unclassified(double code) const { return code == unclassified_; }

  /// The classes of those codes, and those that the map declares. "Unclassified" is none of them.
  Schema schema(std::set<double> codes) const;

  Gathered gather(const std::vector<Position>& positions) const;

  /// Visits the pixels that have data, as parts of rows with one code. Memory does not grow with the map.
  void for_each_run(const std::function<void(double code, int row, int first, int end)>& visit) const;

  /// One for each code that occurs, by rising code.
  std::vector<Stratum> strata(const PixelAreas& areas) const;

 private:
  /// NaN where there is no data.
  void read(const Window& window, std::vector<double>& codes) const;
  Class class_of(double code, std::size_t codes_met) const;

  std::string path_;
  Dataset dataset_;
  GDALRasterBandH band_;
  Grid grid_;
  int block_width_ = 0, block_height_ = 0;  ///< What is read at once.
  std::optional<double> unclassified_;
};

}  // namespace kernwerk::classify
