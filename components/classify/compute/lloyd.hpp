#pragma once

#include <kernwerk/classify/cluster.hpp>

#include "compute/device_model.hpp"

namespace kernwerk::classify {

/// Blocks. For each class, the sum of each band and then the number of pixels.
std::vector<double> class_sums(SharedDevice& shared_device, const Queue& queue, const Pixels& pixels,
                               Layout layout, const Buffer<std::uint8_t>& classes, const Schema& schema);

/// Makes the model's means those of the sums, and returns whether that changed them.
bool move_means(Model& model, const std::vector<double>& sums);

}  // namespace kernwerk::classify
