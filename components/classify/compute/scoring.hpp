#pragma once

#include <kernwerk/classify/assess.hpp>

namespace kernwerk::classify {

/// Rows of bands on the device: doubles if it has them.
Pixels upload_rows(const Context& context, const std::vector<double>& values);

/// Counts true classes against predicted ones, which are indices into the classes of `known`, or
/// `unclassified`. Classes are matched by code where both sides have codes of their own, and else by name.
Assessment compare(const Samples& truth, const Schema& known, const std::vector<std::uint8_t>& predicted);

}  // namespace kernwerk::classify
