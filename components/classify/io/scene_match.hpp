#pragma once

// Compares a scene's pixels with a model's samples, reading as little as it can.

#include "compute/units.hpp"
#include "io/scene.hpp"

namespace kernwerk::classify {

/// A few pixels of a chunk, drawn at random. Those of all chunks make an even sample of some thousand.
std::vector<Position> sample_of_chunk(const Scene& scene, std::size_t chunk);

/// Picks one of the readings by a look at a few chunks. It reads more only where those hold no data or seem
/// unlike the samples, so it objects only after it has seen all.
Match match_scene(const Model& model, const Scene& scene, const std::vector<Reading>& readings);

}  // namespace kernwerk::classify
