#pragma once

// The array algorithms on random data with a check of their result, for the tuner and the benchmarks.

#include <cstdint>
#include <functional>
#include <vector>

#include "measure/tuner.hpp"

namespace kernwerk::arrays {

enum class Task { copy, expression, sum, scan, sort_keys, sort_pairs, uniform, normal };

enum class Keys { random, nearly_sorted, few_distinct };

/// Its elements have 32 bits. Scans and sorts are of unsigned integers, and the rest of floats.
struct Workload {
  Workload(const Queue& queue, Task task, std::size_t count, Keys keys = Keys::random);

  /// Undoes a sort, and does nothing for other tasks.
  void restore() const;
  void run() const;

  /// Spoils the output, calls `compute` on restored data, and throws unless the output is then right.
  void check(std::string_view who, const std::function<void()>& compute) const;

  /// Read plus written, if each element is touched once.
  std::size_t bytes() const;

  Queue queue;
  Task task;
  std::size_t count;
  Buffer<std::uint32_t> input;   ///< An expression's three arrays follow one another.
  Buffer<std::uint32_t> output;  ///< Sorts work in it.
  Buffer<std::uint32_t> values;

 private:
  bool is_right() const;
};

/// What `kernwerk tune` searches of the array algorithms on this device.
std::vector<Tunable> tunables(const Queue& queue);

}  // namespace kernwerk::arrays
