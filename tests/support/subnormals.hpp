#pragma once

#include <limits>

#include "support/devices.hpp"

namespace kernwerk::test {

/// Whether built-in functions take subnormal floats for zero, as OpenCL allows. The report then says what was
/// left out.
inline bool leaves_out_subnormals(const Queue& queue) {
  const Program program =
      Program::from_source(queue.context(), "kernel void halve(global float* x) { *x = ldexp(*x, -1); }");
  const Buffer<float> values{queue.context(), std::vector{std::numeric_limits<float>::min()}};
  queue.launch(program.kernel("halve"), Range{1}, values);
  return leaves_out(queue.read(values)[0] == 0, "subnormal floats, which built-in functions take for zero");
}

}  // namespace kernwerk::test
