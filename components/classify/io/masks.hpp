#pragma once

// What a mask's values mean, and how a model hands its settings on to the scenes that it maps.

#include <cmath>
#include <span>

#include <kernwerk/classify/files.hpp>

namespace kernwerk::classify {

/// `files`, with the model's nodata value and mask settings where it has none. Says which it took.
/// `alphas` counts the available bands that only hide pixels.
SceneFiles with_settings_of(const Schema& model, SceneFiles files, const std::vector<Band>& available,
                            std::size_t alphas, std::vector<std::string>& notices);

/// Then not even a pixel of zeros is fill.
inline bool says_no_nodata(const SceneFiles& files) { return files.nodata && std::isnan(*files.nodata); }

/// Checks the settings, and puts them as a model keeps them.
Exclusions exclusions_of(const SceneFiles& files, const std::vector<Band>& available);

/// Sets `masked` to 1 for each of a mask's values that hides its pixel, and else to 0. NaN hides.
void apply_mask(const Exclusions& exclusions, std::span<const double> values, std::uint8_t* masked);

/// As options, such as "--mask-band 8 --clear 0,1". Empty without a mask.
std::string describe_mask(const Exclusions& exclusions);

}  // namespace kernwerk::classify
