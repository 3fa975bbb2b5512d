#include "programs.hpp"
#include "vectors.hpp"

namespace kernwerk::ct {

Volume make_phantom(const Queue& queue) {
  constexpr double spacing = 2;
  const Grid grid{.size = {184, 124, 192},
                  .origin = {-183, -123, -191},
                  .steps = {{{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}}};
  const Kernel phantom = build(queue.context(), {"phantom.cl"}).kernel("phantom");
  const Buffer<float> voxels{queue.context(), grid.voxel_count(), uninitialized};
  queue.launch(phantom, Range{grid.size[0], grid.size[1], grid.size[2]}, voxels,
               float4(grid.origin, spacing));
  return {grid, queue.read(voxels)};
}

}  // namespace kernwerk::ct
