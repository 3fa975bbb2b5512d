#include "group/array_argument.hpp"

#include <algorithm>

#include "runtime/queue/arguments.hpp"

namespace kernwerk::group {

ArrayArgument::ArrayArgument(const detail::GroupArgument& argument, const backend::Function& function,
                             std::size_t index, std::size_t slices)
    : argument_{&argument}, index_{index} {
  const lang::Parameter& parameter = function.signature.parameters[index];
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorKind::invalid_argument, "{}: {}", detail::describe_parameter(function, index), reason);
  };
  kernel_element_ = parameter.element;
  written_ = parameter.kind == lang::ParameterKind::global_pointer && !parameter.read_only;
  const SplitOptions& split = argument.split;
  if (parameter.kind != lang::ParameterKind::global_pointer &&
      (is_split() || parameter.kind != lang::ParameterKind::constant_pointer)) {
    refuse(is_split() ? "only a __global pointer takes a split array" : "got an array");
  }
  if (written_ && !is_split())
    refuse("a replicated array needs a pointer to const, since no copy comes back");
  if (written_ && !argument.writable) refuse("the array is const, but the pointer is not");
  if (written_ && split.halo > 0) refuse("an array with a halo needs a pointer to const; write to another");
  if (!written_ && split.write_only) refuse("write_only needs a pointer that is not to const");
  if (!is_split() || slices == 0) return;

  const std::size_t element = argument.host.element.size;
  const std::size_t size = bytes() / element;
  const std::size_t per_slice = split.per_slice > 0 ? std::size_t{split.per_slice} : size / slices;
  if (split.per_slice == 0 && (size == 0 || size % slices != 0)) {
    refuse(fmt::format("{} elements do not divide into {} slices; say how many there are per_slice", size,
                       slices));
  }
  // The last slice may be short: a row without its padding.
  if (size == 0 || (size - 1) / per_slice < slices - 1) {
    refuse(fmt::format("{} elements are too few for {} slices of {}", size, slices, per_slice));
  }
  slice_bytes_ = std::min(per_slice, size) * element;
  halo_bytes_ = std::min<std::size_t>(split.halo, size / per_slice + 1) * slice_bytes_;
}

HostPart ArrayArgument::part(std::size_t first, std::size_t count) const {
  const std::size_t own = first * slice_bytes_;
  const std::size_t start = own - std::min(own, halo_bytes_);
  const std::size_t end = is_split() ? std::min(own + count * slice_bytes_ + halo_bytes_, bytes()) : bytes();
  const std::span touched{data() + start, end - start};
  return {.array = {data(), bytes()},
          .element = kernel_element_,
          .touched = touched,
          .written = written_ ? touched : std::span<std::byte>{},
          .needs_upload = !argument_->split.write_only};
}

bool ArrayArgument::races_with(const ArrayArgument& other) const {
  const bool overlap =
      std::less{}(data(), other.data() + other.bytes()) && std::less{}(other.data(), data() + bytes());
  return (written_ || other.written_) && overlap && !is_same_split(other);
}

bool ArrayArgument::is_same_split(const ArrayArgument& other) const {
  return is_split() && other.is_split() && data() == other.data() && bytes() == other.bytes() &&
         slice_bytes_ == other.slice_bytes_ && halo_bytes_ == other.halo_bytes_;
}

}  // namespace kernwerk::group
