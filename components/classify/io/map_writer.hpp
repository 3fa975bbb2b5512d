#pragma once

#include <map>

#include <kernwerk/output_file.hpp>

#include "io/legend.hpp"
#include "io/pixel_areas.hpp"
#include "io/scene.hpp"

namespace kernwerk::classify {

/// Gathers chunks into the tiles of a GeoTIFF, which other threads compress, and counts their classes.
class MapWriter {
 public:
  MapWriter(const Scene& scene, const Model& model, const std::string& path, const MapOptions& options);
  ~MapWriter();

  /// The window's class indices, and then its confidences if they are wanted.
  void add(const Window& window, const std::uint8_t* results);

  bool has_classified_pixels() const;

  /// Gives all files their names.
  MapSummary finish();

 private:
  struct Tile {
    std::vector<std::uint8_t> results;
    std::size_t filled = 0;
  };

  void count(const Window& window, const std::uint8_t* classes);
  void write_tile(int column, int row, const Tile& tile);
  void copy_as_cog();

  Grid grid_;
  PixelAreas areas_;
  MapOptions options_;
  Legend legend_;
  OutputFile map_;
  OutputFile sidecar_;
  std::optional<OutputFile> draft_;  ///< What a COG is copied from.
  std::optional<OutputFile> picture_;
  std::optional<OutputFile> style_;
  std::optional<QuickLook> quick_look_;
  Dataset dataset_;
  std::map<std::array<int, 2>, Tile> tiles_;
  MapSummary summary_;
};

}  // namespace kernwerk::classify
