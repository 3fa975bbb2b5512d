#pragma once

// Which kernels the array algorithms run on a device, and in what shape.

#include <cstddef>
#include <optional>

#include "runtime/tuning.hpp"
#include "support/arithmetic.hpp"

namespace kernwerk::arrays {

enum class Variant {
  serial,    ///< For CPUs: groups of one work-item, each with a long part.
  portable,  ///< Assumes only what OpenCL 1.2 promises.
  cuda,      ///< Relies on warps of 32, and on a group that has started never being starved.
};

Variant variant_for(const Device& device);

enum class Space { reduce, scan, sort_keys, sort_pairs };

/// The last three belong to the CUDA variant.
const TuningSpace& space_of(Space space);
const Parameters& parameters_for(const Device& device, Space space);

/// While it lives, this thread's array algorithms make these choices. For tests and the tuner.
class ForcedChoice {
 public:
  struct Choices {
    std::optional<Variant> variant;
    std::optional<Space> space;
    Parameters parameters;  ///< Of `space`.
  };

  explicit ForcedChoice(Choices choices);
  ForcedChoice(const ForcedChoice&) = delete;
  ForcedChoice& operator=(const ForcedChoice&) = delete;
  ~ForcedChoice();

 private:
  Choices choices_;
  const Choices* outer_;
};

/// `wanted`, a power of two, or as near as the device and the variant allow.
std::size_t group_size(const Device& device, Variant variant, std::size_t wanted);

/// `count` elements as `parts` of `span`, a whole number of tiles. Only the last part may be shorter.
struct Partition {
  std::size_t parts = 1;
  std::size_t span = 0;
};

/// About `wanted_parts`, or more if a part would have over `most_tiles`.
Partition partition(std::size_t count, std::size_t tile, std::size_t wanted_parts, std::size_t most_tiles);

inline Range groups(std::size_t count, std::size_t size) { return Range{count * size}.group(size); }

}  // namespace kernwerk::arrays
