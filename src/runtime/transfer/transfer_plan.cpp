#include "runtime/transfer/transfer_plan.hpp"

#include "backend/element_types.hpp"
#include "runtime/transfer/box.hpp"

namespace kernwerk::detail {
namespace {

using backend::Triple;

/// a * b + c, or SIZE_MAX if that is more: such a box fits nowhere.
std::size_t multiply_add(std::size_t a, std::size_t b, std::size_t c = 0) {
  std::size_t result = 0;
  return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) ? SIZE_MAX
                                                                                             : result;
}

const backend::ImageShape& shape_of(const Image& image) { return Access::state(image).native->shape; }

std::size_t bytes_in(const Place& place) { return place.region ? place.region->bytes : place.host_bytes; }

/// The bytes of what a box counts: an element, or a pixel.
std::size_t unit_of(const Place& from, const Place& to) {
  if (!from.image && !to.image) {
    if (from.element.scalar != to.element.scalar || from.element.size != to.element.size) {
      fail(ErrorKind::invalid_argument, "cannot copy {} to {}", backend::name_of(from.element),
           backend::name_of(to.element));
    }
    return from.element.size;
  }
  const backend::ImageShape& shape = shape_of(from.image ? *from.image : *to.image);
  const Place& other = from.image ? to : from;
  const backend::ChannelInfo& channel = backend::info_of(shape.format.type);
  if (other.image) {
    if (other.image->format() != shape.format)
      fail(ErrorKind::invalid_argument, "the images differ in format");
  } else if (other.element.scalar == Scalar::none
                 ? other.element.size != shape.pixel_bytes()
                 : other.element.scalar != channel.storage || shape.pixel_bytes() % other.element.size != 0) {
    fail(ErrorKind::invalid_argument, "pixels of {} {} channels cannot be copied as {}",
         shape.format.channels, channel.name, backend::name_of(other.element));
  }
  return shape.pixel_bytes();
}

bool is_default(const Window& window) {
  return (window.origin.x | window.origin.y | window.origin.z | window.row_pitch | window.slice_pitch) == 0;
}

Triple box_of(const Place& from, const Place& to, const CopyOptions& options, std::size_t unit) {
  if (options.box) return {(*options.box)[0], (*options.box)[1], (*options.box)[2]};
  if (!is_default(options.from) || !is_default(options.to)) {
    fail(ErrorKind::invalid_argument, "a copy with windows needs a box");
  }
  const auto whole = [&](const Place& place) {
    return place.image ? shape_of(*place.image).extent : Triple{bytes_in(place) / unit, 1, 1};
  };
  const auto bytes = [&](const Place& place) {
    const Triple box = whole(place);
    return place.image ? box[0] * box[1] * box[2] * unit : bytes_in(place);
  };
  if (bytes(from) != bytes(to)) {
    const std::size_t element = std::max<std::size_t>(from.image ? to.element.size : from.element.size, 1);
    fail(ErrorKind::invalid_argument, "cannot copy {} elements to {}: use a view or a box",
         bytes(from) / element, bytes(to) / element);
  }
  return whole(from.image ? from : to);
}

Side image_side(const Image& image, const Window& window, const Triple& box, std::string_view role) {
  const ImageState& state = Access::state(image);
  const Triple& size = state.native->shape.extent;
  const Triple origin{window.origin.x, window.origin.y, window.origin.z};
  if (window.row_pitch != 0 || window.slice_pitch != 0) {
    fail(ErrorKind::invalid_argument, "the {} is an image, whose window takes no pitch", role);
  }
  for (std::size_t d = 0; d < 3; ++d) {
    if (multiply_add(box[d], 1, origin[d]) <= size[d]) continue;
    fail(ErrorKind::invalid_argument,
         "a box of {}x{}x{} at ({}, {}, {}) does not fit in the {}, an image of {}x{}x{}", box[0], box[1],
         box[2], origin[0], origin[1], origin[2], role, size[0], size[1], size[2]);
  }
  const std::size_t pixel = state.native->shape.pixel_bytes();
  if (!state.pixels.memory) {
    return {{.image = state.native.get(), .origin = {origin[0] * pixel, origin[1], origin[2]}}, {}, &image};
  }
  const Region pixels = state.pixels.as({.size = pixel}).view(origin[0], box[0]);
  return {packed({.memory = pixels.memory->native.get(), .offset = pixels.offset}, {pixels.bytes, 1, 1}),
          pixels};
}

Side array_side(const OpenDevice& open_device, const Place& place, const Window& window, const Triple& box,
                std::size_t unit, std::string_view role) {
  const std::size_t row = window.row_pitch != 0 ? std::size_t{window.row_pitch} : box[0];
  const std::size_t slice =
      window.slice_pitch != 0 ? std::size_t{window.slice_pitch} : multiply_add(row, box[1]);
  const auto& [x, y, z] = window.origin;
  const bool has_rows = box[1] > 1 || box[2] > 1 || y > 0 || z > 0;
  const bool has_slices = box[2] > 1 || z > 0;
  if ((has_rows && multiply_add(box[0], 1, x) > row) ||
      (has_slices && multiply_add(multiply_add(box[1], 1, y), row) > slice)) {
    fail(ErrorKind::invalid_argument,
         "a box of {}x{}x{} at ({}, {}, {}) does not fit in the {}'s rows of {} and slices of {}", box[0],
         box[1], box[2], x + 0, y + 0, z + 0, role, row, slice);
  }
  const std::size_t first = multiply_add(z, slice, multiply_add(y, row, x));
  const std::size_t span = multiply_add(box[2] - 1, slice, multiply_add(box[1] - 1, row, box[0]));
  const std::size_t size = bytes_in(place) / unit;
  if (multiply_add(span, 1, first) > size) {
    fail(ErrorKind::invalid_argument, "a box of {}x{}x{} at ({}, {}, {}) ends past the {}'s {} elements",
         box[0], box[1], box[2], x + 0, y + 0, z + 0, role, size);
  }

  Side side{.owner = place.owner};
  // Pitches that are never stepped over may be anything, and could overflow.
  side.endpoint.row_pitch = (box[1] > 1 ? row : box[0]) * unit;
  side.endpoint.slice_pitch = box[2] > 1 ? slice * unit : side.endpoint.row_pitch * box[1];
  if (!place.region) {
    side.endpoint.host = static_cast<std::byte*>(place.host) + first * unit;
    return side;
  }
  side.region = {place.region->memory, place.region->offset + first * unit, span * unit, place.element};
  const Memory& memory = *side.region.memory;
  if (memory.native->on_host || (memory.native->host && memory.open_device.get() != &open_device)) {
    side.endpoint.host = side.region.host();
  } else {
    side.endpoint.memory = memory.native.get();
    side.endpoint.offset = side.region.offset;
  }
  return side;
}

}  // namespace

TransferPlan plan_transfer(const OpenDevice& open_device, const Place& from, const Place& to,
                           const CopyOptions& options) {
  const std::size_t unit = unit_of(from, to);
  const Triple box = box_of(from, to, options, unit);
  if (box[0] == 0 || box[1] == 0 || box[2] == 0) return {};
  const auto side = [&](const Place& place, const Window& window, std::string_view role) {
    return place.image ? image_side(*place.image, window, box, role)
                       : array_side(open_device, place, window, box, unit, role);
  };
  return {
      side(from, options.from, "source"), side(to, options.to, "target"), {box[0] * unit, box[1], box[2]}};
}

std::size_t packed_bytes(const Place& from, const CopyOptions& options) {
  const std::size_t unit = from.image ? shape_of(*from.image).pixel_bytes() : from.element.size;
  const Triple whole = from.image ? shape_of(*from.image).extent : Triple{bytes_in(from) / unit, 1, 1};
  const std::size_t most = whole[0] * whole[1] * whole[2];
  if (!options.box) return most * unit;
  // A box that is too large is refused by the transfer, before so much is allocated.
  return std::min(multiply_add(multiply_add((*options.box)[0], (*options.box)[1]), (*options.box)[2]), most) *
         unit;
}

}  // namespace kernwerk::detail
