#pragma once

// The bundles that this process has loaded.

#include "backend/backend.hpp"

namespace kernwerk::bundle {

bool in_use();

/// Whether a bundle has code for the device; without bundles, whether its compiler is installed.
bool has_kernels_for(const Device& device);

/// Throws, and says why, if no bundle has the program. Without its text, it is known by its file's name.
std::shared_ptr<const backend::Prebuilt> find(const backend::BuildRequest& request, bool has_text,
                                              const backend::Device& device);

/// For tests.
void unload_all();

}  // namespace kernwerk::bundle
