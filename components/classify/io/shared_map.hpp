#pragma once

// One map, made by several ranks.

#include "common/agreement.hpp"
#include "io/scene.hpp"

namespace kernwerk::classify {

/// What ranks must have in common, besides their options. It reads all of the scene's files.
tools::Facts facts_of(const Model& model, const Scene& scene);

/// As the public `write_map`. Only the leading rank writes, and gets a summary.
MapSummary write_map(const tools::Ranks& ranks, const std::vector<Device>& devices, const Model& model,
                     const SceneFiles& files, const std::string& path, const MapOptions& options);

}  // namespace kernwerk::classify
