// bench_ct SCAN [dense] [radiographs] [scores] [render] [command] [plastimatch]

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include <kernwerk/ct/files.hpp>
#include <kernwerk/random.hpp>

#include "parts.hpp"

namespace kernwerk::bench {

ct::Volume resampled(const Queue& queue, const ct::Volume& scan, const std::array<std::size_t, 3>& size) {
  ct::Volume volume{{.size = size}};
  std::array<int, 4> scan_size{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto [x, y, z] = scan.grid.steps[axis];
    const auto count = static_cast<double>(size[axis]);
    const double step = std::hypot(x, y, z) * static_cast<double>(scan.grid.size[axis]) / count;
    volume.grid.steps[axis][axis] = step;
    volume.grid.origin[axis] = -step * (count - 1) / 2;
    scan_size[axis] = static_cast<int>(scan.grid.size[axis]);
  }
  const Context& context = queue.context();
  const Buffer<float> voxels{context, volume.grid.voxel_count(), uninitialized};
  queue.launch(Program::from_source(context, embedded_files().at("plain.cl")).kernel("resample"),
               Range{size[0], size[1], size[2]}, Buffer<float>{context, scan.voxels}, scan_size, voxels);
  volume.voxels = queue.read(voxels);
  return volume;
}

double checked_error(std::span<const float> found, std::span<const float> reference, double limit) {
  const double peak = std::ranges::max(reference);
  double worst = 0;
  for (std::size_t n = 0; n < reference.size(); ++n) {
    const double error = std::abs(found[n] - reference[n]) / peak;
    if (!(error <= limit))
      throw std::runtime_error{fmt::format("pixel {} is {}, not {}", n, found[n], reference[n])};
    worst = std::max(worst, error);
  }
  return worst;
}

namespace {

ct::Volume dense(const Queue& queue, const ct::Grid& grid) {
  const Buffer<float> random{queue.context(), grid.voxel_count(), uninitialized};
  fill_uniform(queue, random, 1);
  ct::Volume volume{grid, queue.read(random)};
  for (float& voxel : volume.voxels) voxel *= 1000;
  return volume;
}

void run(const ct::Volume& scan, const std::set<std::string>& parts) {
  const Queue queue{Context{default_device()}};
  fmt::print("{}: {}\n", queue.context().device().id(), queue.context().device().name());
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };
  if (wanted("radiographs") || wanted("dense") || wanted("scores") || wanted("render")) {
    const ct::Volume cube = resampled(queue, scan, {512, 512, 512});
    if (wanted("radiographs")) time_radiographs(queue, cube, "scan");
    if (wanted("scores")) time_scores(queue, cube);
    if (wanted("render")) time_rendering(queue, cube);
    if (wanted("dense")) time_radiographs(queue, dense(queue, cube.grid), "dense");
  }
  if (wanted("command") || wanted("plastimatch"))
    time_command(resampled(queue, scan, {512, 512, 140}), wanted("plastimatch"));
}

}  // namespace
}  // namespace kernwerk::bench

int main(int argc, char** argv) try {
  if (argc < 2)
    throw std::runtime_error{
        "usage: bench_ct SCAN [radiographs] [dense] [scores] [render] [command] [plastimatch]"};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  kernwerk::bench::run(kernwerk::ct::read_volume(argv[1]), {argv + 2, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_ct: {}\n", error.what());
  return 1;
}
