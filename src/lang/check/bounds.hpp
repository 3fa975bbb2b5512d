#pragma once

#include "lang/translate.hpp"

namespace kernwerk::lang {

class Unit;

/// With this among a source's defines, a work-item may touch only its slices of an array, as in a
/// DeviceGroup. Each kernel's signature then ends in a parameter named `slices_parameter` for each global
/// pointer, in order.
inline constexpr const char* slices_define = "KERNWERK_CHECK_SLICES";
inline constexpr std::string_view slices_parameter = "__kw_slices";

/// What such a parameter takes.
struct Slices {
  std::uint64_t bytes = 0;  ///< Of one slice; 0 allows the whole array.
  std::uint64_t halo_bytes = 0;
  std::uint64_t per_group = 1;  ///< The work-items of a group share their slices.
  std::uint64_t dimension = 0;  ///< Of the range, whose ids number the slices.
};

/// Rewrites an analysed program so that an access outside the buffer or array that its pointer came from is
/// reported instead of carried out. Adds the parameters of launch_abi.hpp, and the sites to `translation`.
void add_bounds_checks(Unit& unit, const Source& source, Translation& translation);

}  // namespace kernwerk::lang
