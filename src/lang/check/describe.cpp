#include <algorithm>

#include "lang/translate.hpp"
#include "support/fail.hpp"

namespace kernwerk::lang {

std::string describe(const CheckReport& report, const Translation& translation) {
  const auto [number, size, offset, bytes, x, y, z] = report.details;
  if (report.site >= translation.check_sites.size() || number >= translation.checked_objects.size()) {
    return "an access was out of bounds, and one that is not checked has damaged its report";
  }
  const CheckSite& site = translation.check_sites[report.site];
  const CheckedObject& object = translation.checked_objects[number];
  const auto element = static_cast<std::int64_t>(object.element_size);
  const auto count = static_cast<std::int64_t>(size) / element;
  const auto start = static_cast<std::int64_t>(offset);
  // The first element that is missing; an access of several may start inside.
  const std::int64_t index = start < 0 ? (start + 1) / element - 1 : std::max(start / element, count);
  return fmt::format(
      "{}:{}: out-of-bounds {} of {} bytes: index {} of '{}', whose size is {}, in work-item ({}, {}, {})",
      site.file, site.line, site.writes ? "write" : "read", bytes, index, object.name, count, x, y, z);
}

}  // namespace kernwerk::lang
