#pragma once

#include <string>

#include <kernwerk/matrix.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

/// For messages: "3 rows by 4 columns", or "a batch of 5 of 3 rows by 4 columns".
std::string shape_text(const detail::MatrixView& matrix);

/// Whether they have a byte in common. Blocks that lie side by side in one buffer have none.
bool share_elements(const detail::MatrixView& a, const detail::MatrixView& b);

/// Throws unless the queue's device can compute with it. `what` names it: "gemm: matrix A".
void require_usable(const Queue& queue, const detail::MatrixView& matrix, std::string_view what);

/// Throws unless every element has its own place and is stored as it reads. `what` names it: "gemm: matrix
/// C".
void require_writable(const detail::MatrixView& matrix, std::string_view what);

}  // namespace kernwerk
