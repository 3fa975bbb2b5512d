#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "io/masks.hpp"
#include "io/scene.hpp"

namespace kernwerk::classify {
namespace {

std::size_t bytes_in(GDALDataType type) { return static_cast<std::size_t>(GDALGetDataTypeSizeBytes(type)); }

void restore_signs(std::uint8_t* band, GDALDataType type, std::size_t count) {
  std::vector<float> values(count);
  const int size = GDALGetDataTypeSizeBytes(type);
  GDALCopyWords64(band, type, size, values.data(), GDT_Float32, sizeof(float), std::ssize(values));
  for (float& value : values) value -= value > 127 ? 256 : 0;
  GDALCopyWords64(values.data(), GDT_Float32, sizeof(float), band, type, size, std::ssize(values));
}

}  // namespace

bool Scene::values_at(const std::uint8_t* samples, GDALDataType stored, const Window& window,
                      std::size_t index, double* values) const {
  const std::size_t size = bytes_in(stored);
  GDALCopyWords64(samples + index * size, stored, static_cast<int>(window.pixels() * size), values,
                  GDT_Float64, sizeof(double), std::ssize(schema.bands));
  const std::span pixel{values, schema.bands.size()};
  for (std::size_t i = 0; i < nodata.size(); ++i) {
    const double value = pixel[i % pixel.size()];
    if (!std::isfinite(value) || value == nodata[i]) return false;
  }
  const bool may_be_fill = (zero_is_fill && pixel[0] == 0) || (markers_are_fill && is_fill_marker(pixel[0]));
  return !may_be_fill || std::ranges::count(pixel, pixel[0]) < std::ssize(pixel);
}

void SceneReader::read(const Window& window, GDALDataType type, std::uint8_t* samples, std::uint8_t* masked) {
  // Opened here, because the sources of a VRT belong to the thread that opens it.
  if (rasters_.empty()) {
    for (const Scene::Source& source : scene_.sources)
      rasters_.emplace_back(source.path, source.warp, source.alpha);
    if (scene_.mask) rasters_.emplace_back(scene_.mask->path, scene_.mask->warp);
  }
  const std::size_t band_bytes = window.pixels() * bytes_in(type);
  for (std::size_t i = 0, band = 0; i < scene_.sources.size(); band += scene_.sources[i++].bands.size()) {
    rasters_[i].read(scene_.sources[i].bands, window, type, samples + band * band_bytes);
  }
  for (std::size_t band = 0; band < scene_.signed_bytes.size(); ++band) {
    if (scene_.signed_bytes[band]) restore_signs(samples + band * band_bytes, type, window.pixels());
  }
  if (scene_.masked) read_mask(window, masked);
  if (scene_.keep_rows > 0 && (window.y + window.height) / scene_.keep_rows == window.y / scene_.keep_rows)
    return;
  for (const Raster& raster : rasters_) raster.forget();
}

void SceneReader::read_mask(const Window& window, std::uint8_t* masked) {
  std::fill_n(masked, window.pixels(), 0);
  if (scene_.mask) {
    mask_values_.resize(window.pixels());
    rasters_.back().read(scene_.mask->bands, window, GDT_Float64, mask_values_.data());
    apply_mask(scene_.schema.exclusions, mask_values_, masked);
  }
  for (std::size_t i = 0; i < scene_.sources.size(); ++i) rasters_[i].add_own_mask(window, masked);
}

void for_each_chunk(const Scene& scene, const std::function<void(std::size_t, std::size_t)>& work) {
  const std::size_t count = scene.chunk_count();
  std::atomic<std::size_t> taken = 0;
  const auto run = [&](std::size_t reader) {
    try {
      for (std::size_t chunk = taken++; chunk < count; chunk = taken++) work(reader, chunk);
    } catch (...) {
      taken = count;
      throw;
    }
  };
  std::vector<std::future<void>> threads;
  while (threads.size() < scene.readers)
    threads.push_back(std::async(std::launch::async, run, threads.size()));
  for (std::future<void>& thread : threads) thread.get();
}

Gathered gather(const Scene& scene, const std::vector<Position>& positions) {
  const std::size_t bands = scene.schema.bands.size();
  std::vector<std::vector<std::size_t>> in_chunk(scene.chunk_count());
  for (std::size_t i = 0; i < positions.size(); ++i)
    in_chunk[scene.chunk_at(positions[i].x, positions[i].y)].push_back(i);

  Gathered result{std::vector<double>(positions.size() * bands), std::vector<std::uint8_t>(positions.size())};
  std::vector<std::optional<SceneReader>> readers(scene.readers);
  for_each_chunk(scene, [&](std::size_t reader, std::size_t chunk) {
    if (in_chunk[chunk].empty()) return;
    const Window window = scene.chunk(chunk);
    std::vector<std::uint8_t> samples(window.pixels() * bands * bytes_in(scene.type)),
        masked(window.pixels());
    if (!readers[reader]) readers[reader].emplace(scene);
    readers[reader]->read(window, scene.type, samples.data(), masked.data());
    for (const std::size_t i : in_chunk[chunk]) {
      const std::size_t index = window.index(positions[i].x, positions[i].y);
      result.found[i] = !masked[index] &&
                        scene.values_at(samples.data(), scene.type, window, index, &result.values[i * bands]);
    }
  });

  std::size_t kept = 0;
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    if (result.found[i / bands]) result.values[kept++] = result.values[i];
  }
  result.values.resize(kept);
  return result;
}

}  // namespace kernwerk::classify
