#pragma once

// An algorithm's parameters are data: rows of the user's file, which `kernwerk tune` writes, and of the files
// named tuning.json below src/.

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "algo/common/forced.hpp"
#include "runtime/library.hpp"

namespace kernwerk {

/// The parameters of one kernel. Its address is its identity, so it lasts as long as the process.
struct TuningSpace {
  /// As in "gemm.large.f32". A shipped row for "gemm.large" serves it too.
  std::string name;
  std::map<std::string, std::vector<int>> choices;
  /// Whether the kernel is right, and can run on the device, with this combination of the choices.
  std::function<bool(const Device&, const Parameters&)> fits;
};

/// The first row that fits: the user's for this device, then a shipped one for its architecture, for its
/// kind, and for any device. Null if none does. The answer lasts, unchanged, as long as the process.
/// A `Forced` whose subject is the space's name overrules it.
const Parameters* tuned(const Device& device, const TuningSpace& space);

/// Adds the parameters whose names are in capitals. The others are for the host.
Defines with_macros(Defines defines, const Parameters& parameters);

/// "ROWS=6 VECTORS=4"
std::string parameter_text(const Parameters& parameters);

/// KERNWERK_TUNING_FILE, or kernwerk/tuning.json in the user's configuration folder; empty if there is none.
std::filesystem::path tuning_file();

/// Replaces the user's row for this device and space. A damaged file is kept, with ".damaged" after its name.
void store_tuning(const Device& device, const TuningSpace& space, const Parameters& parameters);

}  // namespace kernwerk
