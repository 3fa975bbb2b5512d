#pragma once

// The report is a JSON object, which docs/command.md describes. Its text is made from that.

#include <nlohmann/json.hpp>

#include "worker.hpp"

namespace kernwerk::selftest {

using Report = nlohmann::ordered_json;

/// With the versions of kernwerk and the system, and no devices yet.
Report new_report();

/// A check's entry. It has passed only if it ran to its end, measured something, and found nothing wrong.
Report judged(const std::string& name, const Answer& answer);

/// How many checks have each verdict.
Report summary_of(const Report& report);

/// The same, with no user's name or home folder in any text.
Report anonymous(Report report);

std::string text_of(const Report& report);

}  // namespace kernwerk::selftest
