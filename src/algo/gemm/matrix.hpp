#pragma once

#include <string>

#include <kernwerk/matrix.hpp>
#include <kernwerk/queue.hpp>

#include "runtime/memory/arrays.hpp"

namespace kernwerk {

/// For messages: "3 rows by 4 columns", or "a batch of 5 of 3 rows by 4 columns".
std::string shape_text(const detail::MatrixView& matrix);

/// Throws unless the queue's device can compute with it. `what` names it: "gemm: matrix A".
void require_usable(const Queue& queue, const Array& matrix, std::string_view what);

}  // namespace kernwerk
