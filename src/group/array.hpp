#pragma once

#include "group/state.hpp"

namespace kernwerk::group {

/// A host array that a kernel takes, and how its parts reach the devices.
class Array {
 public:
  /// `slices` counts up to the range's end. It throws if the argument does not suit the parameter.
  Array(const detail::GroupArgument& argument, const backend::Function& function, std::size_t index,
        std::size_t slices);

  /// What of the array a device holds, under the indices of the whole.
  struct Part {
    detail::Region whole;   ///< For the kernel. It starts before the memory does.
    detail::Region memory;  ///< The part itself.
    detail::Place host;
    bool in_place = false;
  };

  /// The slices and their halo, where they lie or in `slot`. An empty slot gets room for `most` slices.
  Part place(const Queue& queue, std::size_t first, std::size_t count, detail::Region& slot,
             std::size_t most) const;

  bool is_split() const { return argument_->kind == detail::GroupArgument::Kind::split; }
  bool is_read() const { return !argument_->split.write_only; }
  bool is_written() const { return written_; }
  std::size_t slice_bytes() const { return slice_bytes_; }
  std::size_t halo_bytes() const { return halo_bytes_; }
  std::size_t bytes() const { return argument_->host.host_bytes; }
  std::size_t index() const { return index_; }

  /// Whether one device could write what another reads or writes through `other`.
  bool races_with(const Array& other) const;
  /// Whether both are one array, cut alike. They then share their parts, so that they still alias.
  bool is_same_split(const Array& other) const;

 private:
  std::byte* data() const { return static_cast<std::byte*>(argument_->host.host); }

  const detail::GroupArgument* argument_;
  std::size_t index_;
  std::size_t alignment_;
  bool written_;
  std::size_t slice_bytes_ = 0;
  std::size_t halo_bytes_ = 0;
};

}  // namespace kernwerk::group
