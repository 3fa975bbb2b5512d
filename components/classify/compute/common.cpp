#include "compute/common.hpp"

#include <sched.h>

#include <algorithm>
#include <numeric>

namespace kernwerk::classify {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args arguments) {
  throw Error{kind, fmt::vformat(format, arguments)};
}

std::string describe(const Band& band) {
  const std::string plain = fmt::format("band {}", band.number);
  return band.name.empty() || lowered(band.name) == plain ? plain : fmt::format("{} ({})", plain, band.name);
}

std::string describe(const Class& item) {
  return item.name.empty() ? fmt::format("class {}", item.code)
                           : fmt::format("class {} ({})", item.code, item.name);
}

std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t most = 20;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) text += (i == 0 ? "" : ", ") + items[i];
  return items.size() > most ? fmt::format("{} and {} more", text, items.size() - most) : text;
}

std::string lowered(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::vector<std::size_t> spread_order(std::size_t count) {
  std::size_t step = count * 618 / 1000;  // The golden section.
  while (count > 0 && std::gcd(step, count) != 1) ++step;
  std::vector<std::size_t> order(count);
  for (std::size_t i = 0; i < count; ++i) order[i] = (count / 2 + i * step) % count;
  return order;
}

std::size_t core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

}  // namespace kernwerk::classify
