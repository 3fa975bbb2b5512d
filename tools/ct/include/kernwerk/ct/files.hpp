#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <kernwerk/ct/surface.hpp>
#include <kernwerk/ct/volume.hpp>

namespace kernwerk::ct {

/// A single-file NIfTI 1 or 2 volume, compressed or not. What the user should know goes into `notices`.
Volume read_nifti(const std::filesystem::path& path, std::vector<std::string>& notices);

/// NIfTI 1 with 16-bit voxels, compressed if the name ends in .gz.
void write_nifti(const std::filesystem::path& path, const Volume& volume);

void write_png(const std::filesystem::path& path, const Picture& picture);

}  // namespace kernwerk::ct
