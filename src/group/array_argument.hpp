#pragma once

#include "group/chunk_memory.hpp"

namespace kernwerk::group {

/// A host array that a kernel takes, and which part of it each chunk needs.
class ArrayArgument {
 public:
  /// `slices` counts up to the range's end. It throws if the argument does not suit the parameter.
  ArrayArgument(const detail::GroupArgument& argument, const backend::Function& function, std::size_t index,
                std::size_t slices);

  /// The slices with their halo; of a replicated array, all of it.
  HostPart part(std::size_t first, std::size_t count) const;

  const detail::ElementType& host_element() const { return argument_->host.element; }
  bool is_split() const { return argument_->kind == detail::GroupArgument::Kind::split; }
  std::size_t slice_bytes() const { return slice_bytes_; }
  std::size_t halo_bytes() const { return halo_bytes_; }
  std::size_t bytes() const { return argument_->host.host_bytes; }
  std::size_t index() const { return index_; }

  /// Whether one device could write what another reads or writes through `other`.
  bool races_with(const ArrayArgument& other) const;
  /// Whether both are one array, cut alike. They then share their parts, so that they still alias.
  bool is_same_split(const ArrayArgument& other) const;

 private:
  std::byte* data() const { return static_cast<std::byte*>(argument_->host.host); }

  const detail::GroupArgument* argument_;
  std::size_t index_;
  detail::ElementType kernel_element_;
  bool written_;
  std::size_t slice_bytes_ = 0;
  std::size_t halo_bytes_ = 0;
};

}  // namespace kernwerk::group
