#include <kernwerk/indexing.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "algo/arrays/expr/input.hpp"
#include "algo/arrays/packing.hpp"
#include "algo/common/fitting.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace arrays;
using detail::element_type;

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
using ScaleOf = std::conditional_t<std::is_same_v<Edge, double>, double, float>;

template <class Edge>
void define_types(KernelText& text) {
  text.type("Edge", element_type<Edge>).type("Scale", element_type<ScaleOf<Edge>>);
  text.type("Distance", std::is_integral_v<Edge> ? word_of(sizeof(Edge)) : element_type<Edge>);
}

template <class Edge>
Event count_between(const Queue& queue, const Input& input, const Array& counts, double low, double high,
                    const CommandOptions& options) {
  using Scale = ScaleOf<Edge>;
  const std::size_t bins = counts.size();
  std::vector<Edge> edges = edges_of<Edge>(bins, low, high);
  const auto scale = static_cast<Scale>(
      std::min<double>(static_cast<double>(bins) / (high - low), std::numeric_limits<Scale>::max()));

  const Device& device = queue.context().device();
  const Variant variant = variant_for(device);
  const bool serial = variant == Variant::serial;
  const std::size_t run = serial ? 1 : input.run_length(std::max<std::size_t>(input.type().size / 2, 2));
  const std::size_t local_bins =
      serial && device.properties().local_memory_bytes >= (1U << 18) ? 1U << 16 : 1U << 12;
  const std::size_t tile = 1U << 14;
  const Partition split =
      partition(input.size(), tile, device.properties().compute_units * (serial ? 2 : 16), 1U << 16);

  return as_one_command(queue, options.after, [&](const Queue& part) {
    const Array found = packed(part, counts);
    part.fill(found.buffer<std::uint64_t>(), 0);
    if (input.size() > 0) {
      const auto [kernel, group] = fit_group(device, serial ? 1 : 256, [&](std::size_t items) {
        return input.kernel(input.in_row_major(variant, run), "indexing/histogram.cl", "histogram",
                            {{"GROUP", items}, {"LOCAL_BINS", local_bins}}, name_of(dtype_of<Edge>),
                            define_types<Edge>);
      });
      const auto table = part.temporary<Edge>(edges.size());
      part.write_async(table, std::move(edges));
      input.launch(part, kernel, groups(split.parts, group), {}, span_of(found), table, bins, scale,
                   input.size(), split.span);
    }
    if (!counts.is_contiguous()) copy_elements(part, found, counts);
  });
}

}  // namespace

Event histogram(const Queue& queue, const ArrayExpression& input, const Array& counts, double low,
                double high, const CommandOptions& options) {
  if (!detail::is_in(detail::OperationRule::Domain::reals, input.dtype()))
    fail(ErrorKind::invalid_argument, "histogram: {} has no order", name_of(input.dtype()));
  if (counts.dtype() != DType::uint64)
    fail(ErrorKind::invalid_argument, "histogram: the counts are uint64, not {}", name_of(counts.dtype()));
  const Input source{queue, "histogram", widened(term_of(input))};
  source.require_output(counts);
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

}  // namespace kernwerk
