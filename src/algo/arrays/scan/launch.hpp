#pragma once

// The launches of scans, on an in-order queue. Nothing is checked.

#include "algo/arrays/expr/input.hpp"

namespace kernwerk::arrays {

struct ScanJob {
  const Input& input;  ///< Not empty.
  std::string_view code;
  const void* identity;
};

/// Along an axis of `length` whose elements lie `step` apart, into contiguous memory. The input is flat.
void launch_scan(const Queue& queue, const ScanJob& job, const Region& output, bool inclusive,
                 std::size_t length, std::size_t step);

/// The input is the marks of the elements to keep, and its second term is the elements.
void launch_compaction(const Queue& queue, const ScanJob& job, const Region& output, const Region& count);

}  // namespace kernwerk::arrays
