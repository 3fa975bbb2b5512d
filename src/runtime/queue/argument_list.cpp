// kw::Argument, which owns what detail::Argument only refers to.

#include <fmt/format.h>

#include <kernwerk/queue.hpp>

#include "support/fail.hpp"

namespace kernwerk {
namespace {

/// Of which only the size is known.
constexpr detail::ElementType untyped(std::size_t bytes) { return {.lanes = 0, .size = bytes}; }

template <class T>
const T& object_of(const detail::Argument& view) {
  return *static_cast<const T*>(view.object);
}

}  // namespace

Argument::Argument(const detail::Argument& view) : kind_{view.kind}, element_{view.element} {
  switch (view.kind) {
    using Kind = detail::Argument::Kind;
    case Kind::value:
      object_.emplace<std::string>(static_cast<const char*>(view.object), view.element.size);
      break;
    case Kind::buffer:
      object_ = object_of<detail::Region>(view);
      break;
    case Kind::local:
      object_ = object_of<Size>(view);
      break;
    case Kind::image:
      object_ = object_of<Image>(view);
      break;
    case Kind::sampler:
      object_ = object_of<Sampler>(view);
      break;
    case Kind::texture:
      object_ = object_of<Texture>(view);
      break;
    case Kind::surface:
      object_ = object_of<Surface>(view);
      break;
    case Kind::null:
    case Kind::strided_array:
      break;
  }
}

detail::Argument detail::argument(const kernwerk::Argument& kept) {
  const auto* bytes = std::get_if<std::string>(&kept.object_);
  const auto address = [](const auto& object) -> const void* { return &object; };
  // A value that was moved from has lost its bytes.
  if (bytes && bytes->empty() && kept.kind_ == Argument::Kind::value) return {};
  return {kept.kind_, bytes ? bytes->data() : std::visit(address, kept.object_), kept.element_};
}

Argument Argument::value(DType dtype, const void* numbers, Size width) {
  if (!numbers) fail(ErrorKind::invalid_argument, "an argument's value is at a null pointer");
  if (width == 0 || width > 16)
    fail(ErrorKind::invalid_argument, "a vector has 1 to 16 numbers, not {}", std::size_t{width});
  const detail::ElementType& one = detail::element_of(dtype);
  return Argument{detail::Argument{
      detail::Argument::Kind::value, numbers, {one.scalar, one.lanes * width, one.size * width}}};
}

Argument Argument::local(DType dtype, Size count) {
  return Argument{detail::Argument{detail::Argument::Kind::local, &count, detail::element_of(dtype)}};
}

Argument Argument::raw_value(std::span<const std::byte> bytes) {
  if (bytes.empty()) fail(ErrorKind::invalid_argument, "an argument's value has no bytes");
  return Argument{detail::Argument{detail::Argument::Kind::value, bytes.data(), untyped(bytes.size())}};
}

Argument Argument::raw_buffer(const Buffer<std::byte>& bytes) { return region_of(bytes).as(untyped(1)); }

Argument Argument::raw_local(Size bytes) {
  return Argument{detail::Argument{detail::Argument::Kind::local, &bytes, untyped(1)}};
}

Event Queue::launch_with(const Kernel& kernel, const Range& range, std::span<const Argument> arguments,
                         const LaunchOptions& options) const {
  fmt::basic_memory_buffer<detail::Argument, 8> views;
  for (const Argument& argument : arguments) views.push_back(detail::argument(argument));
  return detail::launch(*this, kernel, range, options, {views.data(), views.size()});
}

}  // namespace kernwerk
