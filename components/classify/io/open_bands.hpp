#pragma once

// The bands that a list of files holds, and what is known about each.

#include <map>

#include "io/bands.hpp"
#include "io/gdal.hpp"
#include "io/products.hpp"

namespace kernwerk::classify {

struct OpenBand {
  std::string path;  ///< What GDAL opens: a file, or a variable of one.
  GDALDatasetH dataset = nullptr;
  int number = 1;
  int alpha = 0;  ///< The number of the dataset's alpha band, if it has one.
  BandOrigin origin;
  std::optional<Calibration> calibration;  ///< From its product's metadata, if it declares no units itself.

  GDALRasterBandH handle() const { return GDALGetRasterBand(dataset, number); }

  /// As the file or its product declares it; NaN if there is none.
  double nodata() const;
};

/// Keeps the datasets of its bands open.
class OpenFiles {
 public:
  /// A netCDF file gives the bands of all its variables, but for coordinates.
  std::vector<OpenBand> bands_of(const std::vector<std::string>& paths);

  /// All that the datasets are read from.
  std::vector<std::string> files() const;

 private:
  void add_bands(const std::string& path, const std::string& variable_of, std::vector<OpenBand>& bands);

  std::map<std::string, Dataset> datasets_;
};

std::vector<Band> describe_bands(const std::vector<OpenBand>& open);

}  // namespace kernwerk::classify
