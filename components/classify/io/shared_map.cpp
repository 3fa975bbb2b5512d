#include "io/shared_map.hpp"

#include <fmt/format.h>

namespace kernwerk::classify {
namespace {

std::string content_of(const Scene::Source& source) {
  std::string content;
  for (const std::string& file : files_of(open_dataset(source.path).get())) {
    // What is no file here, such as a URL, is known by its name.
    content += std::filesystem::is_regular_file(file) ? tools::digest_of_file(file) : file;
  }
  return fmt::format("bands {} of {}", fmt::join(source.bands, ","), tools::digest_of(content));
}

}  // namespace

tools::Facts facts_of(const Model& model, const Scene& scene) {
  const GdalMessages quiet;
  tools::Facts facts{{"the model", tools::digest_of(to_json(model))},
                     {"the scene's grid", scene.grid.describe()},
                     {"the chunks", fmt::format("{}x{}", scene.chunk_width, scene.chunk_height)}};
  for (std::size_t index = 0; index < scene.sources.size(); ++index)
    facts[fmt::format("image {}", index + 1)] = content_of(scene.sources[index]);
  // A product's metadata file may give them.
  for (const Band& band : scene.schema.bands)
    facts["the units of " + describe(band)] = fmt::format("scale {}, offset {}", band.scale, band.offset);
  if (scene.mask) facts["the mask"] = content_of(*scene.mask);
  return facts;
}

}  // namespace kernwerk::classify
