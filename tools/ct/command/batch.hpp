#pragma once

#include <kernwerk/ct/projector.hpp>

#include "common/share.hpp"

namespace kernwerk::ct {

/// Shares the radiographs among this rank's devices and the other ranks. On the leading rank, `write` gets
/// them in order, some whole images at a time. The volume is freed once every device has it.
std::vector<tools::Contribution> project_batch(const tools::Agreement& agreement,
                                               const std::vector<Device>& devices, Volume volume,
                                               const ProjectorOptions& options,
                                               std::span<const Projection> projections,
                                               const std::function<void(std::span<const float>)>& write);

}  // namespace kernwerk::ct
