#include "io/qgis_style.hpp"

#include <cpl_string.h>

#include <filesystem>
#include <fstream>

namespace kernwerk::classify {
namespace {

/// QGIS drops it when the user saves a style of their own.
constexpr std::string_view style_mark = "<!-- Written by kernwerk classify, and replaced with its map. -->";

}  // namespace

std::string style_path(const std::string& map) {
  return std::filesystem::path{map}.replace_extension(".qml");
}

bool is_foreign_style(const std::string& path) {
  std::string first_line;
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return false;
  std::getline(std::ifstream{path}, first_line);
  return first_line != style_mark;
}

std::string qgis_style(const Legend& legend, bool any_unclassified) {
  std::string entries;
  for (const std::size_t index : legend.shown(any_unclassified)) {
    const Owned<VSIFree> label{CPLEscapeString(legend.names[index].c_str(), -1, CPLES_XML)};
    const auto [red, green, blue] = legend.colours[index];
    entries += fmt::format(
                   R"(        <paletteEntry value="{}" color="#{:02x}{:02x}{:02x}" alpha="255" label="{}"/>)",
                   legend.codes[index], red, green, blue, static_cast<const char*>(label.get())) +
               '\n';
  }
  return fmt::format(R"({}
<qgis version="3.22.0">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1" alphaBand="-1">
      <colorPalette>
{}      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>
)",
                     style_mark, entries);
}

}  // namespace kernwerk::classify
