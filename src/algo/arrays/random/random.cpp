#include <kernwerk/random.hpp>

#include <algorithm>
#include <cmath>

#include "algo/arrays/choice.hpp"
#include "algo/arrays/kernel_text.hpp"
#include "runtime/library.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace arrays;

struct Fill {
  const char* what;
  const char* distribution;
  const Region& output;
  std::uint64_t seed;
  std::size_t offset;
  const std::vector<Event>& after;
};

template <class... Args>
Event draw(const Queue& queue, const Fill& fill, const Args&... distribution) {
  const Region output = stored(fill.output);
  const Device& device = queue.context().device();
  require_context(queue, output, fmt::format("{}: the output", fill.what));
  require_type(device, output.element, fill.what);
  const std::size_t count = count_of(output);
  if (count == 0) return queue.marker({fill.after});

  const Variant variant = variant_for(device);
  const std::size_t size = output.element.size;
  const std::size_t run = size == 8 ? 2 : 4;
  const std::size_t group = group_size(device, variant, 256);
  const std::size_t blocks = variant == Variant::serial ? 256 : 8;
  KernelText text;
  text.define(fill.distribution).type("Value", output.element).type("Bits", word_of(16 / run));
  text.define("RUN", run).define("GROUP", group).define("BLOCKS", blocks);
  if (capabilities_of(device).accurate_native_sine) text.define("KW_NVIDIA_MATH");

  const std::size_t skipped = fill.offset % run;
  // Whether the first whole block starts where a vector may.
  const std::size_t lead = std::min((run - skipped) % run, count - 1);
  const bool aligned = group == 1 || alignment_of(output.view(lead, count - lead)) >= run * size;
  return queue.launch(text.kernel(queue.context(), "random/fill.cl", "fill_random"),
                      groups(divide_up(skipped + count, group * blocks * run), group),
                      LaunchOptions{fill.after}, output, count, fill.seed, fill.offset / run, skipped,
                      aligned, distribution...);
}

template <class T>
Event draw_uniform(const Queue& queue, const Fill& fill, T low, T high) {
  if (!(low < high) || !std::isfinite(high - low)) {
    fail(ErrorKind::invalid_argument, "fill_uniform: the range must be finite and ascend, but is {} to {}",
         low, high);
  }
  return draw(queue, fill, low, high - low, std::nextafter(high, low));
}

template <class Bits>
Event draw_integers(const Queue& queue, const Fill& fill, Bits low, Bits high) {
  const Bits choices = high - low + 1;
  return draw(queue, fill, low, choices, choices == 0 ? 0 : (0 - choices) % choices);
}

}  // namespace

Event fill_uniform(const Queue& queue, const Region& output, std::uint64_t seed,
                   const UniformOptions<double>& options) {
  const Fill fill{"fill_uniform", "UNIFORM", output, seed, options.offset, options.after};
  if (output.element.scalar == Scalar::f64) return draw_uniform(queue, fill, options.low, options.high);
  return draw_uniform(queue, fill, static_cast<float>(options.low), static_cast<float>(options.high));
}

Event fill_normal(const Queue& queue, const Region& output, std::uint64_t seed,
                  const NormalOptions<double>& options) {
  if (!std::isfinite(options.mean) || !std::isfinite(options.deviation) || options.deviation < 0) {
    fail(ErrorKind::invalid_argument, "fill_normal: there is no distribution with mean {} and deviation {}",
         options.mean, options.deviation);
  }
  return draw(queue, {"fill_normal", "NORMAL", output, seed, options.offset, options.after}, options.mean,
              options.deviation);
}

Event fill_integers(const Queue& queue, const Region& output, std::uint64_t low, std::uint64_t high,
                    std::uint64_t seed, const RandomOptions& options) {
  const auto require_order = [](auto first, auto last) {
    if (first > last)
      fail(ErrorKind::invalid_argument, "fill_integers: the range {} to {} is empty", first, last);
  };
  if (is_signed_integer(output.element)) {
    require_order(static_cast<std::int64_t>(low), static_cast<std::int64_t>(high));
  } else {
    require_order(low, high);
  }
  const Fill fill{"fill_integers", "INTEGERS", output, seed, options.offset, options.after};
  if (output.element.size == 8) return draw_integers(queue, fill, low, high);
  return draw_integers(queue, fill, static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(high));
}

}  // namespace kernwerk::detail
