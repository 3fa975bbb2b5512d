#pragma once

#include "loops/run/call.hpp"

namespace kernwerk::loops {

/// Iterations of one axis.
struct Stretch {
  int axis = -1;  ///< -1 for the whole task.
  std::size_t first = 0;
  std::size_t count = 0;
};

/// For each part of the reductions, a value from each group.
struct Partials {
  std::vector<Region> values;
  std::size_t count = 0;
};

/// Starts a task's kernels, in the form and with the range that suit a device.
class Launcher {
 public:
  using Memory = std::function<Region(const Object&)>;

  Launcher(const Call& call, const Task& task);

  struct Started {
    Event event;
    Partials partials;
    bool sets_flag = false;
  };

  Started start(const Queue& queue, const Memory& memory, const Stretch& stretch = {}) const;
  Event finish(const Queue& queue, const Memory& memory, const Partials& partials) const;

  /// By axis: its iterations, or the most that it has.
  const std::vector<std::size_t>& trips() const { return trips_; }

 private:
  using Triple = std::array<std::size_t, 3>;

  struct Geometry {
    Triple first{};
    Triple end{1, 1, 1};
    Triple block{1, 1, 1};
    Triple size{1, 1, 1};
    std::optional<Triple> group;
    std::size_t wavefront = 0;
  };

  struct Built {
    const KernelText& text;
    Kernel kernel;
  };

  /// Launches the iterations from `geometry.first` to before `geometry.end`.
  Started start_range(const Queue& queue, const Memory& memory, Geometry geometry, int cut_axis = -1) const;
  void for_each_wavefront(Geometry whole, const std::function<void(const Geometry&)>& run) const;
  void for_each_side_of_pivots(const Geometry& whole, const std::function<void(const Geometry&)>& run) const;
  Form choose_form(const Device& device, const Triple& size) const;
  std::size_t team_trips() const;
  void form_blocks(Geometry& geometry, std::size_t units) const;
  void form_groups(Geometry& geometry, Form form, std::size_t units, std::size_t largest) const;
  Built build(const Context& context, const Style& style) const;
  Event launch(const Queue& queue, const Built& built, const Geometry& geometry, const Memory& memory,
               const Partials& partials) const;

  const Call& call_;
  const Plan& plan_;
  const Task& task_;
  std::vector<std::size_t> trips_;
};

}  // namespace kernwerk::loops
