#include <fmt/format.h>

#include <cmath>

#include "algo/fft/plans.hpp"
#include "runtime/library.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace fft_parts;
using Shape = std::vector<std::size_t>;

enum class Job { complex, from_real, to_real };

/// The last axis comes first, unless its result is real.
Passes passes_for(const Shape& shape, std::size_t batch, Job job, const Context& context,
                  const Limits& limits) {
  const std::size_t length = shape.back(), half = length / 2 + 1;
  std::size_t rows = batch;
  for (std::size_t i = 0; i + 1 < shape.size(); ++i) rows *= shape[i];

  Pass last{.whole = length, .window = {rows, length, length}};
  if (job == Job::from_real) {
    last.in.real = last.out.windowed = true;
    last.window.out_extent = half;
  } else if (job == Job::to_real) {
    last.in.windowed = last.out.real = true;
    last.window.in_extent = half;
    last.in.half_spectrum = true;
  }
  Passes passes = transform_passes(last, context, limits);

  Passes others;
  std::size_t inner = job == Job::complex ? length : half;
  for (std::size_t i = shape.size() - 1; i-- > 0; inner *= shape[i]) {
    rows /= shape[i];
    if (shape[i] == 1) continue;
    const Passes axis = transform_passes(
        {.whole = shape[i], .inner = inner, .window = {rows, shape[i], shape[i]}}, context, limits);
    others.insert(others.end(), axis.begin(), axis.end());
  }
  passes.insert(job == Job::to_real ? passes.begin() : passes.end(), others.begin(), others.end());
  return passes;
}

}  // namespace

FftState::FftState(const Context& context, const std::vector<Size>& sizes, bool real,
                   const FftOptions& options, const Limits& limits)
    : context{context} {
  const Shape shape(sizes.begin(), sizes.end());
  const std::size_t batch = options.batch;
  if (shape.empty() || shape.size() > 3) {
    fail(ErrorKind::invalid_argument, "FFT: a shape has 1 to 3 lengths, not {}", shape.size());
  }
  std::size_t points = 1;
  for (const std::size_t length : shape) {
    if (length > longest_axis) {
      fail(ErrorKind::invalid_argument, "FFT: the length {} is past the limit of {}", length, longest_axis);
    }
    points = checked_product(points, length, "FFT");
  }
  size = checked_product(points, batch, "FFT");
  description = fmt::format("the plan for {} (batch {})", fmt::join(shape, " x "), batch);
  if (size == 0) return;
  spectrum_size = real ? size / shape.back() * (shape.back() / 2 + 1) : size;

  const double whole = 1 / static_cast<double>(points);
  using enum FftScaling;
  forward_scale = options.scaling == ortho                 ? std::sqrt(whole)
                  : options.scaling == FftScaling::forward ? whole
                                                           : 1;
  inverse_scale = options.scaling == ortho ? std::sqrt(whole) : options.scaling == backward ? whole : 1;

  // Both directions in one list, so that all kernels compile at the same time.
  std::ptrdiff_t forward_count = 0;
  const Passes all = built(context, limits, [&](const Limits& allowed) {
    Passes passes = passes_for(shape, batch, real ? Job::from_real : Job::complex, context, allowed);
    forward_count = std::ssize(passes);
    if (!real) return passes;
    for (const Pass& pass : passes_for(shape, batch, Job::to_real, context, allowed)) passes.push_back(pass);
    return passes;
  });
  this->forward.assign(all.begin(), all.begin() + forward_count);
  inverse.assign(all.begin() + (real ? forward_count : 0), all.end());
}

FftPlan::FftPlan(const Context& context, const std::vector<Size>& shape, bool wide, bool real,
                 const FftOptions& options)
    : Handle{std::make_shared<FftState>(context, shape, real, options, limits_for(context.device(), wide))} {}

std::size_t FftPlan::size() const { return state_->size; }
std::size_t FftPlan::spectrum_size() const { return state_->spectrum_size; }

Event FftPlan::transform(const Queue& queue, const Region& in, const Region& out, bool inverse,
                         const CommandOptions& options) const {
  const FftState& plan = *state_;
  require_buffer(plan.context, queue, in, inverse ? plan.spectrum_size : plan.size, "FFT: the input",
                 plan.description);
  require_buffer(plan.context, queue, out, inverse ? plan.size : plan.spectrum_size, "FFT: the output",
                 plan.description);
  if (plan.size == 0) return queue.marker(options);
  return as_one_command(queue, options.after, [&](const Queue& part) {
    run(part, inverse ? plan.inverse : plan.forward, in, out,
        {inverse, inverse, inverse ? plan.inverse_scale : plan.forward_scale});
  });
}

}  // namespace kernwerk::detail
