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
std::vector<std::size_t> choose_bands(const std::vector<Band>& available, const SceneFiles& files,
                                      const Schema* model);

}  // namespace kernwerk::classify
