#pragma once

#include <mutex>
#include <optional>

#include <kernwerk/ct/projector.hpp>

namespace kernwerk::ct {

/// Scores images against one target. It builds its kernels when they are first needed.
class Correlator {
 public:
  Event correlate(const Queue& queue, const Event& after, const Buffer<float>& images,
                  const Buffer<float>& target, const Pixels& pixels, const Buffer<Score>& scores) const;

 private:
  const Program& program(const Context& context) const;

  mutable std::mutex mutex_;
  mutable std::optional<Program> program_;
};

}  // namespace kernwerk::ct
