#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include <kernwerk/shape.hpp>

#include "algo/arrays/expr/formula.hpp"

namespace kernwerk::arrays {

/// The axes that a kernel walks, and where each of its operands lies along them. Unlike in a Shape, the
/// fastest axis is the first. expr/grid.clh is the kernel's side, and docs/internals/layouts.md explains
/// both.
class Grid {
 public:
  /// The operand that is written. Those that are read follow it.
  static constexpr std::size_t output = 0;

  using Words = SmallVector<std::int64_t, 128>;

  /// All strides start as 0.
  Grid(const Shape& shape, std::size_t operands);

  /// Broadcasts the operand to the grid's shape. This comes before any change to the axes.
  void place(std::size_t operand, const Shape& shape, const Strides& strides, std::size_t first);

  std::size_t operands() const { return operands_; }
  std::size_t rank() const { return rank_; }
  std::size_t length(std::size_t axis) const { return axes_[axis].length; }
  std::int64_t stride(std::size_t axis, std::size_t operand) const { return row(axes_[axis].row)[operand]; }
  /// The product of the lengths of the axes from `begin` to before `end`.
  std::size_t count(std::size_t begin, std::size_t end) const;

  /// The axes before this one are reduced, and the others kept.
  std::size_t reduced() const { return reduced_; }

  /// Whether every operand from `first_operand` on has this stride.
  bool all_have_stride(std::size_t axis, std::int64_t wanted, std::size_t first_operand) const;

  /// Whether an operand's elements touch along `axis`, and its rows start whole runs apart.
  bool has_even_rows(std::size_t operand, std::size_t axis, std::size_t run) const;
  std::int64_t first(std::size_t operand) const { return row(first_row)[operand]; }

  // Changing the order in which elements are met.

  /// Reads a grid of one axis as a row-major matrix.
  void split(std::size_t rows, std::size_t columns);
  /// Moves an axis to another place, and keeps the order of the others.
  void move(std::size_t from, std::size_t to);
  /// Makes a kept axis the slowest of the reduced ones.
  void reduce(std::size_t axis) { move(axis, reduced_++); }
  /// Gives the output, along the reduced axes, the strides of an element's position among them.
  void count_positions();
  /// Turns the axes along which the output runs backwards.
  void make_output_ascend();
  /// Sorts some axes, stably, by the distances of the operands from `first_operand` to before `end_operand`.
  void sort(std::size_t begin, std::size_t end, std::size_t first_operand, std::size_t end_operand);
  /// The sum of the sizes of those operands' strides.
  std::size_t distance(std::size_t axis, std::size_t first_operand, std::size_t end_operand) const;

  // Changing only the axes.

  /// Drops the axes of length 1, and joins neighbours that every operand walks as one.
  void collapse();
  /// Adds a slowest axis of length 1.
  void add_axis() { axes_[rank_++] = {1, zero_row}; }

  // Cutting axes into the pieces that work-items take. The axis then counts pieces.

  /// Runs of `run` elements. Those of a run are neighbours, or else `spread` evenly over the axis, so that
  /// neighbouring runs have neighbouring elements.
  void cut_runs(std::size_t axis, std::size_t run, bool spread);
  /// Tiles of `width` elements along the axis `x`, by `height` along `y`.
  void cut_tiles(std::size_t x, std::size_t width, std::size_t y, std::size_t height);

  /// Bits by operand: whether its runs are moved as words, and whether it is read along y.
  std::uint64_t wide = 0, turned = 0;

  /// The struct Grid of grid.clh.
  static std::size_t bytes_for(std::size_t operands);
  void write(Words& words) const;

 private:
  struct Axis {
    std::size_t length;
    std::size_t row;  ///< Of its strides.
  };
  /// An axis that has been cut. Pieces before `edge` have `full` elements, and the others `rest`.
  struct Cut {
    std::size_t axis = max_rank, edge = 0, full = 0, rest = 0;
  };
  enum : std::size_t { first_row, x_step_row, y_step_row, zero_row, axis_rows };

  std::span<std::int64_t> row(std::size_t index) { return {rows_.data() + index * operands_, operands_}; }
  std::span<const std::int64_t> row(std::size_t index) const {
    return {rows_.data() + index * operands_, operands_};
  }
  bool continues(const Axis& faster, const Axis& slower) const;
  Cut cut(std::size_t axis, std::size_t size, bool spread, std::size_t step_row);

  std::size_t operands_;
  std::size_t rank_;
  std::size_t reduced_ = 0;
  std::array<Axis, max_rank> axes_{};
  Cut x_, y_;
  SmallVector<std::int64_t, 64> rows_;  ///< Each has a number for every operand.
};

/// The axis among some that runs should go along: the first, unless it is shorter than `least` and another is
/// longer.
std::size_t run_axis(const Grid& grid, std::size_t begin, std::size_t end, std::size_t least);

}  // namespace kernwerk::arrays
