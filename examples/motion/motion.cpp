// Follows what moves in a video. Prints the middle of what changed from each frame to the next, and writes
// that track over the last frame as motion.png.
//
//   ffmpeg -i clip.mp4 -s 640x360 -f rawvideo -pix_fmt gray - | motion 640 360

#include <array>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include <kernwerk/kernwerk.hpp>

#include "common/arguments.hpp"
#include "common/picture.hpp"

namespace kw = kernwerk;

constexpr float least_change = 10;  // Grey levels.

/// What a frame needs while it is under way.
struct Slot {
  Slot(const kw::Context& context, int pixels)
      : host{context, pixels}, frame{context, pixels}, smooth{context, pixels}, totals{context, 3} {}

  kw::PinnedBuffer<std::uint8_t> host;
  kw::Buffer<std::uint8_t> frame;
  kw::Buffer<float> smooth;
  kw::PinnedBuffer<std::uint64_t> totals;  // The pixels that changed, and the sums of their x and y.
  kw::Event done;
};

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 2, 2,
                                     "motion WIDTH HEIGHT < VIDEO, raw with a byte a pixel"};
  const int width = arguments.integer(0, 1, 16'384), height = arguments.integer(1, 1, 16'384);
  const int pixels = width * height;
  const kw::Extent size{width, height};

  const kw::Context context{kw::default_device()};
  const kw::Queue uploads{context}, queue{context};
  std::array slots{Slot{context, pixels}, Slot{context, pixels}};
  const kw::Buffer<std::uint8_t> changed{context, pixels}, solid{context, pixels};
  const kw::Buffer<std::uint64_t> totals{context, 3};

  std::vector<std::array<double, 2>> track;
  const auto report = [&](std::size_t frame) {
    const Slot& slot = slots[frame % 2];
    slot.done.wait();
    if (frame == 0 || slot.totals[0] == 0) return;
    const auto mean = [&](int i) {
      return static_cast<double>(slot.totals[i]) / static_cast<double>(slot.totals[0]);
    };
    track.push_back({mean(1), mean(2)});
    std::cout << frame << ',' << mean(1) << ',' << mean(2) << ',' << slot.totals[0] << std::endl;
  };

  // With two slots and two queues, a frame is read and uploaded while the one before is computed.
  std::cout << "frame,x,y,pixels\n";
  std::size_t frames = 0, bytes = 0;
  for (; (bytes = std::fread(slots[frames % 2].host.data(), 1, pixels, stdin)) == changed.size(); ++frames) {
    Slot &now = slots[frames % 2], &before = slots[1 - frames % 2];
    const kw::Event uploaded = uploads.write_async(now.frame, now.host);
    kw::gaussian_blur(queue, {now.frame, size}, {now.smooth, size}, 1.5, {.after = {uploaded}});
    kw::assign(queue, changed, kw::abs(now.smooth - before.smooth) > least_change);
    kw::erode(queue, {changed, size}, {solid, size}, {3, 3});  // Specks go.
    kw::sum(queue, solid, totals.view(0, 1));
    kw::sum(queue, solid * (kw::indices(pixels) % width), totals.view(1, 1));
    kw::sum(queue, solid * (kw::indices(pixels) / width), totals.view(2, 1));
    now.done = queue.read_async(totals, now.totals);
    if (frames > 0) report(frames - 1);
  }
  if (frames > 0) report(frames - 1);
  if (frames == 0 || bytes != 0) {
    throw std::runtime_error{"the video ends after " + std::to_string(frames) + " frames and " +
                             std::to_string(bytes) + " bytes: is it of that size, and grey?"};
  }

  const kw::PinnedBuffer<std::uint8_t>& last = slots[(frames - 1) % 2].host;
  example::Picture picture{width, height,
                           [&](int x, int y) { return example::grey(last[y * width + x] / 255.0); }};
  for (const auto& [x, y] : track) picture.ring(x, y, 0, 2, {255, 60, 40});
  picture.save_png("motion.png");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
