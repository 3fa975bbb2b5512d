#include <fmt/core.h>

#include "formats.hpp"
#include "inputs.hpp"

namespace kernwerk::ct {

void run_phantom(const Flags& flags) {
  const std::string name = flags.output.empty() ? "phantom.nii.gz" : flags.output;
  OutputFile file{name};
  const Volume volume = make_phantom(Queue{Context{device_of(flags)}});
  write_nifti(file, volume, has_ending(name, ".gz"));
  file.commit();
  const auto [i, j, k] = volume.grid.size;
  fmt::print("wrote {}: {}x{}x{} voxels\n", name, i, j, k);
}

}  // namespace kernwerk::ct
