#pragma once

#include <kernwerk/ct/renderer.hpp>

#include "device_volume.hpp"

namespace kernwerk::ct {

/// A transfer function as translucent.clh reads it.
struct TransferTable {
  /// Running sums over cells of equal width: of linear colour times extinction, and of extinction per mm.
  std::vector<Float4> sums;
  float first = 0;  ///< The HU at which the first cell begins.
  float cells_per_unit = 0;
  std::vector<Interval> visible;  ///< Outside these, there is no extinction.
};

TransferTable tabulate(const TransferFunction& points);

/// Throws unless the channels are from 0 to 1.
Vector linear_light(const Colour& colour);

}  // namespace kernwerk::ct
