#include <algorithm>
#include <cfloat>

#include <kernwerk/ct/projector.hpp>

#include "device_volume.hpp"
#include "rays.hpp"
#include "score.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t max_pixels_scored_at_once = 1 << 24;

/// Poses in a batch are often alike, so a GPU traces one tile in this many at once, and shares the voxels.
constexpr std::size_t max_bundle = 32;

/// As in fan.clh.
struct SplitVector {
  std::array<Float4, 3> coarse, fine;
};
struct alignas(16) Fan {
  SplitVector point, direction;
  float nearest;
  std::int32_t by_columns;
};
struct alignas(16) Scale {
  std::array<Float4, 3> steps;
  float per_unit;
};

/// The coarse parts are multiples of a power of two so large that floats add them up without rounding.
SplitVector split(const PerPixel& vector, const Pixels& pixels) {
  SplitVector parts{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double reach = std::abs(vector[0][axis]) +
                         std::abs(vector[1][axis]) * static_cast<double>(pixels[0]) +
                         std::abs(vector[2][axis]) * static_cast<double>(pixels[1]);
    const double quantum = std::ldexp(1, std::ilogb(std::max(reach, 1e-20)) - 21);
    for (std::size_t term = 0; term < 3; ++term) {
      const double coarse = std::rint(vector[term][axis] / quantum) * quantum;
      parts.coarse[term][axis] = static_cast<float>(coarse);
      parts.fine[term][axis] = static_cast<float>(vector[term][axis] - coarse);
    }
  }
  return parts;
}

/// Whether all the rays of a column of pixels take one course along the grid's second and third axes.
bool share_their_course(const Rays& rays, const Grid& grid, std::size_t height) {
  const double reach = length(grid.position(size_of(grid)) - grid.origin) + length(grid.steps[0]);
  const auto drift = [&](std::size_t axis) {
    return std::abs(rays.point[2][axis]) + reach * std::abs(rays.direction[2][axis]);
  };
  return (drift(1) + drift(2)) * static_cast<double>(height) < 1e-9;
}

Fan fan_of(const Projection& projection, const Grid& grid, bool may_go_by_columns) {
  Rays rays = rays_of(projection, grid.centre());
  // A ray that runs along a face takes the voxels on one side of the patient, however they are stored.
  const double finest = std::min({length(grid.steps[0]), length(grid.steps[1]), length(grid.steps[2])});
  rays.point[0] = rays.point[0] + 2e-7 * finest * Vector{1, 0.83, 0.71};
  const Rows to_index = dual(grid.steps);
  for (Vector& term : rays.point) term = to_index * term;
  for (Vector& term : rays.direction) term = to_index * term;
  rays.point[0] = rays.point[0] + 0.5 * size_of(grid);
  return {split(rays.point, projection.pixels), split(rays.direction, projection.pixels),
          static_cast<float>(rays.nearest),
          may_go_by_columns && share_their_course(rays, grid, projection.pixels[1])};
}

bool is_gpu(const Queue& queue) {
  const DeviceKind kind = queue.context().device().kind();
  return kind == DeviceKind::discrete_gpu || kind == DeviceKind::integrated_gpu;
}

/// Whether columns.cl serves the poses that suit it.
bool wants_columns(const Queue& queue, Method method) { return method == Method::exact && !is_gpu(queue); }

/// The one that runs most nearly from the feet to the head, as the columns of most images do.
std::size_t upright_axis(const Grid& grid) {
  const auto rise = [](const Vector& step) { return std::abs(unit(step)[2]); };
  return Size{std::ranges::max_element(grid.steps, {}, rise) - grid.steps.begin()};
}

DeviceVolume attenuation(const Queue& queue, const Volume& volume, const ProjectorOptions& options) {
  require(options.mu_water >= 1e-12 && options.mu_water <= 1e6,
          "the attenuation of water must be a positive number");
  require(!std::isnan(options.air), "the threshold for air must be a number");
  require(options.step >= 0.01 && options.step <= 16, "the step must be from 0.01 to 16 voxels");
  auto air = static_cast<float>(options.air);
  if (air > options.air) air = std::nextafter(air, -INFINITY);
  // A texture's border is its least value, which must be zero.
  const bool may_sample = options.method == Method::trilinear && air >= -1000;
  return {queue,
          volume,
          {.shift = 1000, .floor = air, .below = 0},
          may_sample ? options.storage : Storage::buffer,
          wants_columns(queue, options.method) ? upright_axis(volume.grid) : 0};
}

Pixels pixels_of(std::span<const Projection> projections) {
  for (const Projection& projection : projections) {
    if (projection.pixels != projections[0].pixels) require(false, "a batch's images must be of one size");
  }
  projections[0].check();
  return projections[0].pixels;
}

Program tracers(const Context& context, const DeviceVolume& volume, Method method) {
  ProgramOptions options = volume.program_options();
  const bool has_vectors = !volume.in_texture() && context.device().properties().float_vector_width >= 4;
  options.defines["LANES"] = has_vectors ? "16" : "1";
  options.defines["EXACT"] = method == Method::exact ? "1" : "0";
  return method == Method::exact
             ? build(context, {"voxels.clh", "fan.clh", "integrals.clh", "project.cl", "columns.cl"}, options)
             : build(context, {"voxels.clh", "fan.clh", "integrals.clh", "project.cl"}, options);
}

}  // namespace

struct Projector::State {
  State(const Queue& queue, const Volume& source, const ProjectorOptions& settings)
      : options{settings},
        volume{attenuation(queue, source, options)},
        clearance{volume.clearance(queue, {{-INFINITY, -FLT_MIN}, {FLT_MIN, INFINITY}})},
        program{tracers(queue.context(), volume, options.method)} {}

  ProjectorOptions options;
  DeviceVolume volume;
  Buffer<std::uint8_t> clearance;
  Program program;
  Correlator correlator;
};

Projector::Projector(const Queue& queue, const Volume& volume, const ProjectorOptions& options)
    : state_{std::make_shared<State>(queue, volume, options)} {}

Event Projector::project(const Queue& queue, std::span<const Projection> projections,
                         const Buffer<float>& images, const CommandOptions& options) const {
  const auto [width, height] = projections.empty() ? Pixels{} : pixels_of(projections);
  const std::size_t count = projections.size();
  require(images.size() == count * width * height, "the buffer holds " + std::to_string(images.size()) +
                                                       " pixels, but the images have " +
                                                       std::to_string(count * width * height));
  if (count == 0) return queue.marker(options);

  const DeviceVolume& volume = state_->volume;
  const Grid& grid = volume.grid();
  const std::size_t cells = grid.size[1] + grid.size[2] + 4;
  const std::size_t local_bytes =
      sizeof(float) * (18 * cells + 4 * height + 128);  // With room for alignment.
  const bool may_go_by_columns = wants_columns(queue, state_->options.method) &&
                                 local_bytes <= queue.context().device().properties().local_memory_bytes;
  std::vector<Fan> fans;
  fans.reserve(count);
  for (const Projection& projection : projections)
    fans.push_back(fan_of(projection, grid, may_go_by_columns));
  const std::size_t by_columns = Size{std::ranges::count(fans, 1, &Fan::by_columns)};
  const Buffer<Fan> on_device = queue.temporary<Fan>(count);
  Event done = queue.write_async(on_device, std::move(fans), {.after = options.after});

  const Scale scale{{float4(grid.steps[0]), float4(grid.steps[1]), float4(grid.steps[2])},
                    static_cast<float>(state_->options.mu_water / 1000)};
  if (by_columns > 0) {
    done =
        volume.launch(queue, state_->program.kernel("project_columns"), Range{width, count}.group(1, 1),
                      {.after = {done}}, volume.layout(), scale, on_device, height, Local<float>{16 * cells},
                      Local<float>{cells}, Local<std::uint32_t>{cells}, Local<float>{4 * height}, images);
  }
  if (by_columns == count) return done;
  const Kernel kernel = state_->program.kernel("project");
  const std::size_t bundles = is_gpu(queue) ? (count - 1) / max_bundle + 1 : count,
                    bundle = (count - 1) / bundles + 1;
  return volume.launch(queue, kernel, tiled(kernel, {width, height}, bundle, bundles), {.after = {done}},
                       volume.layout(), scale, state_->clearance, state_->options.step, on_device, count,
                       width, height, images);
}

std::vector<float> Projector::project(const Queue& queue, std::span<const Projection> projections) const {
  if (projections.empty()) return {};
  const auto [width, height] = pixels_of(projections);
  const Buffer<float> images = queue.temporary<float>(projections.size() * width * height);
  return queue.read(images, {.after = {project(queue, projections, images)}});
}

std::vector<Score> Projector::score(const Queue& queue, std::span<const Projection> projections,
                                    const Buffer<float>& xray) const {
  if (projections.empty()) return {};
  const Pixels pixels = pixels_of(projections);
  require(xray.size() == pixels[0] * pixels[1], "the X-ray has " + std::to_string(xray.size()) +
                                                    " pixels, but a projection " +
                                                    std::to_string(pixels[0] * pixels[1]));
  const Buffer<Score> scores = queue.temporary<Score>(projections.size());
  const std::size_t chunk =
      std::clamp<std::size_t>(max_pixels_scored_at_once / xray.size(), 1, projections.size());
  const Buffer<float> images = queue.temporary<float>(chunk * xray.size());
  Event scored;
  for (std::size_t first = 0; first < projections.size(); first += chunk) {
    const std::size_t count = std::min(chunk, projections.size() - first);
    const Buffer<float> part = images.view(0, count * xray.size());
    const Event projected = project(queue, projections.subspan(first, count), part, {.after = {scored}});
    scored = state_->correlator.correlate(queue, projected, part, xray, pixels, scores.view(first, count));
  }
  return queue.read(scores, {.after = {scored}});
}

}  // namespace kernwerk::ct
