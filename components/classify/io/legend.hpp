#pragma once

#include <kernwerk/classify/classifier.hpp>

#include "io/gdal.hpp"

namespace kernwerk::classify {

/// How a map shows each result of a classifier.
struct Legend {
  explicit Legend(const std::vector<Class>& classes);

  /// The classes, and then `unclassified` if there is such a pixel.
  std::vector<std::size_t> shown(bool any_unclassified) const;

  std::size_t class_count;
  GDALDataType type;  ///< The least that holds every code, with two values to spare.
  std::array<std::int32_t, 256> codes{};
  std::array<std::string, 256> names;
  std::array<Colour, 256> colours{};
};

/// A small picture of a map, beside its legend.
class QuickLook {
 public:
  explicit QuickLook(const Window& map);

  void add(const Window& window, const std::uint8_t* classes);
  std::string png(const Legend& legend, bool any_unclassified) const;

 private:
  std::vector<int> columns_, rows_;  ///< Of the map, for each of the picture's.
  std::vector<std::uint8_t> classes_;
};

}  // namespace kernwerk::classify
