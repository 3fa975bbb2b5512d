#include <kernwerk/indexing.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "algo/arrays/expr/input.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace arrays;

constexpr std::size_t max_bins = std::size_t{1} << 28;

/// Each bin's least value of type Edge, and then the last bin's greatest.
template <class Edge>
std::vector<Edge> edges_of(std::size_t bins, double low, double high) {
  const long double least = std::numeric_limits<Edge>::lowest();
  const long double greatest = std::numeric_limits<Edge>::max();
  if (low < least || high > greatest + 1) {
    fail(ErrorKind::invalid_argument, "histogram: the range {} to {} is beyond that of {}", low, high,
         type_name(element_type<Edge>));
  }
  std::vector<Edge> edges(bins + 1);
  for (std::size_t bin = 0; bin <= bins; ++bin) {
    long double edge = bin == bins ? high : low + (static_cast<long double>(high) - low) * bin / bins;
    if constexpr (std::is_integral_v<Edge>) edge = bin == bins ? std::floor(edge) : std::ceil(edge);
    edges[bin] = static_cast<Edge>(std::min(edge, greatest));
  }
  return edges;
}

template <class Edge>
Event count_between(const Queue& queue, const Input& input, const Buffer<std::uint64_t>& counts, double low,
                    double high, const CommandOptions& options) {
  using Scale = std::conditional_t<std::is_same_v<Edge, double>, double, float>;
  const std::size_t bins = counts.size();
  std::vector<Edge> edges = edges_of<Edge>(bins, low, high);
  if (input.size() == 0) return queue.fill(counts, 0, options);
  const auto scale = static_cast<Scale>(
      std::min<double>(static_cast<double>(bins) / (high - low), std::numeric_limits<Scale>::max()));

  const Device& device = queue.context().device();
  const Variant variant = variant_for(device);
  const bool serial = variant == Variant::serial;
  const std::size_t group = group_size(device, variant, 256);
  const std::size_t run = serial ? 1 : input.run_length(std::max<std::size_t>(input.type().size / 2, 2));
  const std::size_t local_bins =
      serial && device.properties().local_memory_bytes >= (1U << 18) ? 1U << 16 : 1U << 12;
  const std::size_t tile = 1U << 14;
  const Partition split =
      partition(input.size(), tile, device.properties().compute_units * (serial ? 2 : 16), 1U << 16);

  KernelText text = input.text(variant, run);
  text.define("GROUP", group)
      .define("LOCAL_BINS", local_bins)
      .type("Edge", element_type<Edge>)
      .type("Scale", element_type<Scale>);
  text.type("Distance", std::is_integral_v<Edge> ? word_of(sizeof(Edge)) : element_type<Edge>);
  const Kernel kernel = text.kernel(queue.context(), "indexing/histogram.cl", "histogram");
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const auto table = part.temporary<Edge>(edges.size());
    part.write_async(table, std::move(edges));
    part.fill(counts, 0);
    input.launch(part, kernel, groups(split.parts, group), {}, counts, table, bins, scale, input.size(),
                 split.span);
  });
}

}  // namespace

Event histogram(const Queue& queue, const Term& input, const Buffer<std::uint64_t>& counts, double low,
                double high, const CommandOptions& options) {
  const Input source{queue, "histogram", input};
  source.require_output(region_of(counts), counts.size());
  if (counts.empty() || counts.size() > max_bins) {
    fail(ErrorKind::invalid_argument, "histogram: there must be 1 to {} bins, not {}", max_bins,
         counts.size());
  }
  if (!(low < high) || !std::isfinite(high - low)) {
    fail(ErrorKind::invalid_argument, "histogram: the range must be finite and ascend, but is {} to {}", low,
         high);
  }
  const ElementType& type = source.type();
  if (type.scalar == Scalar::f32) return count_between<float>(queue, source, counts, low, high, options);
  if (type.scalar == Scalar::f64) return count_between<double>(queue, source, counts, low, high, options);
  if (type.scalar == Scalar::u64)
    return count_between<std::uint64_t>(queue, source, counts, low, high, options);
  // GPUs are quicker with 32 bits.
  const bool fits_int =
      (type.size < 4 || type.scalar == Scalar::i32) && low >= INT32_MIN && high <= INT32_MAX;
  return fits_int ? count_between<std::int32_t>(queue, source, counts, low, high, options)
                  : count_between<std::int64_t>(queue, source, counts, low, high, options);
}

}  // namespace kernwerk::detail
