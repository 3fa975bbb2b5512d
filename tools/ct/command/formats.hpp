#pragma once

// The files that the commands write. None holds anything of the input's header but its geometry.

#include <kernwerk/ct/renderer.hpp>
#include <kernwerk/output_file.hpp>

namespace kernwerk::ct {

void write_png(OutputFile& file, std::span<const Rgba> picture, const Pixels& pixels);

/// 16 bits of grey, from black at `window[0]` to white at `window[1]`.
void write_png(OutputFile& file, std::span<const float> image, const Pixels& pixels,
               const std::array<double, 2>& window);

/// What precedes floats of that shape, whose last axis runs fastest.
std::string nrrd_header(const std::vector<std::size_t>& shape, const std::array<double, 2>& pixel_size);

/// NIfTI 1 with 16-bit voxels.
void write_nifti(OutputFile& file, const Volume& volume, bool compressed);

}  // namespace kernwerk::ct
