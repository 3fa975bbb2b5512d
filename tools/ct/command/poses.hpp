#pragma once

#include <kernwerk/output_file.hpp>

#include "inputs.hpp"

namespace kernwerk::ct {

struct Poses {
  std::vector<Projection> projections;  ///< At least one, all of one size.
  std::array<double, 2> pixel_size{};   ///< On the detector; zeros if matrices were given.
};

/// Those of --poses, or the one of --matrix or of the other flags.
Poses poses_of(const Flags& flags, const Grid& grid);

/// As JSON that `poses_of` reads. `settings` is a JSON object that says how the images were made.
void write_poses(OutputFile& file, const std::vector<Projection>& projections, const std::string& settings);

}  // namespace kernwerk::ct
