#include "runtime/memory/arrays.hpp"

#include <cstdlib>
#include <span>

#include "runtime/library.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

/// Up to `most` steps of `bytes` each.
struct ByteSteps {
  std::size_t bytes;
  std::size_t most;
};

/// The ways to get from an array's lowest byte to any other, or back from its highest.
void add_steps(const Array& array, std::vector<ByteSteps>& steps) {
  const std::size_t size = element_of(array).size;
  steps.push_back({1, size - 1});
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] == 1 || array.strides()[axis] == 0) continue;
    steps.push_back(
        {static_cast<std::size_t>(std::abs(array.strides()[axis])) * size, array.shape()[axis] - 1});
  }
}

/// Shortest first. Steps that leave no gap between them become one kind.
std::vector<ByteSteps> merged_steps(std::vector<ByteSteps> steps) {
  std::ranges::sort(steps, {}, &ByteSteps::bytes);
  std::vector<ByteSteps> merged;
  for (const ByteSteps& next : steps) {
    const std::size_t unit = merged.empty() ? 0 : merged.back().bytes;
    if (unit != 0 && next.bytes % unit == 0 && next.bytes / unit <= merged.back().most + 1) {
      merged.back().most += next.bytes / unit * next.most;
    } else {
      merged.push_back(next);
    }
  }
  return merged;
}

/// Whether some of the steps add up to `distance`, or the search has used up its `tries`.
bool steps_can_cover(std::span<const ByteSteps> steps, std::size_t distance, std::size_t& tries) {
  if (steps.empty()) return distance == 0;
  const ByteSteps& longest = steps.back();
  const auto shorter = steps.first(steps.size() - 1);
  std::size_t reach = 0;
  for (const ByteSteps& step : shorter) reach += step.bytes * step.most;
  const std::size_t most = std::min(longest.most, distance / longest.bytes);
  for (std::size_t taken = divide_up(distance - std::min(distance, reach), longest.bytes); taken <= most;
       ++taken) {
    if (--tries == 0 || steps_can_cover(shorter, distance - taken * longest.bytes, tries)) return true;
  }
  return false;
}

/// Whether each axis steps over all that the axes with shorter strides reach.
bool axes_nest(const Array& array) {
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] == 1) continue;
    const std::ptrdiff_t stride = std::abs(array.strides()[axis]);
    std::ptrdiff_t reach = 0;
    for (std::size_t other = 0; other < array.rank(); ++other) {
      if (other == axis || array.shape()[other] == 1) continue;
      const std::ptrdiff_t step = std::abs(array.strides()[other]);
      if (step <= stride) reach += step * static_cast<std::ptrdiff_t>(array.shape()[other] - 1);
    }
    if (reach >= stride) return false;
  }
  return true;
}

}  // namespace

Array temporary_array(const Queue& queue, const detail::ElementType& element, const Shape& shape) {
  return {detail::temporary(queue, element, element_count(shape)), element, shape, row_major_strides(shape),
          0};
}

bool share_elements(const Array& a, const Array& b) {
  if (!overlap(span_of(a), span_of(b))) return false;
  // Steps up from the lowest byte of one must meet steps down from the highest byte of the other.
  std::vector<ByteSteps> steps;
  add_steps(a, steps);
  add_steps(b, steps);
  const std::size_t highest = location_of(span_of(b)).address + span_of(b).bytes - 1;
  std::size_t tries = std::size_t{1} << 24;
  return steps_can_cover(merged_steps(std::move(steps)), highest - location_of(span_of(a)).address, tries);
}

bool same_elements(const Array& a, const Array& b) {
  if (a.shape() != b.shape() || element_of(a).size != element_of(b).size) return false;
  if (a.empty()) return true;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] != 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return location_of(span_of(a)) == location_of(span_of(b));
}

bool repeats_elements(const Array& array) {
  if (array.empty() || axes_nest(array)) return false;
  // Two indices that meet differ first at some axis, and would meet too if the lesser were 0 there.
  const Array front = array.at(0, 0);
  return share_elements(front, array.slice(0, {1})) || repeats_elements(front);
}

void require_writable(const Queue& queue, const Array& array, std::string_view what) {
  if (array.empty()) return;
  require_context(queue, span_of(array), what);
  if (repeats_elements(array)) {
    fail(ErrorKind::invalid_argument,
         "{} cannot be written: in the shape {} with strides {}, its elements overlap", what,
         tuple_text(array.shape()), tuple_text(array.strides()));
  }
}

}  // namespace kernwerk
