#pragma once

#include <functional>

#include <kernwerk/classify/files.hpp>

#include "io/gdal.hpp"

namespace kernwerk::classify {

/// Whether it is one of the numbers that programs fill with, besides 0. pixels.clh has the same rule.
inline bool is_fill_marker(double number) { return number <= -9999 || number == 65535; }

/// The chosen bands of some images, on one grid and cut into chunks. It holds no file open.
struct Scene {
  struct Source {
    std::string path;
    std::optional<Raster::Warp> warp;
    std::vector<int> bands;  ///< They follow one another in the scene.
    int alpha = 0;           ///< The file's band that hides pixels, if it has one.
  };

  /// Given a model's schema, it has that model's bands, and leaves out what its training did. Chunks are near
  /// `chunk_mib`, if the files' blocks allow.
  static Scene open(const SceneFiles& given, const Schema* model = nullptr, std::size_t chunk_mib = 4);

  std::size_t chunk_count() const;
  Window chunk(std::size_t index) const;
  std::size_t chunk_at(int x, int y) const;

  /// One pixel of a window that was read as `stored`. Returns whether it has data.
  bool values_at(const std::uint8_t* samples, GDALDataType stored, const Window& window, std::size_t index,
                 double* values) const;

  Grid grid;
  Schema schema;
  std::vector<Source> sources;
  std::optional<Source> mask;                           ///< `schema.exclusions` says what its values mean.
  bool masked = false;                                  ///< By that mask or by a file's own.
  std::vector<double> nodata;                           ///< One or two rows of bands.
  bool zero_is_fill = false, markers_are_fill = false;  ///< As in ClassifierOptions.
  std::vector<bool> signed_bytes;
  GDALDataType type = GDT_Byte;  ///< Holds every band, and is one that kernels take.
  std::vector<std::string> files;
  std::vector<std::string> notices;  ///< The settings that were taken from the model.

  int chunk_width = 0, chunk_height = 0;
  int keep_rows = 0;  ///< If not 0, the height of blocks so large that they are kept for several chunks.
  std::size_t readers = 1;
};

/// Each thread reads, and so decompresses, through one of its own.
class SceneReader {
 public:
  explicit SceneReader(const Scene& scene) : scene_{scene} {}

  /// One band after another. If the scene is masked, `masked` gets a byte for each pixel.
  void read(const Window& window, GDALDataType type, std::uint8_t* samples, std::uint8_t* masked);

 private:
  void read_mask(const Window& window, std::uint8_t* masked);

  const Scene& scene_;
  std::vector<Raster> rasters_;  ///< The mask is the last.
  std::vector<double> mask_values_;
};

/// Calls `work` for each chunk, on as many threads as the scene has readers. The first exception ends it.
void for_each_chunk(const Scene& scene,
                    const std::function<void(std::size_t reader, std::size_t chunk)>& work);

struct Position {
  int x = 0, y = 0;
};

struct Gathered {
  std::vector<double> values;       ///< A row of bands for each position that has data.
  std::vector<std::uint8_t> found;  ///< For each position.
};

/// Reads only the chunks that hold a position.
Gathered gather(const Scene& scene, const std::vector<Position>& positions);

}  // namespace kernwerk::classify
