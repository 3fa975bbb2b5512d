#pragma once

// What the host does, and what each kernel does.

#include <memory>

#include "loops/analyze/dependences.hpp"

namespace kernwerk::loops {

/// Nodes, in order, that are work and are never taken apart. The open control around them is repeated by each
/// kernel that has some.
using Pieces = std::vector<std::size_t>;

/// The updates of one place by one operation.
struct Reduction {
  Operation operation = Operation::none;
  std::vector<std::size_t> accesses;
};

/// A loop whose iterations go to different work-items.
struct Axis {
  std::size_t loop = 0;
  Polynomial period;  ///< Iterations so far apart form a chain; 0 if all are independent.
  /// The one iteration that others depend on. It gets a launch of its own, between those before and after it.
  std::optional<Polynomial> pivot;
  Number slope = 0;  ///< How many wavefronts later each iteration comes than the one before.
};

/// A loop inside a work-item whose iterations could run in any order.
struct FreeLoop {
  std::vector<Reduction> reductions;
  bool only_sums = false;      ///< It is innermost and long, and changes nothing but sums of floats.
  bool is_repeatable = true;   ///< Nothing that it changes outlives it, but for its reductions.
  bool is_contiguous = false;  ///< It walks through each buffer in short steps.
  bool is_for_team = false;    ///< A group can share out its iterations.
};

/// One kernel. With no axis, it has one work-item.
struct Task {
  std::string name;
  Pieces pieces;
  std::size_t level = 0;              ///< How many of the counted loops around it are the host's.
  bool is_test = false;               ///< It only evaluates the condition of its one piece.
  std::vector<Axis> axes;             ///< Dimension 0 first.
  std::vector<Reduction> reductions;  ///< Over all work-items; a second kernel finishes them.
  /// If set, the kernel is launched once for each wavefront. A work-item runs one iteration of this loop: the
  /// wavefront's number, less each axis's counter times its slope.
  std::optional<std::size_t> swept_loop;

  std::vector<std::size_t> accesses;
  std::set<const Object*> own;  ///< The local variables that no other kernel needs.
  std::map<std::size_t, FreeLoop> free_loops;
  bool team_coalesces = false;  ///< A group for each iteration reads memory better than a work-item for each.
  bool team_talks = false;      ///< Its work-items would meet in a buffer.

  bool has_team() const;
  /// Whether it takes several launches, by pivots or wavefronts.
  bool has_phases() const;
};

struct Step {
  enum class Kind { launch, loop, branch, swap };

  Kind kind = Kind::launch;
  std::size_t node = 0;
  std::shared_ptr<Task> task;  ///< Of a loop or branch, the test that the host cannot make.
  Pieces pieces;               ///< Of a loop.
  std::vector<Step> body;
  std::vector<Step> other;  ///< The `else`, or what steps a loop that is not counted.
};

struct Plan {
  Plan(const Routine& routine, const Premises& premises);

  const Node& node(std::size_t index) const { return model.nodes[index]; }
  const Access& target(const Reduction& reduction) const { return model.accesses[reduction.accesses[0]]; }

  Model model;
  std::vector<Dependence> dependences;
  std::vector<Step> steps;
  std::vector<const Task*> tasks;
  /// Where a kernel leaves the outcome of its test, or the StmtKind of the jump that it met.
  Object flag{"flag", lang::int_type()};
};

/// A line for each loop: what became of it, and why.
std::string explain(const Plan& plan);

/// Names the first loop nest that would run on a single work-item, and the accesses that force it to. Empty
/// if there is none.
std::string refusal(const Plan& plan);

/// "'a[i]' (line 4)"
std::string describe(const Plan& plan, const Access& access);

}  // namespace kernwerk::loops
