#pragma once

#include <gdal.h>
#include <ogr_srs_api.h>

#include <memory>

#include "compute/common.hpp"

namespace kernwerk::classify {

template <auto release>
struct Releaser {
  void operator()(void* handle) const { release(handle); }
};

/// A handle of GDAL's C interface.
template <auto release>
using Owned = std::unique_ptr<void, Releaser<release>>;

using Dataset = Owned<GDALClose>;
using Crs = Owned<OSRRelease>;

/// While it lives, it keeps what GDAL would print on this thread. Some drivers report a failure and then
/// return success, so any failure that was reported counts.
class GdalMessages {
 public:
  GdalMessages();
  GdalMessages(const GdalMessages&) = delete;
  GdalMessages& operator=(const GdalMessages&) = delete;
  ~GdalMessages();

  /// Throws "cannot VERB PATH: cause".
  void require(bool succeeded, std::string_view verb, const std::string& path) const;

  /// The first failure, or else the last warning.
  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
  bool failed_ = false;
};

/// `kinds` holds GDAL_OF_RASTER, GDAL_OF_VECTOR or both.
Dataset open_dataset(const std::string& path, unsigned kinds = GDAL_OF_RASTER);

/// The files that it is read from, the dataset's own first.
std::vector<std::string> files_of(GDALDatasetH dataset);

/// The names that open the parts of a container, such as a netCDF file's variables.
std::vector<std::string> subdatasets_of(GDALDatasetH dataset);

std::string_view driver_of(GDALDatasetH dataset);

/// Null for an empty definition. Coordinates are east, then north.
Crs make_crs(const std::string& definition);

/// The list of strings that GDAL takes as options. It points into `strings`.
std::vector<char*> option_list(const std::vector<std::string>& strings);

struct Window {
  int x = 0, y = 0, width = 0, height = 0;

  std::size_t pixels() const { return static_cast<std::size_t>(width) * static_cast<std::size_t>(height); }
  std::size_t index(int column, int row) const {
    return static_cast<std::size_t>(row - y) * static_cast<std::size_t>(width) +
           static_cast<std::size_t>(column - x);
  }
  Window within(const Window& other) const;
};

/// Where a raster's pixels lie.
struct Grid {
  explicit Grid(GDALDatasetH dataset);

  Window all() const { return {0, 0, width, height}; }
  double pixel_area() const;  ///< In the units of the CRS.
  bool matches(const Grid& other) const;
  std::string describe() const;

  int width;
  int height;
  std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
  bool placed;      ///< The file has the transform.
  std::string crs;  ///< As WKT; may be empty.
};

/// A raster as it is, or seen on another grid. There it is of floating type, and NaN where it has nothing.
class Raster {
 public:
  struct Warp {
    Grid grid;
    std::string method;            ///< As gdalwarp names it.
    std::optional<double> nodata;  ///< In place of what the file declares; NaN for none.
    bool zero_is_fill = false;     ///< Pixels that are 0 in all bands stay 0, and do not blend into others.
  };

  /// `alpha` is the number of the band that hides pixels, if there is one.
  Raster(std::string path, const std::optional<Warp>& warp, int alpha = 0);

  /// One band after another.
  void read(const std::vector<int>& bands, const Window& window, GDALDataType type, void* values) const;

  /// Sets `masked` to 1 where an alpha band or a mask file hides the pixel.
  void add_own_mask(const Window& window, std::uint8_t* masked) const;

  /// Frees the blocks that GDAL has kept.
  void forget() const;

 private:
  GDALDatasetH handle() const { return warped_ ? warped_.get() : file_.get(); }

  std::string path_;
  Dataset file_;
  Dataset warped_;
  /// For windows near zero fill, since it is slower.
  struct AroundFill {
    Grid grid;
    Dataset blended;  ///< NaN in the fill.
    Dataset nearest;
  };
  std::optional<AroundFill> around_fill_;
  int alpha_;
};

/// A mask file, or a mask inside the file. Alpha bands do not count, since GDAL trusts their tags.
bool has_own_mask(GDALDatasetH dataset);

/// As its pixels hold it; NaN if there is none.
double nodata_of(GDALRasterBandH band, std::optional<double> given = {});

/// GDAL before 3.7 reads them as unsigned.
bool has_signed_bytes(GDALRasterBandH band);

}  // namespace kernwerk::classify
