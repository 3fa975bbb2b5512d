#pragma once

#include <kernwerk/buffer.hpp>
#include <kernwerk/device.hpp>
#include <kernwerk/error.hpp>
#include <kernwerk/event.hpp>
#include <kernwerk/gemm.hpp>
#include <kernwerk/image.hpp>
#include <kernwerk/matrix.hpp>
#include <kernwerk/pipeline.hpp>
#include <kernwerk/program.hpp>
#include <kernwerk/queue.hpp>
#include <kernwerk/range.hpp>
#include <kernwerk/solve.hpp>

namespace kernwerk {

/// Of the library that is loaded, as in "0.1.0".
KERNWERK_API const char* version();

}  // namespace kernwerk
