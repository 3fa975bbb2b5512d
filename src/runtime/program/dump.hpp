#pragma once

// KERNWERK_DUMP=FOLDER: the text of each program, as it was given or generated and as it was translated.

#include <filesystem>

#include "runtime/state.hpp"

namespace kernwerk::detail {

/// Writes NAME-DIGEST.cl or .cu, and returns its path without the ending. Empty if nothing is dumped.
std::filesystem::path dump_source(const backend::BuildRequest& request);

/// Writes STEM.translated-DIGEST.cl or .cu: what the front end gave the device's compiler for the kernel.
void dump_translation(const std::filesystem::path& stem, const KernelState& kernel);

}  // namespace kernwerk::detail
