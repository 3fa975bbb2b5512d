#pragma once

// What the readers share. Their errors give the cause alone; read_volume adds the file's name.

#include <kernwerk/ct/files.hpp>

namespace kernwerk::ct {

inline constexpr float air = -1000;

[[noreturn]] inline void refuse(const std::string& cause) { throw Error{ErrorKind::io, cause}; }

inline void tell(const ReadOptions& options, const std::string& notice) {
  if (options.notice) options.notice(notice);
}

inline constexpr auto no_orientation = "the file gives no orientation, so pictures may be turned or mirrored";
inline constexpr auto no_spacing = "the file gives no voxel size, so it is taken as 1 mm";

/// A volume, and what its file says about the units.
struct Reading {
  Volume volume;
  bool air_was_added = false;  ///< In place of padding, or of what is not finite.
  bool eight_bits = false;     ///< The voxels are bytes, without a rescaling.
  std::string other_quantity;  ///< What the file says that it holds, if that is not Hounsfield units.
};

/// Why the values are evidently not Hounsfield units, and what to do; empty if they may be.
std::string objection_to_units(const Reading& reading);

/// Whether a file that begins with these bytes is DICOM. It needs the first 132.
bool is_dicom(std::string_view beginning);

Reading read_dicom(const std::filesystem::path& path, const ReadOptions& options);
Reading read_metaimage(const std::filesystem::path& path, const ReadOptions& options);
Reading read_nifti(const std::filesystem::path& path, const ReadOptions& options);
Reading read_nrrd(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace kernwerk::ct
