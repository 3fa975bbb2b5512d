#pragma once

#include <set>

#include "backend/backend.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace kernwerk::backend::cuda {

/// All that a module on a GPU of that capability would ask of NVRTC, for every kernel and variable of the
/// source and for the kernels `names`. It needs no GPU.
Prebuilt prebuild(const BuildRequest& request, const std::set<std::string>& names, const Nvrtc& nvrtc,
                  int capability);

}  // namespace kernwerk::backend::cuda
