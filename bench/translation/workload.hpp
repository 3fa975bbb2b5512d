#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "measure/timing.hpp"

namespace kernwerk::bench {

/// 32-bit values of any type.
using Words = std::vector<std::uint32_t>;

struct LocalBytes {
  std::size_t bytes;
};

/// RGBA with 8 bits a channel.
struct SquareImage {
  std::size_t side;
  Words pixels;
};

struct Workload {
  std::string kernel;
  std::vector<std::size_t> global;
  std::vector<std::size_t> group;  ///< Empty leaves it to the runtime.
  std::vector<std::variant<Words, int, float, LocalBytes, SquareImage>> arguments;
  double tolerance;  ///< For floats, relative to the largest result; 0 asks for the same bits.
};

/// A workload that is set up on a device.
struct Contender {
  Timed timed;
  std::function<Words()> result;
};

/// Builds `source` as it is, with nothing but OpenCL's own calls, for the OpenCL device of that name.
std::function<Contender(const Workload&)> raw_opencl(const std::string& device_name, std::string_view source);

}  // namespace kernwerk::bench
