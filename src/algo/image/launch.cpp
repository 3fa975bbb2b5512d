#include "algo/image/launch.hpp"

#include <algorithm>
#include <limits>

#include "support/fail.hpp"

namespace kernwerk::imaging {
namespace {

bool same_samples(const PixelView& a, const PixelView& b) {
  return location_of(a.region) == location_of(b.region) && a.region.element.size == b.region.element.size &&
         a.pitch == b.pitch && a.slice_pitch == b.slice_pitch;
}

}  // namespace

Form form_for(const Device& device) {
  if (const auto forced = forced_variant<Form>("image", form_names)) return *forced;
  return device.kind() == DeviceKind::cpu ? Form::cpu : Form::gpu;
}

SampleType type_of(const PixelView& view) {
  switch (view.region.element.scalar) {
    case detail::Scalar::u8:
      return {"uchar", 8, 0, 255};
    case detail::Scalar::u16:
      return {"ushort", 16, 0, 65535};
    case detail::Scalar::i16:
      return {"short", 16, -32768, 32767};
    default:
      return {"float", 32, 0, 0};
  }
}

std::string size_text(const Extent& size) {
  return size.dimensions() == 3 ? fmt::format("{}x{}x{}", size[0], size[1], size[2])
                                : fmt::format("{}x{}", size[0], size[1]);
}

SampleGrid Pass::shape_of(const PixelView& view) {
  return {static_cast<long>(view.pitch),  static_cast<long>(view.slice_pitch),
          static_cast<int>(view.size[0]), static_cast<int>(view.size[1]),
          static_cast<int>(view.size[2]), static_cast<int>(view.channels)};
}

KernelSource Pass::source(std::string_view file, std::string_view name, std::size_t lanes,
                          Defines defines) const {
  const SampleType out = type_of(to);
  defines["IN"] = type_of(from).name;
  defines["OUT"] = out.name;
  defines["LANES"] = std::to_string(lanes);
  if (out.bits < 32) {
    defines["LOWEST"] = fmt::format("({})", out.lowest);
    defines["HIGHEST"] = std::to_string(out.highest);
  }
  return {.file = std::string{"algo/image/kernels/"}.append(file),
          .name = std::string{name},
          .options = {std::move(defines)}};
}

Range Pass::rows_range(const Kernel& kernel, std::size_t across, std::size_t rows) const {
  const std::size_t bands = divide_up(to.size[1], rows);
  if (form() == Form::cpu) return Range{1, bands, to.size[2]}.group(1);
  return grouped(device(), kernel, {across, bands, to.size[2]}, parameter("width", 32),
                 parameter("height", 4));
}

Range grouped(const Device& device, const Kernel& kernel, const Extent& items, std::size_t width,
              std::size_t height) {
  const auto& limits = device.properties().max_group_extent;
  width = std::min({width, kernel.max_group_size(), limits[0]});
  height = std::min({height, kernel.max_group_size() / width, limits[1]});
  return Range{items}.group(width, height).round_up();
}

void Call::require_same_size() const {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (from.size()[axis] != to.size()[axis]) {
      fail(ErrorKind::invalid_argument, "{}: the source is {}, but the target is {}", name,
           size_text(from.size()), size_text(to.size()));
    }
  }
}

void Call::require_same_channels() const {
  if (from.channels() != to.channels()) {
    fail(ErrorKind::invalid_argument, "{}: the source has {} channels, but the target has {}", name,
         from.channels(), to.channels());
  }
}

Event Call::run(const std::vector<Event>& after, const Outside& outside,
                const std::function<void(const Pass&)>& body, bool may_replace) const {
  if (outside.mode < Border::constant || outside.mode > Border::wrap) {
    fail(ErrorKind::invalid_argument, "{}: {} is no border mode", name, static_cast<int>(outside.mode));
  }
  if (view_of(to).empty()) return queue.marker({after});
  if (view_of(from).empty()) {
    fail(ErrorKind::invalid_argument, "{}: the source is empty, but the target is {}", name,
         size_text(to.size()));
  }
  require_context(queue, view_of(from).region, fmt::format("{}: the source", name));
  require_context(queue, view_of(to).region, fmt::format("{}: the target", name));

  return as_one_command(queue, after, [&](const Queue& part) {
    Pass pass{part, view_of(from), view_of(to), outside};
    detail::Region& source = pass.from.region;
    if (overlap(source, pass.to.region) && !(may_replace && same_samples(pass.from, pass.to))) {
      const auto copy = part.temporary<std::uint8_t>(source.bytes);
      part.copy(Buffer<std::uint8_t>{source.as(detail::element_type<std::uint8_t>)}, copy);
      source = region_of(copy).as(source.element);
    }
    body(pass);
  });
}

}  // namespace kernwerk::imaging
