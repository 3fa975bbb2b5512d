#pragma once

#include <map>
#include <span>
#include <string_view>

#include <kernwerk/ct/volume.hpp>

namespace kernwerk::bench {

const std::map<std::string_view, std::string_view>& embedded_files();

/// The scan's extent on a grid of that size along +x, +y and +z, centred on the origin.
ct::Volume resampled(const Queue& queue, const ct::Volume& scan, const std::array<std::size_t, 3>& size);

/// The largest difference, as a share of the reference's peak. It throws if that is past `limit`.
double checked_error(std::span<const float> found, std::span<const float> reference, double limit);

void time_radiographs(const Queue& queue, const ct::Volume& volume, std::string_view name);
void time_scores(const Queue& queue, const ct::Volume& volume);
void time_rendering(const Queue& queue, const ct::Volume& volume);

/// `kernwerk ct drr` from file to file, and if asked for, plastimatch beside it.
void time_command(const ct::Volume& volume, bool with_peer);

}  // namespace kernwerk::bench
