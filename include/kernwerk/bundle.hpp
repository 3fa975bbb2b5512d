#pragma once

/// @file
/// Loading kernels that were compiled ahead of time.

#include <cstddef>
#include <filesystem>
#include <span>

#include <kernwerk/error.hpp>

namespace kernwerk {

/// From now on the process takes every kernel from the bundles it has loaded, and compiles and writes
/// nothing. Call it before choosing a device. `KERNWERK_BUNDLE=FILE` does the same.
KERNWERK_API void load_bundle(const std::filesystem::path& path);

/// Loads a bundle from memory. The bytes may be freed afterwards.
KERNWERK_API void load_bundle(std::span<const std::byte> bytes);

}  // namespace kernwerk
