#pragma once

// The component kernwerk::ct_io.

#include <filesystem>
#include <functional>
#include <string>

#include <kernwerk/ct/volume.hpp>

namespace kernwerk::ct {

struct ReadOptions {
  /// Which series of a DICOM folder, from 1. With 0, a folder of several is an error that lists them.
  std::size_t series = 0;
  /// Is told what the user should know, as that slices were resampled.
  std::function<void(const std::string&)> notice;
};

/// A folder of DICOM files, or one DICOM, NIfTI, NRRD or MetaImage file, whatever its name. DICOM is decoded
/// in child processes, so that a damaged file cannot end the caller's.
KERNWERK_API Volume read_volume(const std::filesystem::path& path, const ReadOptions& options = {});

}  // namespace kernwerk::ct
