// Finds targets far below the noise in a pulse-Doppler radar's echoes. Prints them, and writes the
// range-Doppler map as radar.png.

#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <numbers>
#include <numeric>
#include <vector>

#include <kernwerk/kernwerk.hpp>

#include "common/arguments.hpp"
#include "common/files.hpp"
#include "common/picture.hpp"

namespace kw = kernwerk;
using Complex = std::complex<float>;
using std::numbers::pi;

// For sonar, put in the speed of sound and its frequencies.
constexpr double wave_speed = 299'792'458, carrier = 10e9, bandwidth = 8e6, sample_rate = 10e6,
                 pulse_rate = 8e3;
constexpr int pulses = 256, samples = 1024, chirp_length = 128, ranges = samples - chirp_length + 1;
constexpr double metres_per_cell = wave_speed / sample_rate / 2;
constexpr double speed_per_cell = wave_speed / carrier * pulse_rate / pulses / 2;
constexpr float threshold = 25;  // Times the noise's power.

/// A linear sweep. With a taper of 0.46 it has Hamming's window, which lowers the side lobes in range.
std::vector<Complex> chirp(double taper) {
  std::vector<Complex> values(chirp_length);
  for (int i = 0; i < chirp_length; ++i) {
    const double part = (i + 0.5) / chirp_length - 0.5;
    const double phase = pi * bandwidth / sample_rate * chirp_length * part * part;
    values[i] = Complex{std::polar(1 - taper + taper * std::cos(2 * pi * part), phase)};
  }
  return values;
}

kw::Buffer<Complex> simulate(const kw::Queue& queue, const kw::Program& program) {
  const auto target = [](double metres, double closing_speed, double decibels) {
    return std::array{static_cast<float>(metres / metres_per_cell),
                      static_cast<float>(closing_speed / speed_per_cell / pulses),
                      static_cast<float>(std::pow(10, decibels / 20)), 0.f};
  };
  const std::vector targets{target(1500, 30, -10), target(4200, -45, -18), target(4200, 12, -15),
                            target(9000, 0, -12), target(12'300, -20, -22)};
  const kw::Context& context = queue.context();
  const kw::Buffer<Complex> echoes{context, pulses * samples};
  queue.launch(program.kernel("simulate"), kw::Range{samples, pulses}, echoes, kw::Buffer{context, targets},
               targets.size(), kw::Buffer{context, chirp(0)}, chirp_length);
  return echoes;
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 0, 1, "radar [ECHOES], 256 pulses of 1024 complex floats"};
  const kw::Context context{kw::default_device()};
  const auto ready = std::chrono::steady_clock::now();
  const kw::Queue queue{context};
  const kw::Program program = kw::Program::from_file(context, EXAMPLE_DIR "/radar.cl");
  const kw::Convolution<Complex> matched_filter{
      context,
      chirp(0.46),
      samples,
      {.batch = pulses, .mode = kw::ConvolutionMode::valid, .correlate = true}};
  const kw::Fft<float> doppler{context, {pulses}, {.batch = ranges}};
  const kw::Buffer<Complex> by_pulse{context, pulses * ranges}, by_range{context, pulses * ranges};
  const kw::Buffer<float> power{context, pulses * ranges}, ratios{context, pulses * ranges};
  const kw::Buffer<std::uint32_t> found{context, pulses * ranges};

  const kw::Buffer<Complex> echoes =
      arguments.has(0)
          ? kw::Buffer{context, example::load_frames<Complex>(arguments.text(0), pulses * samples)}
          : simulate(queue, program);
  matched_filter.apply(queue, echoes, by_pulse);
  queue.launch(program.kernel("corner_turn"), kw::Range{pulses, ranges}, by_pulse, by_range);
  doppler.forward(queue, by_range, by_range);
  kw::assign(queue, power, kw::real(by_range * kw::conj(by_range)));
  queue.launch(program.kernel("cfar"), kw::Range{pulses, ranges}, power, ratios);
  const std::size_t count = kw::compact(queue, kw::indices(ratios.size()), ratios > threshold, found);
  const std::vector<std::uint32_t> cells = queue.read(found.view(0, count));

  const std::vector<float> ratio = queue.read(ratios);
  const std::chrono::duration<double, std::milli> waited = std::chrono::steady_clock::now() - ready;
  std::cerr << "The targets were found " << waited.count() << " ms after the context was ready.\n";
  std::cout << "metres,closing_speed,decibels\n";
  for (const std::uint32_t cell : cells) {
    const auto [range, speed] = std::div(static_cast<int>(cell), pulses);
    std::cout << range * metres_per_cell << ',' << (speed - pulses / 2.0) * speed_per_cell << ','
              << 10 * std::log10(ratio[cell]) << std::endl;
  }

  // Range grows to the right and closing speed upwards. The colours span 30 dB.
  const std::vector<float> map = queue.read(power);
  const double noise = std::accumulate(map.begin(), map.end(), 0.0) / (pulses * ranges);
  example::Picture picture{
      ranges, pulses, [&](int x, int y) {
        return example::glow((std::log10(map[x * pulses + pulses - 1 - y] / noise) + 0.5) / 3);
      }};
  for (const std::uint32_t cell : cells) {
    const auto [range, speed] = std::div(static_cast<int>(cell), pulses);
    picture.ring(range, pulses - 1 - speed, 9, 10.5, {80, 255, 140});
  }
  picture.save_png("radar.png");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
