#include "round_trip.hpp"

#include <algorithm>
#include <deque>

#include "runtime/library.hpp"
#include "runtime/queue/geometry.hpp"
#include "support/fail.hpp"

namespace kernwerk::conformance {

RoundTripProgram::RoundTripProgram(const Context& context, const lang::Source& source)
    : translation_{lang::to_cuda(source, false)},
      program_{Program::from_source(context, translation_.text,
                                    {.flags = translation_.compiler_flags, .language = Language::cuda})} {}

std::size_t RoundTripProgram::index_of(const std::string& kernel) const {
  const auto found = std::ranges::find(translation_.kernels, kernel, &lang::KernelSignature::name);
  if (found == translation_.kernels.end()) fail(ErrorKind::not_found, "there is no kernel '{}'", kernel);
  return static_cast<std::size_t>(found - translation_.kernels.begin());
}

std::vector<lang::Parameter> RoundTripProgram::parameters(const std::string& kernel) const {
  return translation_.kernels[index_of(kernel)].parameters;
}

Event RoundTripProgram::launch(const Queue& queue, const std::string& name, const Range& range,
                               std::vector<detail::Argument> arguments) const {
  using Kind = detail::Argument::Kind;
  const Kernel kernel = program_.kernel(translation_.entry_names[index_of(name)]);
  LaunchOptions options;
  std::deque<std::uint32_t> offsets;
  std::deque<detail::Region> regions;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    detail::Argument& argument = arguments[i];
    const detail::ElementType element = signature_of(kernel).parameters.at(i).element;
    if (argument.kind == Kind::local) {
      const std::size_t bytes = *static_cast<const Size*>(argument.object) * argument.element.size;
      argument = detail::argument(offsets.emplace_back(static_cast<std::uint32_t>(options.shared_bytes)));
      options.shared_bytes =
          options.shared_bytes + (bytes / lang::local_alignment + 1) * lang::local_alignment;
    } else if (argument.kind == Kind::buffer && element.size > 0) {
      // OpenCL's vectors are structs there.
      argument = detail::argument(
          regions.emplace_back(static_cast<const detail::Region*>(argument.object)->as(element)));
    } else if (argument.kind == Kind::value && element.size == argument.element.size) {
      argument.element = element;
    }
  }

  backend::Function shape_of_source = {};
  shape_of_source.signature = translation_.kernels[index_of(name)];
  shape_of_source.max_group_size = kernel.max_group_size();
  backend::Launch shape{.function = &shape_of_source};
  set_geometry(shape, detail::Access::range(range), *detail::open_device_of(queue.context()));
  lang::CudaLaunch place{.dimensions = static_cast<std::uint32_t>(shape.dimensions)};
  for (std::size_t d = 0; d < 3; ++d) {
    place.first_id[d] = place.global_offset[d] = shape.offset[d];
    place.global_size[d] = place.threads[d] = static_cast<std::uint32_t>(shape.size[d]);
    place.group_count[d] = shape.group_count(d);
  }
  arguments.push_back(detail::argument(place));
  const Range grid = Range{shape.size[0], shape.size[1], shape.size[2]}.group(shape.group[0], shape.group[1],
                                                                              shape.group[2]);
  return detail::launch(queue, kernel, grid, options, arguments);
}

}  // namespace kernwerk::conformance
