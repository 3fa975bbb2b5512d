#pragma once

// A DICOMDIR: the list of the files on a disc, or in an export.

#include <filesystem>
#include <string_view>
#include <vector>

namespace kernwerk::ct {

/// The images that a DICOMDIR lists for one series.
struct ListedSeries {
  std::filesystem::path directory;  ///< The DICOMDIR.
  std::vector<std::filesystem::path> present, missing;
};

/// How much of a file `is_dicom_directory` needs.
inline constexpr std::size_t directory_mark_bytes = 256;

bool is_dicom_directory(std::string_view beginning);

/// Files are found in any letter case, and with the ";1" of a disc's file system.
std::vector<ListedSeries> read_dicom_directory(const std::filesystem::path& file);

}  // namespace kernwerk::ct
