#pragma once

#include "file.hpp"

namespace kernwerk::ct {

/// The slices of one pass over the patient, which make one volume.
struct Pass {
  std::vector<Slice> slices;
  std::string traits;        ///< What tells it from the others in its series, such as ", acquisition 2".
  std::size_t repeated = 0;  ///< Slices that were left out where one acquisition overlaps the next.
};

/// Splits like slices of one series wherever phases, energies or acquisitions cover the same stretch. Those
/// that follow each other stay together.
std::vector<Pass> split_into_passes(std::vector<Slice> slices);

/// Some pixels of a slice, at the same places in all slices of one size.
std::vector<float> probe_of(const std::vector<float>& pixels);

/// Two passes that no element tells apart still show in the values: each slice is less like its neighbours
/// than those are like each other. Takes the slices' probes in order of height, and gives where that begins.
std::optional<std::size_t> first_alternating(const std::vector<std::vector<float>>& probes);

}  // namespace kernwerk::ct
