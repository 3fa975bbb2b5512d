#pragma once

// What `sample` and `assess --area` print.

#include <kernwerk/classify/files.hpp>

namespace kernwerk::classify {

std::string strata_text(const std::vector<Stratum>& strata);
std::string strata_json(const std::vector<Stratum>& strata);
std::string areas_text(const AreaEstimates& estimates);
std::string areas_json(const AreaEstimates& estimates);

}  // namespace kernwerk::classify
