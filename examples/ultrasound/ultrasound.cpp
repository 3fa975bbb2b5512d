// Turns a linear probe's echoes of plane waves into pictures, ultrasound_NNNN.png.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <numbers>
#include <vector>

#include <kernwerk/kernwerk.hpp>

#include "common/arguments.hpp"
#include "common/files.hpp"
#include "common/picture.hpp"

namespace kw = kernwerk;

constexpr int elements = 128, samples = 2048, frame_size = elements * samples;
constexpr int side = 320;
constexpr float pixel_size = 0.1f;  // Millimetres.

/// Pulses of 5 MHz, sampled at 40 MHz, in tissue where sound goes 1.54 mm in a microsecond.
constexpr struct Probe { float pitch = 0.3f, samples_per_mm = 40 / 1.54f, samples_per_cycle = 8; } probe;

/// Stands in for the probe: nine wires, and a bead that passes between them.
std::vector<std::int16_t> simulate(int frames) {
  std::vector<std::int16_t> echoes(frames * frame_size);
  const auto scatter = [&](int frame, double x, double depth) {
    for (int element = 0; element < elements; ++element) {
      const double back = std::hypot(depth, (element - (elements - 1) / 2.0) * probe.pitch - x);
      const double delay = (depth + back) * probe.samples_per_mm;
      const double strength = 3000 * std::pow(depth / back, 6);  // An element hears little from the side.
      for (int i = static_cast<int>(delay) - 24; i < std::min<double>(delay + 24, samples); ++i) {
        const double cycles = (i - delay) / probe.samples_per_cycle;
        const double pulse = std::exp(-cycles * cycles) * std::cos(2 * std::numbers::pi * cycles);
        std::int16_t& sample = echoes[frame * frame_size + element * samples + i];
        sample = static_cast<std::int16_t>(sample + std::lround(strength * pulse));
      }
    }
  };
  for (int frame = 0; frame < frames; ++frame) {
    for (const double depth : {8, 16, 24}) {
      for (const double x : {-8, 0, 8}) scatter(frame, x, depth);
    }
    scatter(frame, 4 * frame - 4, 12);
  }
  return echoes;
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 0, 1,
                                     "ultrasound [ECHOES], frames of 128 rows of 2048 int16"};
  const std::vector<std::int16_t> echoes =
      arguments.has(0) ? example::load_frames<std::int16_t>(arguments.text(0), frame_size) : simulate(3);
  const int frames = static_cast<int>(echoes.size() / frame_size);

  const kw::Context context{kw::default_device()};
  const kw::Kernel beamform =
      kw::Program::from_file(context, EXAMPLE_DIR "/ultrasound.cl").kernel("beamform");
  const kw::Image image{context, {kw::ChannelType::snorm16, 1}, {samples, elements}};
  const kw::Sampler sampler{kw::Filter::linear, kw::Address::border};

  // While one frame is computed, the next is uploaded and the last one's picture is downloaded.
  std::vector<float> pictures(std::size_t{side} * side * frames);
  kw::pipeline(context, echoes, pictures,
               [&](const kw::Queue& queue, const kw::Buffer<std::int16_t>& frame,
                   const kw::Buffer<float>& picture, std::size_t) {
                 queue.copy(frame, image);
                 queue.launch(beamform, kw::Range{side, side}, image, sampler, probe, pixel_size, picture);
               },
               {.input_per_item = frame_size, .output_per_item = side * side, .items_per_chunk = 1});

  // Black is 40 dB below the brightest echo.
  const float brightest = std::ranges::max(pictures);
  for (int frame = 0; frame < frames; ++frame) {
    const float* envelope = &pictures[std::size_t{side} * side * frame];
    const auto shade = [&](int x, int y) {
      return example::grey(1 + 20 * std::log10(envelope[y * side + x] / brightest) / 40);
    };
    example::Picture{side, side, shade}.save_png(example::frame_name("ultrasound", frame));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
