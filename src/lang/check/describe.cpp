#include <algorithm>

#include "lang/check/report.hpp"
#include "lang/translate.hpp"
#include "support/fail.hpp"

namespace kernwerk::lang {

std::string describe(const CheckReport& report, const Translation& translation) {
  const auto [marked_number, size, offset, bytes, x, y, z] = report.details;
  const std::uint64_t number = marked_number & ~sliced_object;
  if (report.site >= translation.check_sites.size() || number >= translation.checked_objects.size()) {
    return "an access was out of bounds, and one that is not checked has damaged its report";
  }
  const CheckSite& site = translation.check_sites[report.site];
  const CheckedObject& object = translation.checked_objects[number];
  const std::string opening =
      fmt::format("{}:{}: out-of-bounds {}", site.file, site.line, site.writes ? "write" : "read");
  const std::string work_item = fmt::format("work-item ({}, {}, {})", x, y, z);
  const auto start = static_cast<std::int64_t>(offset);
  if (object.element_size == 0) {
    constexpr std::array indices{"column", "row", "plane", "layer", "component"};  // By Axis.
    return fmt::format("{}: {} {} of '{}', which has {}, in {}", opening, indices.at(bytes), start,
                       object.name, size, work_item);
  }
  const auto element = static_cast<std::int64_t>(object.element_size);
  const auto count = static_cast<std::int64_t>(size) / element;
  // The first element that is missing; an access of several may start inside.
  const std::int64_t index = start < 0                ? (start + 1) / element - 1
                             : offset + bytes <= size ? start / element
                                                      : std::max(start / element, count);
  return fmt::format("{} of {} bytes: index {} of '{}', {} {}", opening, bytes, index, object.name,
                     number == marked_number ? fmt::format("whose size is {}, in", count)
                                             : "which is outside the slices and halo of",
                     work_item);
}

}  // namespace kernwerk::lang
