#pragma once

#include <kernwerk/classify/model.hpp>

namespace kernwerk::classify {

/// For each class its own colour, else one that fits its name, else one far from all others and from `used`.
std::vector<Colour> colours_for(const std::vector<Class>& classes, std::vector<Colour> used);

}  // namespace kernwerk::classify
