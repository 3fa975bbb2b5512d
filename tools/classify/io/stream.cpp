// Scenes through devices, a chunk at a time. Each thread reads a chunk, has it classified and hands it on, so
// while one waits for its device the others decompress.

#include <algorithm>
#include <cmath>
#include <deque>

#include "common/progress.hpp"
#include "common/ranks.hpp"
#include "common/share.hpp"
#include "compute/lloyd.hpp"
#include "io/map_writer.hpp"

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

ClassifierOptions options_for(const Scene& scene) {
  const bool any = !std::ranges::all_of(scene.nodata, [](double value) { return std::isnan(value); });
  return {any ? scene.nodata : std::vector<double>{}};
}

/// How a band's values stand to the range that a model was trained on, so far as they were looked at.
enum class Familiarity : std::uint8_t { unknown, outside, inside };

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

  /// Looks at some pixels of the last window.
  void compare_ranges(const Window& window, const std::vector<Band>& trained, Familiarity* verdicts) const {
    std::vector<double> values(trained.size());
    for (std::size_t index = 0; index < window.pixels(); index += window.pixels() / 199 + 1) {
      if (!scene_.values_at(samples_.data(), type_, window, index, values.data())) continue;
      for (std::size_t band = 0; band < values.size(); ++band) {
        const bool inside = values[band] >= trained[band].least && values[band] <= trained[band].greatest;
        verdicts[band] = std::max(verdicts[band], inside ? Familiarity::inside : Familiarity::outside);
      }
    }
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

/// Turns a chunk into its classes, its confidences if they are wanted, and a `Familiarity` for each band.
struct ChunkMapper {
  const Scene& scene;
  const Model& model;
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

    tools::Bytes result(own.pixels() * (options.confidence ? 2 : 1) + model.schema.bands.size());
    auto* next = reinterpret_cast<std::uint8_t*>(result.data());
    for (const Bytes& plane : {classes, confidence}) {
      if (plane.empty()) continue;
      station->queue.read(
          plane, std::span{next, own.pixels()},
          {.box = Extent{own.width, own.height}, .from = {{own.x - read.x, own.y - read.y}, read.width}});
      next += own.pixels();
    }
    station->compare_ranges(read, model.schema.bands, reinterpret_cast<Familiarity*>(next));
    return result;
  }
};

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
  const auto workshop = std::make_shared<Workshop>(context);
  std::optional<tools::Progress> progress;
  if (show_progress && passes > 0) progress.emplace("chunks", passes * scene.chunk_count());
  result.converged = false;
  for (std::size_t pass = 0; pass < passes && !result.converged; ++pass, ++result.iterations) {
    const Classifier classifier = make_classifier(workshop, result.model, options_for(scene));
    std::deque<Station> stations;
    while (stations.size() < scene.readers) stations.emplace_back(scene, context);
    std::vector<std::vector<double>> sums(scene.chunk_count());
    for_each_chunk(scene, [&](std::size_t reader, std::size_t chunk) {
      const auto found = stations[reader].classify(classifier, scene.chunk(chunk));
      sums[chunk] = class_sums(*workshop, stations[reader].queue, found.pixels, Layout::planar, found.classes,
                               result.model.schema);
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
  // Where a chunk takes long, smaller ones let devices and ranks finish together.
  const bool slow = model.options.method == Method::knn || model.options.method == Method::forest;
  const Scene scene = Scene::open(files, &model.schema, slow ? 1 : 4);
  std::vector<tools::Worker> workers;
  for (const Device& device : devices) {
    const Context context{device};
    ChunkMapper mapper{scene, model, options, Classifier{context, model, options_for(scene)}};
    if (options.majority > 0) mapper.filter.emplace(context, options.majority, model.schema.classes.size());
    const std::size_t threads =
        scene.keep_rows > 0 ? 1 : std::max<std::size_t>(scene.readers / devices.size(), 2);
    workers.insert(workers.end(), std::min(threads, scene.chunk_count()), {device.id(), mapper});
  }
  if (!tools::leads()) {
    tools::share(scene.chunk_count(), workers, {});
    return {};
  }

  MapWriter writer{scene, model, path, options};
  std::optional<tools::Progress> progress;
  if (options.progress) progress.emplace("rows", scene.grid.height);
  std::vector<Familiarity> verdicts(model.schema.bands.size());
  const auto shares =
      tools::share(scene.chunk_count(), workers, [&](std::size_t chunk, const tools::Bytes& result) {
        const Window window = scene.chunk(chunk);
        writer.add(window, reinterpret_cast<const std::uint8_t*>(result.data()));
        for (std::size_t band = 0; band < verdicts.size(); ++band) {
          verdicts[band] = std::max(verdicts[band],
                                    static_cast<Familiarity>(result[result.size() - verdicts.size() + band]));
        }
        if (progress && window.x + window.width == scene.grid.width)
          progress->advance(static_cast<std::size_t>(window.height));
      });
  progress.reset();
  workers.clear();
  if (options.progress) fmt::print(stderr, "{}", tools::describe(shares));

  MapSummary summary = writer.finish();
  for (std::size_t band = 0; band < verdicts.size(); ++band) {
    if (verdicts[band] != Familiarity::outside) continue;
    summary.notices.push_back(fmt::format(
        "the map may be wrong: {} lies outside {} to {}, where it was in training. Are its units the same?",
        describe(scene.schema.bands[band]), model.schema.bands[band].least,
        model.schema.bands[band].greatest));
  }
  if (summary.pixels[no_data] == scene.grid.all().pixels())
    summary.notices.emplace_back("every pixel is nodata or masked");
  return summary;
}

Clustering cluster(const Context& context, const SceneFiles& files, const ClusterOptions& options,
                   std::size_t passes, const Model* start, bool progress) {
  const Scene scene = Scene::open(files, start ? &start->schema : nullptr);
  ClusterOptions settings = options;
  if (start) {
    settings.classes = start->schema.classes.size();
    settings.start = start->means;
  }
  const std::size_t most = (4 << 20) / scene.schema.bands.size();
  Clustering result = cluster(
      context, Samples{scene.schema, gather(scene, sample_positions(scene.grid, most, options.seed)).values},
      settings);
  if (scene.grid.all().pixels() > most) refine(context, scene, result, passes, progress);
  return result;
}

}  // namespace kernwerk::classify
