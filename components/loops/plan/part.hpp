#pragma once

#include <span>

#include "loops/plan/plan.hpp"

namespace kernwerk::loops {

/// A nest of no more iterations may run on one work-item.
inline constexpr double most_serial_trips = 32;

/// Some pieces, seen within one iteration of the `level` outermost loops around them.
class Part {
 public:
  Part(const Plan& plan, Pieces pieces, std::size_t level);

  /// The piece that the node lies in, or those that need it around or before them.
  std::span<const std::size_t> owners(std::size_t node) const;
  Part inside(std::size_t loop) const;
  /// The loops past `level` that hold every piece, outermost first.
  std::vector<std::size_t> common_loops() const;

  /// Those over the outermost common loop.
  std::vector<Reduction> reductions() const;
  /// What divides the distance, in a common loop, of any two iterations that must share a work-item.
  Polynomial period(std::size_t loop, const std::vector<Reduction>& reductions) const;
  /// The smallest sets of pieces that can have the outermost common loop to themselves, in a right order.
  std::vector<Pieces> components() const;

  /// How far apart in memory neighbouring iterations of `loop` are, over the accesses in the node `within`.
  double scatter(std::size_t loop, std::size_t within) const;

  const Plan& plan;
  const Pieces pieces;
  const std::size_t level;
  std::vector<std::size_t> accesses;
  std::vector<const Dependence*> dependences;

 private:
  bool is_fixed(const Access& access) const;
};

/// How often the statements in the pieces run, by the model's guesses.
double work_in(const Plan& plan, std::span<const std::size_t> pieces);

bool is_in(const std::vector<Reduction>& reductions, std::size_t access);

/// Puts first the axis whose neighbours lie closest in memory. They come innermost first.
void sort_by_scatter(const Part& part, std::vector<Axis>& axes);

/// At most three of the common loops, with first the one whose neighbours lie closest in memory.
std::vector<Axis> choose_axes(const Part& part, const std::vector<Reduction>& reductions);

/// Fills in what follows from the task's pieces and axes.
void complete_task(const Plan& plan, Task& task);

}  // namespace kernwerk::loops
