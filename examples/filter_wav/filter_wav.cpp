// Keeps one band of a sound's frequencies, by default a telephone's. The file may be of any length, since it
// is filtered block by block.

#include <sndfile.hh>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include <kernwerk/fft.hpp>
#include <kernwerk/output_file.hpp>

#include "common/arguments.hpp"
#include "cut_short.hpp"

namespace kw = kernwerk;
using std::numbers::pi;

/// The ideal filter's response under Blackman's window. The edges are in cycles per sample.
std::vector<float> band_pass(double low, double high, int reach) {
  std::vector<float> taps;
  for (int i = -reach; i <= reach; ++i) {
    const auto low_pass = [&](double edge) { return i ? std::sin(2 * pi * edge * i) / (pi * i) : 2 * edge; };
    const double window = 0.42 + 0.5 * std::cos(pi * i / reach) + 0.08 * std::cos(2 * pi * i / reach);
    taps.push_back(static_cast<float>(window * (low_pass(high) - low_pass(low))));
  }
  return taps;
}

void check(const SndfileHandle& file, const std::string& path) {
  if (file.error()) throw std::runtime_error{path + ": " + file.strError()};
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 2, 4, "filter_wav IN OUT.wav [LOW [HIGH]], in hertz"};
  const std::string from = arguments.text(0), to = arguments.text(1);
  const int low = arguments.integer(2, 0, 1'000'000, 300), high = arguments.integer(3, 1, 1'000'000, 3400);
  SndfileHandle in{from};
  check(in, from);
  const int channels = in.channels();
  const double rate = in.samplerate();
  if (rate * channels > 2e7) throw std::runtime_error{from + " has over 20 million samples a second"};
  if (low >= std::min<double>(high, rate / 2)) {
    throw std::runtime_error{"LOW must be below HIGH, and below half the sample rate"};
  }

  // Taps that span a tenth of a second make edges 55 Hz wide, and delay the sound by half of that time.
  const int delay = in.samplerate() / 20 + 1;
  const kw::Context context{kw::default_device()};
  const kw::Queue queue{context};
  const kw::OverlapSave<float> filter{context,
                                      band_pass(low / rate, std::min(high / rate, 0.5), delay),
                                      {.channels = channels, .interleaved = true}};
  const sf_count_t block_frames = 16 * delay;
  std::vector<float> samples(block_frames * channels);
  const kw::Buffer<float> block{context, samples.size()};

  kw::OutputFile output{to};
  {  // The header is complete only when the sound file is closed.
    SndfileHandle out{output.temporary(), SFM_WRITE, SF_FORMAT_RF64 | SF_FORMAT_FLOAT, channels,
                      in.samplerate()};
    check(out, to);
    out.command(SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);  // A plain WAV file, unless it passes 4 GiB.
    sf_count_t frames_read = 0;
    // The delay is cut from the start, and silence after the end pushes the last of the sound out.
    for (sf_count_t skip = delay, owed = 0; skip > 0 || owed > 0; skip = 0) {
      std::ranges::fill(samples, 0.f);
      const sf_count_t arrived = in.readf(samples.data(), block_frames);
      const std::string problem = in.error() ? std::string{": "} + in.strError() : "";
      owed += arrived;
      frames_read += arrived;
      if (arrived < block_frames && is_cut_short(from, in, frames_read))
        throw std::runtime_error{from + " is cut short or damaged"};
      if (!problem.empty()) throw std::runtime_error{from + problem};
      queue.write(block, samples);
      filter.process(queue, block, block);
      queue.read(block, samples);
      const sf_count_t frames = std::min(owed, block_frames - skip);
      if (out.writef(&samples[skip * channels], frames) != frames) {
        throw std::runtime_error{to + ": " + out.strError()};
      }
      owed -= frames;
    }
  }
  output.commit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
