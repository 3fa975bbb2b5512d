// Scenes through devices, a chunk at a time. Each thread reads a chunk, has it classified and hands it on, so
// while one waits for its device the others decompress.

#include <algorithm>
#include <cmath>
#include <deque>

#include "common/progress.hpp"
#include "common/share.hpp"
#include "compute/lloyd.hpp"
#include "io/map_writer.hpp"
#include "io/masks.hpp"
#include "io/scene_match.hpp"
#include "io/shared_map.hpp"

namespace kernwerk::classify {
namespace {

using Bytes = Buffer<std::uint8_t>;

Pixels as_type(const Bytes& bytes, GDALDataType type) {
  if (type == GDT_Int16) return bytes.as<std::int16_t>();
  if (type == GDT_UInt16) return bytes.as<std::uint16_t>();
  if (type == GDT_Float32) return bytes.as<float>();
  if (type == GDT_Float64) return bytes.as<double>();
  return bytes;
}

ClassifierOptions options_for(const Scene& scene, const std::vector<Conversion>& conversions = {}) {
  const bool any = !std::ranges::all_of(scene.nodata, [](double value) { return std::isnan(value); });
  return {any ? scene.nodata : std::vector<double>{}, scene.zero_is_fill, conversions,
          scene.markers_are_fill};
}

/// One thread's files, queue and memory.
class Station {
 public:
  /// Windows may reach `halo` pixels past a chunk.
  Station(const Scene& scene, const Context& context, int halo = 0)
      : scene_{scene},
        reader_{scene},
        type_{scene.type == GDT_Float64 && !context.device().properties().fp64 ? GDT_Float32 : scene.type},
        pixel_bytes_{scene.schema.bands.size() * static_cast<std::size_t>(GDALGetDataTypeSizeBytes(type_))},
        capacity_{Window{0, 0, scene.chunk_width + 2 * halo, scene.chunk_height + 2 * halo}.pixels()},
        samples_{context, capacity_ * pixel_bytes_, uninitialized},
        masked_{context, scene.masked ? capacity_ : 0, uninitialized},
        queue{context} {}

  struct Classified {
    Pixels pixels;
    Bytes classes;
    Bytes confidence;
  };

  /// The queue must have finished with the last window.
  Classified classify(const Classifier& classifier, const Window& window, bool confidence = false) {
    reader_.read(window, type_, samples_.data(), masked_.data());
    const std::size_t count = window.pixels();
    Classified result{as_type(on_device(samples_, count * pixel_bytes_), type_), room(count),
                      confidence ? room(count) : Bytes{}};
    classifier.predict(queue, result.pixels, result.classes,
                       {.layout = Layout::planar,
                        .mask = scene_.masked ? on_device(masked_, count) : Bytes{},
                        .confidence = result.confidence});
    return result;
  }

  /// Rows of bands, for those of the positions in the last window that have data.
  std::vector<double> values_at(const Window& window, const std::vector<Position>& positions) const {
    std::vector<double> rows, values(scene_.schema.bands.size());
    for (const auto [x, y] : positions) {
      const std::size_t index = window.index(x, y);
      if (scene_.masked && masked_.data()[index]) continue;
      if (scene_.values_at(samples_.data(), type_, window, index, values.data()))
        rows.insert(rows.end(), values.begin(), values.end());
    }
    return rows;
  }

  /// Always of one size, so that the queue's pool holds few blocks.
  Bytes room(std::size_t count) const { return queue.temporary<std::uint8_t>(capacity_).view(0, count); }

 private:
  Bytes on_device(const HostBuffer<std::uint8_t>& host, std::size_t bytes) const {
    if (queue.context().device().properties().shares_host_memory) return host.view(0, bytes);
    Bytes copy = queue.temporary<std::uint8_t>(host.size()).view(0, bytes);
    queue.write_async(copy, host.view(0, bytes));
    return copy;
  }

  const Scene& scene_;
  SceneReader reader_;
  GDALDataType type_;
  std::size_t pixel_bytes_;
  std::size_t capacity_;
  PinnedBuffer<std::uint8_t> samples_;
  PinnedBuffer<std::uint8_t> masked_;

 public:
  const Queue queue;
};

/// Turns a chunk into its classes, its confidences if they are wanted, and the values of a few of its pixels.
struct ChunkMapper {
  const Scene& scene;
  const MapOptions& options;
  Classifier classifier;
  std::optional<MajorityFilter> filter;
  std::shared_ptr<Station> station;

  tools::Bytes operator()(std::size_t chunk) {
    const int halo = static_cast<int>(options.majority / 2);
    if (!station) station = std::make_shared<Station>(scene, classifier.context(), halo);
    const Window own = scene.chunk(chunk);
    const Window read =
        Window{own.x - halo, own.y - halo, own.width + 2 * halo, own.height + 2 * halo}.within(
            scene.grid.all());
    auto [pixels, classes, confidence] = station->classify(classifier, read, options.confidence);
    if (filter) {
      const Bytes raw = std::exchange(classes, station->room(read.pixels()));
      filter->apply(station->queue, raw, classes, read.width);
    }

    const std::vector<double> sample = station->values_at(read, sample_of_chunk(scene, chunk));
    tools::Bytes result(own.pixels() * (options.confidence ? 2 : 1) + std::span{sample}.size_bytes());
    auto* next = reinterpret_cast<std::uint8_t*>(result.data());
    for (const Bytes& plane : {classes, confidence}) {
      if (plane.empty()) continue;
      station->queue.read(
          plane, std::span{next, own.pixels()},
          {.box = Extent{own.width, own.height}, .from = {{own.x - read.x, own.y - read.y}, read.width}});
      next += own.pixels();
    }
    std::ranges::copy(std::as_bytes(std::span{sample}), reinterpret_cast<std::byte*>(next));
    return result;
  }
};

/// The chunks bring a sample of the whole scene along for nothing, so it is looked at beforehand only if
/// there is a choice of readings, or if a mistake would cost much time.
Reading choose_reading(const Model& model, const Scene& scene, bool accept_unlike, bool look_first) {
  const std::vector<Reading> readings = possible_readings(model.schema.bands, scene.schema.bands);
  if (readings.size() == 1 && (!look_first || accept_unlike)) return readings.front();
  const Match match = match_scene(model, scene, readings);
  std::vector<std::string> said_later;
  require_alike(match, accept_unlike, said_later);
  return match.reading;
}

[[noreturn]] void refuse_empty_map(const Scene& scene, const Model& model) {
  const std::string mask = describe_mask(scene.schema.exclusions);
  refuse("no pixel gets a class, so no map is written: each is nodata{}{}{}",
         scene.zero_is_fill ? " or 0 in every band" : "", model.options.reject > 0 ? ", or is rejected" : "",
         mask.empty() ? ""
                      : fmt::format(", or is hidden by {}. Does the mask cover the scene? --mask-preset or "
                                    "--clear says which of its values count",
                                    mask));
}

/// Every pixel, or one at random from each stretch of them.
std::vector<Position> sample_positions(const Grid& grid, std::size_t most, std::uint64_t seed) {
  const std::size_t count = grid.all().pixels(), stretch = divide_up(count, most),
                    width = static_cast<std::size_t>(grid.width);
  Random random{seed};
  std::vector<Position> positions;
  for (std::size_t first = 0; first < count; first += stretch) {
    const std::size_t index = first + random.below(std::min(stretch, count - first));
    positions.push_back({static_cast<int>(index % width), static_cast<int>(index / width)});
  }
  return positions;
}

void refine(const Context& context, const Scene& scene, Clustering& result, std::size_t passes,
            bool show_progress) {
  const auto shared_device = std::make_shared<SharedDevice>(context);
  std::optional<tools::Progress> progress;
  if (show_progress && passes > 0) progress.emplace("chunks", passes * scene.chunk_count());
  result.converged = false;
  for (std::size_t pass = 0; pass < passes && !result.converged; ++pass, ++result.iterations) {
    const Classifier classifier = make_classifier(shared_device, result.model, options_for(scene));
    std::deque<Station> stations;
    while (stations.size() < scene.readers) stations.emplace_back(scene, context);
    std::vector<std::vector<double>> sums(scene.chunk_count());
    for_each_chunk(scene, [&](std::size_t reader, std::size_t chunk) {
      const auto found = stations[reader].classify(classifier, scene.chunk(chunk));
      sums[chunk] = class_sums(*shared_device, stations[reader].queue, found.pixels, Layout::planar,
                               found.classes, result.model.schema);
      if (progress) progress->advance();
    });
    for (std::size_t chunk = 1; chunk < sums.size(); ++chunk)
      std::ranges::transform(sums[0], sums[chunk], sums[0].begin(), std::plus{});
    result.converged = !move_means(result.model, sums[0]);
  }
}

}  // namespace

MapSummary write_map(const std::vector<Device>& devices, const Model& model, const SceneFiles& files,
                     const std::string& path, const MapOptions& options) {
  return write_map(tools::Ranks{}, devices, model, files, path, options);
}

MapSummary write_map(const tools::Ranks& ranks, const std::vector<Device>& devices, const Model& model,
                     const SceneFiles& files, const std::string& path, const MapOptions& options) {
  // Where a chunk takes long, smaller ones let devices and ranks finish together.
  const bool slow = model.options.method == Method::knn || model.options.method == Method::forest;
  const Scene scene = Scene::open(files, &model.schema, slow ? 1 : 4);
  const Reading reading = choose_reading(model, scene, files.accept_unlike, slow);
  std::vector<tools::Worker> workers;
  for (const Device& device : devices) {
    const Context context{device};
    ChunkMapper mapper{scene, options, Classifier{context, model, options_for(scene, reading.conversions)}};
    if (options.majority > 0) mapper.filter.emplace(context, options.majority, model.schema.classes.size());
    const std::size_t threads =
        scene.keep_rows > 0 ? 1 : std::max<std::size_t>(scene.readers / devices.size(), 2);
    workers.insert(workers.end(), std::min(threads, scene.chunk_count()), {device.id(), mapper});
  }
  const tools::Agreement agreement = ranks.agree([&] { return facts_of(model, scene); });
  if (!ranks.leads()) {
    tools::share(agreement, scene.chunk_count(), workers, {});
    return {};
  }

  MapWriter writer{scene, model, path, options};
  std::optional<tools::Progress> progress;
  if (options.progress) progress.emplace("rows", scene.grid.height);
  std::vector<double> sample;
  const auto take = [&](std::size_t chunk, const tools::Bytes& result) {
    const Window window = scene.chunk(chunk);
    writer.add(window, reinterpret_cast<const std::uint8_t*>(result.data()));
    const auto rows = std::span{result}.subspan(window.pixels() * (options.confidence ? 2 : 1));
    sample.resize(sample.size() + rows.size() / sizeof(double));
    std::ranges::copy(rows, std::as_writable_bytes(std::span{sample}).last(rows.size()).begin());
    if (progress && window.x + window.width == scene.grid.width)
      progress->advance(static_cast<std::size_t>(window.height));
  };
  const auto shares = tools::share(agreement, scene.chunk_count(), workers, take);
  progress.reset();
  workers.clear();
  if (options.progress) fmt::print(stderr, "{}", tools::describe(shares));

  std::vector<std::string> notices = scene.notices;
  require_alike(match_units(model, scene.schema.bands, {reading}, sample), files.accept_unlike, notices);
  if (!writer.has_classified_pixels()) refuse_empty_map(scene, model);
  MapSummary summary = writer.finish();
  summary.notices.insert(summary.notices.begin(), notices.begin(), notices.end());
  return summary;
}

Clustering cluster(const Context& context, const SceneFiles& files, const ClusterOptions& options,
                   std::size_t passes, const Model* start, bool progress) {
  Scene scene = Scene::open(files, start ? &start->schema : nullptr);
  ClusterOptions settings = options;
  if (start) {
    settings.classes = start->schema.classes.size();
    settings.start = start->means;
    const std::vector<Conversion> conversions =
        choose_reading(*start, scene, files.accept_unlike, true).conversions;
    for (std::size_t i = 0; i < settings.start.size(); ++i) {
      const auto [gain, bias] = conversions[i % conversions.size()];
      settings.start[i] = (settings.start[i] - bias) / gain;
    }
  } else {
    // With no training to tell, a 0 is data only in a scene of one band.
    scene.zero_is_fill = scene.markers_are_fill = scene.schema.bands.size() > 1 && !says_no_nodata(files);
  }
  const std::size_t most = (4 << 20) / scene.schema.bands.size();
  Clustering result = cluster(
      context, Samples{scene.schema, gather(scene, sample_positions(scene.grid, most, options.seed)).values},
      settings);
  scene.zero_is_fill = !result.model.schema.exclusions.zero_is_data && !says_no_nodata(files);
  if (scene.grid.all().pixels() > most) refine(context, scene, result, passes, progress);
  return result;
}

}  // namespace kernwerk::classify
