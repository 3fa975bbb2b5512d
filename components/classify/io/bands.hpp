#pragma once

// What bands are called, and which of them a job takes.

#include <kernwerk/classify/files.hpp>

namespace kernwerk::classify {

struct BandOrigin {
  std::string description;
  std::string file;
  int number = 1;      ///< In that file.
  bool alone = false;  ///< It is the file's only band.
};

/// A band's description, else what its file's name calls it: "B8A" of "T33UUP_B8A_20m.jp2". No two are the
/// same.
std::vector<std::string> band_names(const std::vector<BandOrigin>& origins);

/// Indices into `available`: those that the user lists or, given a model's schema, those that are its bands.
/// `alphas` holds the indices of those that only hide pixels.
std::vector<std::size_t> choose_bands(const std::vector<Band>& available, const SceneFiles& files,
                                      const Schema* model, const std::vector<std::size_t>& alphas = {});

/// Puts the user's scales and offsets in place of those of the chosen bands.
void apply_given_units(const SceneFiles& files, std::vector<Band>& chosen);

/// "B02", "b2" and "Band 2" have one key, "b2".
std::string key_of(std::string_view name);

std::optional<std::size_t> find_name(const std::vector<Band>& bands, const std::string& name);

}  // namespace kernwerk::classify
