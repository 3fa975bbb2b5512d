#pragma once

// What a model remembers of its training samples.

#include <nlohmann/json_fwd.hpp>

#include "compute/common.hpp"

namespace kernwerk::classify {

void remember_training(const Samples& samples, Model& model);

/// A hash of one sample's values.
std::uint64_t value_digest(const Samples& samples, std::size_t sample);

/// A program may have changed the samples since they were read, and left their places as they were.
inline bool has_places(const Samples& samples) {
  return !samples.places.polygons.runs.empty() && samples.places.pixels.size() == samples.classes.size();
}

/// Which of some samples a model was trained on.
struct TrainingOverlap {
  std::vector<bool> seen;             ///< For each sample. A polygon is seen as a whole.
  std::vector<std::uint64_t> groups;  ///< The samples' groups, but those in one training polygon are one.
  bool same_values = false;           ///< The samples are no resampled copy, nor from another date.
  std::string unseen;                 ///< In words: what is known of the others.
  std::vector<std::string> notices;
};

/// Refuses where a model of version 1 cannot tell.
TrainingOverlap find_seen(const Model& model, const Samples& samples);

nlohmann::json ground_json(const Ground& ground);
Ground read_ground(const nlohmann::json& json);

}  // namespace kernwerk::classify
