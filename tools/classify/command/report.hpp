#pragma once

// What the commands print.

#include <kernwerk/classify/files.hpp>

namespace kernwerk::classify {

std::string samples_text(const Samples& samples);
std::string model_text(const Model& model);
std::string map_text(const Model& model, const MapSummary& summary);
std::string map_json(const Model& model, const MapSummary& summary);
std::string assessment_text(const Assessment& assessment);
std::string assessment_json(const Assessment& assessment);

}  // namespace kernwerk::classify
