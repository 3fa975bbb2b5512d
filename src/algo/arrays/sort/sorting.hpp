#pragma once

// The launches of sorts, on an in-order queue. Nothing is checked.

#include <initializer_list>

#include "algo/arrays/expr/input.hpp"

namespace kernwerk::arrays {

/// Keys and values as words. Without values, that region is empty.
struct Records {
  Region keys;
  Region values;

  bool has_values() const { return values.bytes > 0; }
  Records view(std::size_t first, std::size_t count) const {
    return {keys.view(first, count), has_values() ? values.view(first, count) : values};
  }
};

/// Lines that follow each other in memory, to be sorted in place.
struct SortJob {
  Records records;
  std::size_t lines;
  std::size_t length;  ///< At least 2.
  DType key_type;
  bool descending;

  /// As in digits.clh.
  std::uint64_t flip() const;

  /// Of a file below src/algo/arrays that includes digits.clh.
  Kernel kernel(const Context& context, std::string_view file, std::string_view name,
                std::initializer_list<Setting> settings) const;
};

/// Needs a copy of the records as workspace.
void radix_sort(const Queue& queue, const SortJob& job);

}  // namespace kernwerk::arrays
