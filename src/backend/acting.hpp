#pragma once

// The test switch KERNWERK_ACT_AS=NAME, under which each device acts as a lesser one. It only ever lowers
// what a device offers. The compilers and their caches go on seeing the real device.

#include "backend/backend.hpp"

namespace kernwerk::backend {

/// A back end calls this last when it describes a device.
void lower_to_acted_device(Device& device);

/// `real`, such as 90 for sm_90, or the lower one of the acted device: 0 if that is not NVIDIA's.
int acted_compute_capability(int real);

/// Whether the acted device lacks an extension of OpenCL.
bool acted_device_lacks(std::string_view extension);

/// Throws, as the acted device's compiler would, for a build option that it does not take.
void check_acted_options(const Device& device, std::string_view options);

/// Lowers the limit on a new kernel's groups, and throws if it has more local memory than the acted device.
void lower_to_acted_device(const Device& device, std::string_view name, Function& kernel);

}  // namespace kernwerk::backend
