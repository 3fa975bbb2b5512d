#include "measure/ceilings.hpp"

#include <fmt/core.h>

namespace kernwerk::measure {

const std::map<std::string_view, std::string_view>& embedded_files();

Kernel ceiling_kernel(const Context& context, std::string_view name, const Defines& defines) {
  std::string text;
  for (const auto& [macro, value] : defines) text += fmt::format("#define {} {}\n", macro, value);
  return library_kernel(context,
                        {.text = text.append(embedded_files().at("ceilings.cl")), .name = std::string{name}});
}

}  // namespace kernwerk::measure
