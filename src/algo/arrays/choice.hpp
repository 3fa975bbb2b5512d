#pragma once

// Which kernels the array algorithms run on a device, and in what shape.

#include <cstddef>

#include "algo/common/tuning.hpp"
#include "support/arithmetic.hpp"

namespace kernwerk::arrays {

enum class Variant {
  serial,      ///< For CPUs: groups of one work-item, each with a long part.
  portable,    ///< Assumes only what OpenCL 1.2 promises.
  cuda,        ///< Relies on warps of 32, and on a group that has started never being starved.
  sub_groups,  ///< The portable kernels, whose groups scan and reduce in sub-groups of any width.
};
inline constexpr std::array<std::string_view, 4> variant_names{"serial", "portable", "cuda", "sub_groups"};

enum class Space { reduce, strided_assign, strided_reduce, scan, sort_keys, sort_pairs };

/// The last three belong to the CUDA variant.
const TuningSpace& space_of(Space space);
const Parameters& parameters_for(const Device& device, Space space);

/// The same row, as sizes.
class Tuning {
 public:
  Tuning(const Device& device, Space space) : row_{parameters_for(device, space)} {}
  std::size_t operator[](const char* name) const { return static_cast<std::size_t>(row_.at(name)); }

 private:
  const Parameters& row_;
};

/// `count` elements as `parts` of `span`, a whole number of tiles. Only the last part may be shorter.
struct Partition {
  std::size_t parts = 1;
  std::size_t span = 0;
};

/// About `wanted_parts`, or more if a part would have over `most_tiles`.
Partition partition(std::size_t count, std::size_t tile, std::size_t wanted_parts, std::size_t most_tiles);

inline Range groups(std::size_t count, std::size_t size) { return Range{count * size}.group(size); }

}  // namespace kernwerk::arrays

// What the library exports for the tests lies in `detail`.
namespace kernwerk {
namespace detail {
/// A `Forced` for "arrays" overrules it.
KERNWERK_API arrays::Variant variant_for(const Device& device);
}  // namespace detail
namespace arrays {
using detail::variant_for;
}
}  // namespace kernwerk
