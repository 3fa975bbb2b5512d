#include "score.hpp"

#include "programs.hpp"
#include "vectors.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t fan_in = 16;

/// As in score.cl.
struct alignas(16) Moments {
  std::array<Float4, 5> sums;
};

std::size_t merged(std::size_t count) { return (count - 1) / fan_in + 1; }

}  // namespace

const Program& Correlator::program(const Context& context) const {
  const std::lock_guard lock{mutex_};
  if (!program_) program_ = build(context, {"score.cl"});
  return *program_;
}

Event Correlator::correlate(const Queue& queue, const Event& after, const Buffer<float>& images,
                            const Buffer<float>& target, const Pixels& pixels,
                            const Buffer<Score>& scores) const {
  const Program& kernels = program(queue.context());
  const std::size_t count = scores.size();
  std::size_t parts = merged(target.size());
  Buffer<Moments> moments = queue.temporary<Moments>(parts * count);
  Event done = queue.launch(kernels.kernel("measure"), Range{parts, count}, LaunchOptions{.after = {after}},
                            images, target, pixels[0], pixels[1], moments);
  for (; parts > 1; parts = merged(parts)) {
    const Buffer<Moments> fewer = queue.temporary<Moments>(merged(parts) * count);
    done = queue.launch(kernels.kernel("merge"), Range{merged(parts), count}, LaunchOptions{.after = {done}},
                        moments, parts, fewer);
    moments = fewer;
  }
  return queue.launch(kernels.kernel("conclude"), Range{count}, LaunchOptions{.after = {done}}, moments,
                      scores.as<float>());
}

}  // namespace kernwerk::ct
