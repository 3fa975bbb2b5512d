#include <kernwerk/random.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "algo/arrays/choice.hpp"
#include "algo/arrays/kernel_text.hpp"
#include "algo/arrays/packing.hpp"
#include "algo/common/fitting.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace arrays;

struct Fill {
  const char* what;
  std::string_view distribution;
  const Array& output;
  std::uint64_t seed;
  std::size_t offset;
  const std::vector<Event>& after;
};

template <class... Args>
Event launch_fill(const Queue& queue, const Fill& fill, const Region& output, const std::vector<Event>& after,
                  const Args&... distribution) {
  const Device& device = queue.context().device();
  const bool serial =
      variant_for(device) == Variant::serial && !capabilities_of(device).vectorises_only_work_items;
  const std::size_t count = count_of(output);
  const std::size_t size = output.element.size;
  const std::size_t run = size == 8 ? 2 : 4;
  const std::size_t blocks = serial ? 256 : 8;
  const auto [kernel, group] = fit_group(device, serial ? 1 : 256, [&](std::size_t items) {
    const KernelKey key{"random/fill.cl", fill.distribution, output.element.scalar, items, blocks};
    return library_kernel(queue.context(), key, [&] {
      KernelText text;
      text.define(fill.distribution).type("Value", output.element).type("Bits", word_of(16 / run));
      text.define("RUN", run).define("GROUP", items).define("BLOCKS", blocks);
      if (capabilities_of(device).accurate_native_sine) text.define("KW_NVIDIA_MATH");
      return text.source(device, "random/fill.cl", "fill_random");
    });
  });

  const std::size_t skipped = fill.offset % run;
  // Whether the first whole block starts where a vector may.
  const std::size_t lead = std::min((run - skipped) % run, count - 1);
  const bool aligned = group == 1 || alignment_of(output.view(lead, count - lead)) >= run * size;
  return queue.launch(kernel, groups(divide_up(skipped + count, group * blocks * run), group),
                      LaunchOptions{after}, output, count, fill.seed, fill.offset / run, skipped, aligned,
                      distribution...);
}

template <class... Args>
Event draw(const Queue& queue, const Fill& fill, const Args&... distribution) {
  require_writable(queue, fill.output, fmt::format("{}: the output", fill.what));
  require_type(queue.context().device(), element_of(fill.output), fill.what);
  if (fill.output.empty()) return queue.marker({fill.after});
  if (fill.output.is_contiguous())
    return launch_fill(queue, fill, stored(span_of(fill.output)), fill.after, distribution...);
  return as_one_command(queue, fill.after, [&](const Queue& part) {
    const Array numbers = temporary_array(part, element_of(fill.output), fill.output.shape());
    launch_fill(part, fill, stored(span_of(numbers)), {}, distribution...);
    copy_elements(part, numbers, fill.output);
  });
}

void require_reals(const Fill& fill) {
  if (!detail::draws_reals(fill.output.dtype())) {
    fail(ErrorKind::invalid_argument, "{}: the output must be float32 or float64, not {}", fill.what,
         name_of(fill.output.dtype()));
  }
}

bool is_negative(const Number& integer) { return integer.as<double>() < 0; }

/// The limit in 64 bits, sign-extended.
std::uint64_t limit_bits(const Number& limit, DType dtype) {
  if (!detail::draws_integers(limit.dtype()))
    fail(ErrorKind::invalid_argument, "fill_integers: the limits are integers, not {}",
         name_of(limit.dtype()));
  const Number converted = limit.to(dtype);
  const auto bits = limit.as<std::uint64_t>();
  if (converted.as<std::uint64_t>() != bits || is_negative(converted) != is_negative(limit)) {
    fail(ErrorKind::invalid_argument, "fill_integers: {} is not a value of {}",
         is_negative(limit) ? std::to_string(limit.as<std::int64_t>()) : std::to_string(bits),
         name_of(dtype));
  }
  return bits;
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

Event fill_uniform(const Queue& queue, const Array& output, std::uint64_t seed,
                   const UniformOptions<double>& options) {
  const Fill fill{"fill_uniform", "UNIFORM", output, seed, options.offset, options.after};
  require_reals(fill);
  if (output.dtype() == DType::float64) return draw_uniform(queue, fill, options.low, options.high);
  return draw_uniform(queue, fill, static_cast<float>(options.low), static_cast<float>(options.high));
}

Event fill_normal(const Queue& queue, const Array& output, std::uint64_t seed,
                  const NormalOptions<double>& options) {
  const Fill fill{"fill_normal", "NORMAL", output, seed, options.offset, options.after};
  require_reals(fill);
  const double greatest = output.dtype() == DType::float64 ? DBL_MAX : FLT_MAX;
  if (!(std::abs(options.mean) <= greatest && options.deviation >= 0 && options.deviation <= greatest)) {
    fail(ErrorKind::invalid_argument, "fill_normal: there is no distribution with mean {} and deviation {}",
         options.mean, options.deviation);
  }
  return draw(queue, fill, options.mean, options.deviation);
}

Event fill_integers(const Queue& queue, const Array& output, const Number& low, const Number& high,
                    std::uint64_t seed, const RandomOptions& options) {
  const DType dtype = output.dtype();
  if (!detail::draws_integers(dtype))
    fail(ErrorKind::invalid_argument, "fill_integers: the output must be integers or bools, not {}",
         name_of(dtype));
  const std::uint64_t least = limit_bits(low, dtype), most = limit_bits(high, dtype);
  const auto require_order = [](auto first, auto last) {
    if (first > last)
      fail(ErrorKind::invalid_argument, "fill_integers: the range {} to {} is empty", first, last);
  };
  if (is_signed_integer(element_of(output))) {
    require_order(static_cast<std::int64_t>(least), static_cast<std::int64_t>(most));
  } else {
    require_order(least, most);
  }
  const Fill fill{"fill_integers", "INTEGERS", output, seed, options.offset, options.after};
  if (size_of(dtype) == 8) return draw_integers(queue, fill, least, most);
  return draw_integers(queue, fill, static_cast<std::uint32_t>(least), static_cast<std::uint32_t>(most));
}

}  // namespace kernwerk
