#pragma once

#include "file.hpp"

namespace kernwerk::ct {

/// Slices of one size and orientation that belong together.
struct Series {
  std::vector<Slice> slices;
  std::vector<std::filesystem::path> files;  ///< By Slice::file.
};

/// The series that the options ask for, in a file, in a DICOMDIR's files or below a folder.
Series find_series(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace kernwerk::ct
