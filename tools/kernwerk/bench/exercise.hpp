#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kernwerk/queue.hpp>

#include "bench/results.hpp"

namespace kernwerk::command {

/// Work that is ready to be repeated. The amounts are those of one call.
struct Exercise {
  std::string unit;
  double amount = 0;  ///< In the unit, times a second.
  double operations = 0;
  double bytes = 0;  ///< The least that must cross the memory bus.
  std::function<void()> start;
  std::function<bool()> is_right;
  std::string_view arithmetic = float_ceiling;
  double work_per_operation = 1;  ///< In that arithmetic.
};

struct Benchmark {
  std::string family;  ///< What the command line names.
  std::string name;
  /// Nothing if the device lacks the means.
  std::function<std::optional<Exercise>(const Queue&)> prepare;
};

inline double real(std::size_t count) { return static_cast<double>(count); }

std::vector<Benchmark> ceilings();
std::vector<Benchmark> algorithms();

/// Elements of an array that is well past the caches and fits the device: a power of four.
std::size_t array_size(const Device& device);

Exercise tensor_product(const Queue& queue);
bool has_tensor_cores(const Device& device);

}  // namespace kernwerk::command
