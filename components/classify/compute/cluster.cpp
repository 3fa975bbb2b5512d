#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/lloyd.hpp"
#include "compute/training.hpp"
#include "compute/units.hpp"

namespace kernwerk::classify {
namespace {

/// k-means++: a pixel is drawn with the weight of its squared distance from the centres so far. They are then
/// sorted from dark to bright.
std::vector<double> draw_centres(const std::vector<double>& values, const Model& model,
                                 const ClusterOptions& options) {
  const std::size_t bands = model.schema.bands.size();
  Random random{options.seed};
  std::vector<double> distances(values.size() / bands, INFINITY);
  std::vector<std::pair<double, const double*>> drawn;
  for (std::size_t pick = random.below(distances.size());;) {
    const double* centre = &values[pick * bands];
    drawn.emplace_back(std::accumulate(centre, centre + bands, 0.0), centre);
    if (drawn.size() == options.classes) break;
    double total = 0;
    for (std::size_t pixel = 0; pixel < distances.size(); ++pixel) {
      double distance = 0;
      for (std::size_t band = 0; band < bands; ++band)
        distance += std::pow((values[pixel * bands + band] - centre[band]) * weight_of(model, band), 2);
      total += distances[pixel] = std::min(distances[pixel], distance);
    }
    if (total == 0)
      refuse("there are only {} different pixels for {} clusters", drawn.size(), options.classes);
    double rest = random.fraction() * total;
    for (std::size_t pixel = 0; pixel < distances.size() && rest >= 0; ++pixel) {
      if (distances[pixel] > 0) pick = pixel;
      rest -= distances[pixel];
    }
  }
  std::sort(drawn.begin(), drawn.end());
  std::vector<double> centres;
  for (const auto& [brightness, centre] : drawn) centres.insert(centres.end(), centre, centre + bands);
  return centres;
}

/// What sums.cl does, in its order, for a device without doubles.
template <class T>
std::vector<double> sums_on_host(const std::vector<T>& samples, bool planar,
                                 const std::vector<std::uint8_t>& classes, const Schema& schema,
                                 std::size_t segment_size) {
  const std::size_t count = classes.size(), bands = schema.bands.size();
  std::vector<double> total(schema.classes.size() * (bands + 1));
  for (std::size_t first = 0; first < count; first += segment_size) {
    std::vector<double> partial(total.size());
    for (std::size_t pixel = first; pixel < std::min(count, first + segment_size); ++pixel) {
      if (classes[pixel] >= schema.classes.size()) continue;
      double* sums = &partial[classes[pixel] * (bands + 1)];
      for (std::size_t band = 0; band < bands; ++band)
        sums[band] += samples[planar ? band * count + pixel : pixel * bands + band];
      sums[bands] += 1;
    }
    std::ranges::transform(total, partial, total.begin(), std::plus{});
  }
  return total;
}

}  // namespace

std::vector<double> class_sums(SharedDevice& shared_device, const Queue& queue, const Pixels& pixels,
                               Layout layout, const Buffer<std::uint8_t>& classes, const Schema& schema) {
  const std::size_t count = classes.size(), bands = schema.bands.size(), class_count = schema.classes.size();
  const std::size_t segment_size = std::max<std::size_t>(1024, 32 * class_count),
                    segments = divide_up(count, segment_size);
  const bool planar = layout == Layout::planar;
  if (!shared_device.shape.fp64) {
    return std::visit(
        [&](const auto& buffer) {
          return sums_on_host(queue.read(buffer), planar, queue.read(classes), schema, segment_size);
        },
        pixels);
  }
  const auto kernel = [&](std::string_view name) {
    return shared_device.kernel({"sums.cl"}, {{"SAMPLE", sample_type(pixels)}}, name);
  };
  const auto total = queue.temporary<double>(class_count * (bands + 1));
  const auto partial = queue.temporary<double>(segments * total.size());
  const Range columns{segments * (bands + 1)};
  queue.launch(kernel("sum_segments"), shared_device.shape.cpu ? columns.group(1) : columns, bytes_of(pixels),
               count, planar ? 1 : bands, planar ? count : 1, classes, class_count, bands, segment_size,
               partial);
  queue.launch(kernel("add_segments"), Range{total.size()}, partial, segments, total);
  return queue.read(total);
}

bool move_means(Model& model, const std::vector<double>& sums) {
  const std::size_t bands = model.schema.bands.size();
  const std::vector<double> before = model.means;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const double* row = &sums[i / bands * (bands + 1)];
    if (row[bands] > 0) model.means[i] = row[i % bands] / row[bands];
  }
  return model.means != before;
}

Clustering cluster(const Context& context, const Samples& pixels, const ClusterOptions& options) {
  const std::size_t bands = pixels.schema.bands.size();
  if (options.classes < 2 || options.classes > max_classes) {
    refuse("there can be 2 to {} clusters, not {}", max_classes, options.classes);
  }
  if (pixels.values.empty()) refuse("there are no pixels with data to cluster");
  if (bands == 0 || pixels.values.size() % bands != 0) {
    refuse("{} values are no whole pixels of {} bands", pixels.values.size(), bands);
  }
  Clustering result{
      {{pixels.schema.bands, {}, pixels.schema.bands_in_source, false, pixels.schema.exclusions},
       {.method = Method::mindist, .seed = options.seed}}};
  Model& model = result.model;
  take_measure(pixels, model);
  for (std::size_t code = 1; code <= options.classes; ++code) {
    model.schema.classes.push_back({static_cast<std::int32_t>(code), fmt::format("cluster {}", code)});
  }
  model.means = options.start.empty() ? draw_centres(pixels.values, model, options) : options.start;
  check(model);

  const Queue queue{context};
  const auto shared_device = std::make_shared<SharedDevice>(context);
  const Pixels values =
      shared_device->shape.fp64
          ? Pixels{Buffer<double>{context, pixels.values}}
          : Pixels{Buffer<float>{context, std::vector<float>(pixels.values.begin(), pixels.values.end())}};
  const Buffer<std::uint8_t> classes{context, pixels.values.size() / bands};
  for (; !result.converged && result.iterations < options.iterations; ++result.iterations) {
    make_classifier(shared_device, model, {}).predict(queue, values, classes);
    result.converged = !move_means(
        model, class_sums(*shared_device, queue, values, Layout::interleaved, classes, model.schema));
  }
  return result;
}

}  // namespace kernwerk::classify
