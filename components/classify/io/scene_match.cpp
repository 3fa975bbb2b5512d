#include "io/scene_match.hpp"

#include <algorithm>

namespace kernwerk::classify {
namespace {

constexpr std::size_t sample_size = 4096;

void draw_from_chunk(const Scene& scene, std::size_t chunk, std::size_t count,
                     std::vector<Position>& positions) {
  const Window window = scene.chunk(chunk);
  const auto width = static_cast<std::size_t>(window.width);
  count = std::min(count, window.pixels());
  Random random{chunk};
  // One from each stretch, so that a small scene gives every pixel once.
  for (std::size_t stretch = 0; stretch < count; ++stretch) {
    const std::size_t first = stretch * window.pixels() / count,
                      end = (stretch + 1) * window.pixels() / count;
    const std::size_t index = first + random.below(end - first);
    positions.push_back(
        {window.x + static_cast<int>(index % width), window.y + static_cast<int>(index / width)});
  }
}

}  // namespace

std::vector<Position> sample_of_chunk(const Scene& scene, std::size_t chunk) {
  std::vector<Position> positions;
  draw_from_chunk(scene, chunk,
                  divide_up(sample_size * scene.chunk(chunk).pixels(), scene.grid.all().pixels()), positions);
  return positions;
}

Match match_scene(const Model& model, const Scene& scene, const std::vector<Reading>& readings) {
  const std::vector<std::size_t> order = spread_order(scene.chunk_count());
  for (std::size_t chunks = divide_up(order.size(), 100);; chunks = std::min(8 * chunks, order.size())) {
    std::vector<Position> positions;
    for (const std::size_t chunk : std::span{order}.first(chunks))
      draw_from_chunk(scene, chunk, divide_up(sample_size, chunks), positions);
    const std::vector<double> rows = gather(scene, positions).values;
    Match match = match_units(model, scene.schema.bands, readings, rows);
    const bool enough = rows.size() >= 100 * scene.schema.bands.size();
    if (chunks == order.size() || (enough && match.objection.empty())) return match;
  }
}

}  // namespace kernwerk::classify
