#include "algo/arrays/expr/grid.hpp"

#include <bit>
#include <cstdlib>

#include "support/arithmetic.hpp"

namespace kernwerk::arrays {
namespace {

constexpr std::size_t grid_header_words = 9;

/// For n below 2^63, n / divisor is (n + the upper half of n * reciprocal) >> shift. See Granlund and
/// Montgomery, "Division by invariant integers using multiplication".
std::uint64_t reciprocal_of(std::uint64_t divisor, std::uint64_t shift) {
  __extension__ using Wide = unsigned __int128;
  const std::uint64_t excess = (std::uint64_t{1} << shift) - divisor;
  return excess == 0 ? 1 : static_cast<std::uint64_t>((Wide{excess} << 64) / divisor) + 1;
}

}  // namespace

Grid::Grid(const Shape& shape, std::size_t operands) : operands_{operands}, rank_{shape.size()} {
  // One more row than axes, for split().
  rows_.resize((axis_rows + rank_ + 1) * operands);
  std::fill(rows_.begin(), rows_.end(), 0);
  for (std::size_t axis = 0; axis < rank_; ++axis) axes_[axis] = {shape[rank_ - 1 - axis], axis_rows + axis};
}

void Grid::place(std::size_t operand, const Shape& shape, const Strides& strides, std::size_t first) {
  row(first_row)[operand] = static_cast<std::int64_t>(first);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::size_t own = shape.size() - 1 - axis;
    if (shape[own] != 1) row(axes_[axis].row)[operand] = strides[own];
  }
}

std::size_t Grid::count(std::size_t begin, std::size_t end) const {
  std::size_t product = 1;
  for (std::size_t axis = begin; axis < end; ++axis) product *= length(axis);
  return product;
}

bool Grid::all_have_stride(std::size_t axis, std::int64_t wanted, std::size_t first_operand) const {
  return std::ranges::all_of(row(axes_[axis].row).subspan(first_operand),
                             [&](std::int64_t stride) { return stride == wanted; });
}

bool Grid::has_even_rows(std::size_t operand, std::size_t axis, std::size_t run) const {
  std::uint64_t bits = 0;
  for (std::size_t other = 0; other < rank_; ++other) {
    // Along a reduced axis, the output's strides count positions.
    if (other != axis && (operand != output || other >= reduced_))
      bits |= static_cast<std::uint64_t>(stride(other, operand));
  }
  return stride(axis, operand) == 1 && (bits & (run - 1)) == 0;
}

void Grid::split(std::size_t rows, std::size_t columns) {
  axes_[0].length = columns;
  axes_[rank_++] = {rows, axis_rows + 1};
  for (std::size_t operand = 0; operand < operands_; ++operand)
    row(axes_[1].row)[operand] = stride(0, operand) * static_cast<std::int64_t>(columns);
}

void Grid::move(std::size_t from, std::size_t to) {
  for (; from > to; --from) std::swap(axes_[from], axes_[from - 1]);
  for (; from < to; ++from) std::swap(axes_[from], axes_[from + 1]);
}

void Grid::count_positions() {
  for (std::size_t axis = 0; axis < reduced_; ++axis)
    row(axes_[axis].row)[output] = static_cast<std::int64_t>(count(0, axis));
}

void Grid::make_output_ascend() {
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    if (stride(axis, output) >= 0) continue;
    for (std::size_t operand = 0; operand < operands_; ++operand) {
      std::int64_t& step = row(axes_[axis].row)[operand];
      row(first_row)[operand] += step * static_cast<std::int64_t>(length(axis) - 1);
      step = -step;
    }
  }
}

std::size_t Grid::distance(std::size_t axis, std::size_t first_operand, std::size_t end_operand) const {
  std::size_t total = 0;
  for (std::size_t operand = first_operand; operand < end_operand; ++operand)
    total += static_cast<std::size_t>(std::abs(stride(axis, operand)));
  return total;
}

void Grid::sort(std::size_t begin, std::size_t end, std::size_t first_operand, std::size_t end_operand) {
  for (std::size_t axis = begin + 1; axis < end; ++axis) {
    const std::size_t own = distance(axis, first_operand, end_operand);
    std::size_t to = axis;
    while (to > begin && distance(to - 1, first_operand, end_operand) > own) --to;
    move(axis, to);
  }
}

bool Grid::continues(const Axis& faster, const Axis& slower) const {
  for (std::size_t operand = 0; operand < operands_; ++operand) {
    if (row(slower.row)[operand] != row(faster.row)[operand] * static_cast<std::int64_t>(faster.length))
      return false;
  }
  return true;
}

void Grid::collapse() {
  std::size_t remaining = 0, reduced = 0;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const Axis next = axes_[axis];
    if (next.length == 1) continue;
    const bool is_reduced = axis < reduced_;
    if (remaining > (is_reduced ? 0 : reduced) && continues(axes_[remaining - 1], next)) {
      axes_[remaining - 1].length *= next.length;
    } else {
      axes_[remaining++] = next;
    }
    if (is_reduced) reduced = remaining;
  }
  rank_ = remaining;
  reduced_ = reduced;
}

Grid::Cut Grid::cut(std::size_t axis, std::size_t size, bool spread, std::size_t step_row) {
  const std::size_t elements = length(axis), pieces = divide_up(elements, size);
  axes_[axis].length = pieces;
  if (pieces == 0) return {axis};
  for (std::size_t operand = 0; operand < operands_; ++operand) {
    std::int64_t& step = row(axes_[axis].row)[operand];
    row(step_row)[operand] = spread ? step * static_cast<std::int64_t>(pieces) : step;
    if (!spread) step *= static_cast<std::int64_t>(size);
  }
  if (spread) return {axis, elements % pieces, elements / pieces + 1, elements / pieces};
  return {axis, elements / size, size, elements % size};
}

void Grid::cut_runs(std::size_t axis, std::size_t run, bool spread) {
  x_ = cut(axis, run, spread, x_step_row);
}

void Grid::cut_tiles(std::size_t x, std::size_t width, std::size_t y, std::size_t height) {
  x_ = cut(x, width, false, x_step_row);
  y_ = cut(y, height, false, y_step_row);
}

std::size_t Grid::bytes_for(std::size_t operands) {
  return 8 * (grid_header_words + 3 * operands + max_rank * (3 + operands));
}

void Grid::write(Words& words) const {
  words.resize(bytes_for(operands_) / 8);
  std::int64_t* next = words.data();
  const auto put = [&](std::uint64_t word) { *next++ = static_cast<std::int64_t>(word); };
  const auto put_pair = [&](std::size_t a, std::size_t b) {
    *next++ =
        std::bit_cast<std::int64_t>(std::array{static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b)});
  };
  const auto put_row = [&](std::size_t index) { next = std::ranges::copy(row(index), next).out; };

  put_pair(rank_, reduced_);
  put(wide);
  put(turned);
  for (const Cut& side : {x_, y_}) {
    put(side.edge);
    put_pair(side.full, side.rest);
    put_pair(side.axis, 0);
  }
  for (const std::size_t index : {first_row, x_step_row, y_step_row}) put_row(index);
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const std::uint64_t divisor = std::max<std::size_t>(length(axis), 1), shift = std::bit_width(divisor - 1);
    put(divisor);
    put(reciprocal_of(divisor, shift));
    put_pair(shift, 0);
    put_row(axes_[axis].row);
  }
  std::fill(next, words.end(), 0);
}

std::size_t run_axis(const Grid& grid, std::size_t begin, std::size_t end, std::size_t least) {
  std::size_t best = begin;
  for (std::size_t axis = begin + 1; axis < end && grid.length(best) < least; ++axis) {
    if (grid.length(axis) > grid.length(best)) best = axis;
  }
  return best;
}

}  // namespace kernwerk::arrays
