#pragma once

// What the names and the metadata files of Landsat and Sentinel-2 products say about their bands.

#include <optional>
#include <string>

namespace kernwerk::classify {

/// Such as "LT05", "LC08" or "S2"; empty if the path does not tell.
std::string sensor_of(const std::string& path);

/// "Landsat 8 OLI (LC08)".
std::string describe_sensor(const std::string& sensor);

/// Whether a band's number means about the same wavelength on both. True if either is unknown.
bool number_bands_alike(const std::string& sensor, const std::string& other);

/// Gives reflectance, or for thermal bands temperature or radiance. In all these products, 0 is fill.
struct Calibration {
  double scale = 1;
  double offset = 0;
};

/// For a band's file that has its product's name for it, and lies where the product's metadata can be found.
std::optional<Calibration> calibration_of_file(const std::string& path);

/// From an MTD_MSIL1C.xml or MTD_MSIL2A.xml, for a band such as "B8A". Nothing for other bands, such as SCL.
std::optional<Calibration> sentinel2_calibration(const std::string& metadata, const std::string& band);

}  // namespace kernwerk::classify
