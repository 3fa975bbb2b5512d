#include <sndfile.hh>

#include <cmath>
#include <complex>
#include <numbers>

#include "examples/example.hpp"
#include "support/clang.hpp"

namespace kernwerk::test {
namespace {

using std::numbers::pi;
using testing::_;
using testing::DoubleNear;
using testing::ElementsAre;

/// Within a cell of the map.
testing::Matcher<Row> target_at(double metres, double closing_speed) {
  return ElementsAre(DoubleNear(metres, 15), DoubleNear(closing_speed, 0.47), _);
}

TEST_P(Examples, RadarFindsItsFiveTargetsAndNothingElse) {
  EXPECT_THAT(parse_table(run({"radar"})),
              ElementsAre(target_at(1500, 30), target_at(4200, -45), target_at(4200, 12), target_at(9000, 0),
                          target_at(12'300, -20)));
  const Png map = png("radar.png");
  EXPECT_GT(map.brightness(100, 127 - 64), 0.9);
  EXPECT_LT(map.brightness(100, 127 + 64), 0.5);
}

TEST_P(Examples, RadarReadsRecordedEchoes) {
  // From the path's length at each pulse: a target at 7 km that recedes at 33 m/s, 20 dB below the noise.
  constexpr double light = 299'792'458, sweep_seconds = 12.8e-6, sweep_hertz = 8e6;
  std::mt19937 engine{5};
  std::normal_distribution<double> noise{0, std::sqrt(0.5)};
  std::vector<std::complex<float>> echoes;
  for (int pulse = 0; pulse < 256; ++pulse) {
    const double delay = 2 * (7000 + 33 * pulse / 8e3) / light;
    for (int sample = 0; sample < 1024; ++sample) {
      const double time = sample / 10e6 - delay - sweep_seconds / 2;
      const double phase = pi * sweep_hertz / sweep_seconds * time * time - 2 * pi * 10e9 * delay;
      const double amplitude = std::abs(time) < sweep_seconds / 2 ? 0.1 : 0;
      echoes.emplace_back(std::polar(amplitude, phase) + std::complex{noise(engine), noise(engine)});
    }
  }
  write("echoes", echoes);
  EXPECT_THAT(parse_table(run({"radar", "echoes"})), ElementsAre(target_at(7000, -33)));

  echoes.pop_back();
  write("echoes", echoes);
  EXPECT_TRUE(refuses({"radar", "echoes"}, "echoes has 2097144 bytes, but a frame has 2097152"));
  EXPECT_TRUE(refuses({"radar", "missing"}, "missing"));
}

/// In millimetres. The peak is within a pixel of its place, and 1.5 mm away it is 24 dB darker.
void expect_scatterer(const Png& picture, double x, double depth) {
  const double column = 160 + 10 * x, row = 10 * depth, peak = picture.brightness(column, row);
  EXPECT_GT(peak, 0.9) << x << ", " << depth;
  for (int down = -15; down <= 15; ++down) {
    for (int aside = -15; aside <= 15; ++aside) {
      const int away = std::max(std::abs(down), std::abs(aside));
      if (away < 2) continue;
      ASSERT_LT(picture.brightness(column + aside, row + down), away < 15 ? peak : peak - 0.6)
          << x << ", " << depth << " mm and " << aside << ", " << down << " pixels";
    }
  }
}

TEST_P(Examples, UltrasoundPutsScatterersInTheirPlaces) {
  run({"ultrasound"});
  for (int frame = 0; frame < 3; ++frame) {
    const Png picture = png("ultrasound_000" + std::to_string(frame) + ".png");
    for (const double depth : {8, 16, 24}) {
      for (const double x : {-8, 0, 8}) expect_scatterer(picture, x, depth);
    }
    expect_scatterer(picture, 4 * frame - 4, 12);
  }
}

TEST_P(Examples, UltrasoundReadsRecordedEchoes) {
  // In metres and seconds: a burst of 5 MHz from 4.2 mm to the right and 26.5 mm deep.
  std::vector<std::int16_t> echoes;
  for (int element = 0; element < 128; ++element) {
    const double arrival = (26.5e-3 + std::hypot(26.5e-3, (element - 63.5) * 0.3e-3 - 4.2e-3)) / 1540;
    for (int sample = 0; sample < 2048; ++sample) {
      const double time = sample / 40e6 - arrival;
      const double burst = std::exp(-std::pow(time / 0.25e-6, 2)) * std::sin(2 * pi * 5e6 * time);
      echoes.push_back(static_cast<std::int16_t>(20'000 * burst));
    }
  }
  write("echoes", echoes);
  run({"ultrasound", "echoes"});
  expect_scatterer(png("ultrasound_0000.png"), 4.2, 26.5);
  write("echoes", std::vector<char>{});
  EXPECT_TRUE(refuses({"ultrasound", "echoes"}, "0 bytes"));
}

TEST_P(Examples, MotionFollowsASquareThroughNoise) {
  // The square's middle in each frame. It rests once.
  const std::vector<std::array<int, 2>> places{{20, 20}, {26, 24}, {36, 25}, {36, 25},
                                               {45, 35}, {50, 47}, {62, 44}};
  std::mt19937 engine{3};
  std::vector<std::uint8_t> video;
  for (const auto& [middle_x, middle_y] : places) {
    for (int y = 0; y < 67; ++y) {
      for (int x = 0; x < 101; ++x) {
        const bool inside = std::abs(x - middle_x) <= 7 && std::abs(y - middle_y) <= 7;
        video.push_back(static_cast<std::uint8_t>((inside ? 200 : 40) + engine() % 21));
      }
    }
  }
  write("video", video);
  const std::vector<std::string> piped{"sh", "-c", "cat video | motion 101 67"};
  const Table track = parse_table(run(piped));
  const Png picture = png("motion.png");
  std::vector<testing::Matcher<Row>> expected;
  for (const int frame : {1, 2, 4, 5, 6}) {
    const double x = (places[frame - 1][0] + places[frame][0]) / 2.0,
                 y = (places[frame - 1][1] + places[frame][1]) / 2.0;
    expected.push_back(ElementsAre(frame, DoubleNear(x, 0.5), DoubleNear(y, 0.5), testing::Gt(100)));
    EXPECT_THAT(picture.at(x, y), ElementsAre(255, 60, 40));
  }
  EXPECT_THAT(track, testing::ElementsAreArray(expected));

  video.resize(101 * 67 + 5);
  write("video", video);
  EXPECT_TRUE(refuses(piped, "after 1 frames and 5 bytes"));
}

struct Sound {
  int rate = 0, channels = 0;
  std::vector<float> samples;
};

void save_sound(const std::string& path, const Sound& sound, int format) {
  SndfileHandle{path, SFM_WRITE, SF_FORMAT_WAV | format, sound.channels, sound.rate}.write(
      sound.samples.data(), std::ssize(sound.samples));
}

Sound load_sound(const std::string& path) {
  SndfileHandle file{path};
  Sound sound{file.samplerate(), file.channels(), std::vector<float>(file.frames() * file.channels())};
  file.read(sound.samples.data(), std::ssize(sound.samples));
  return sound;
}

TEST_P(Examples, TheWavFilterHasItsFrequencyResponse) {
  // A click in each channel. The first one's response straddles two blocks, of 6416 frames each.
  constexpr int rate = 8000, frames = 14'001;
  const std::array clicks{6400, 1000, frames - 402};
  Sound in{rate, 3, std::vector<float>(3 * frames)};
  for (int channel = 0; channel < 3; ++channel) in.samples[3 * clicks[channel] + channel] = 0.5f;
  save_sound(path("sound.wav"), in, SF_FORMAT_PCM_16);
  run({"filter_wav", "sound.wav", "sound.wav", "500", "2000"});
  const Sound out = load_sound(path("sound.wav"));
  ASSERT_THAT(out, testing::FieldsAre(rate, 3, testing::SizeIs(3 * frames)));

  for (int channel = 0; channel < 3; ++channel) {
    for (const int hertz : {0, 200, 470, 500, 530, 1000, 1970, 2000, 2030, 3000, 4000}) {
      std::complex<double> gain;  // Real, if the sound is not delayed.
      for (int i = 0; i < frames; ++i) {
        gain += std::polar(2.0, -2 * pi * hertz * (i - clicks[channel]) / rate) *
                double{out.samples[3 * i + channel]};
      }
      const double ideal = hertz == 500 || hertz == 2000 ? 0.5 : hertz > 500 && hertz < 2000;
      EXPECT_LT(std::abs(gain - ideal), std::pow(10, -70 / 20.0)) << hertz << " Hz in channel " << channel;
    }
  }
}

TEST_P(Examples, TheWavFilterKeepsShortSoundsAndRefusesBadOnes) {
  for (const std::size_t frames : {0, 1, 6416}) {
    const Sound in{8000, 1, random_floats(frames, 1)};
    save_sound(path("in.wav"), in, SF_FORMAT_FLOAT);
    run({"filter_wav", "in.wav", "out.wav", "0", "9000"});  // Every frequency.
    EXPECT_THAT(load_sound(path("out.wav")).samples,
                testing::Pointwise(testing::FloatNear(1e-5f), in.samples));
  }
  write("text.wav", std::vector<char>(100, 'x'));
  EXPECT_TRUE(refuses({"filter_wav", "text.wav", "out.wav"}, "text.wav: Format not recognised"));
  EXPECT_TRUE(refuses({"filter_wav", "in.wav", "out.wav", "4000", "5000"}, "below half the sample rate"));
  EXPECT_TRUE(refuses({"filter_wav", "in.wav", "out.wav", "1k"}, "'1k' is not a whole number"));
  EXPECT_TRUE(refuses({"filter_wav", "in.wav", "no/out.wav"}, "no/out.wav"));
  EXPECT_TRUE(refuses({"filter_wav", "in.wav"}, "usage"));
  EXPECT_EQ(load_sound(path("out.wav")).samples.size(), 6416) << "the old output stays";
}

TEST_P(Examples, TheWavFilterRefusesAFileThatIsCutShort) {
  const std::vector<float> samples = random_floats(30'000, 2);
  for (const int format :
       {SF_FORMAT_WAV, SF_FORMAT_RF64, SF_FORMAT_W64, SF_FORMAT_AIFF, SF_FORMAT_AU, SF_FORMAT_FLAC,
        SF_FORMAT_OGG, SF_FORMAT_NIST, SF_FORMAT_AVR, SF_FORMAT_MPC2K, SF_FORMAT_MAT5, SF_FORMAT_WVE}) {
    const int encoding = format == SF_FORMAT_OGG   ? SF_FORMAT_VORBIS
                         : format == SF_FORMAT_WVE ? SF_FORMAT_ALAW
                                                   : SF_FORMAT_PCM_16;
    SndfileHandle{path("in"), SFM_WRITE, format | encoding, 1, 8000}.write(samples.data(),
                                                                           std::ssize(samples));
    run({"filter_wav", "in", "out.wav"});
    std::filesystem::resize_file(path("in"), std::filesystem::file_size(path("in")) - 2);
    EXPECT_TRUE(refuses({"filter_wav", "in", "out.wav"}, "in is cut short")) << std::hex << format;
    EXPECT_EQ(load_sound(path("out.wav")).samples.size(), samples.size());
  }
}

TEST_P(Examples, TheWavFilterTakesAShortOggFile) {
  const std::vector<float> samples = random_floats(300, 3);
  SndfileHandle{path("in"), SFM_WRITE, SF_FORMAT_OGG | SF_FORMAT_VORBIS, 1, 8000}.write(samples.data(), 300);
  run({"filter_wav", "in", "out.wav"});
  EXPECT_EQ(load_sound(path("out.wav")).samples.size(), samples.size());
}

TEST_P(Examples, TheWavFilterTakesAStreamedFileAndKeepsPermissionsAndLinks) {
  namespace fs = std::filesystem;
  // 16 bits at 8000 Hz, with the sizes that a program declares when it writes to a pipe.
  write("in.wav", std::vector<std::uint32_t>{0x46464952, ~0U, 0x45564157, 0x20746d66, 16, 0x10001, 8000,
                                             16000, 0x100002, 0x61746164, ~0U, 1, 2, 3});
  fs::permissions(path("in.wav"), fs::perms{0600});
  fs::create_symlink("in.wav", path("link.wav"));
  run({"filter_wav", "in.wav", "link.wav"});
  EXPECT_TRUE(fs::is_symlink(path("link.wav")));
  EXPECT_EQ(fs::status(path("in.wav")).permissions(), fs::perms{0600});
  EXPECT_EQ(SndfileHandle{path("in.wav")}.format() & SF_FORMAT_SUBMASK, SF_FORMAT_FLOAT);
  EXPECT_EQ(load_sound(path("in.wav")).samples.size(), 6);
}

TEST_P(Examples, VectorsAdd) {
  const std::string sums =
      "1 + 2 = 3 in 1000003 of 1000003 elements on " + find_device(GetParam()).id() + '\n';
  EXPECT_EQ(run({"vector_add"}), sums);
  if (!runs_cuda(find_device(GetParam()))) GTEST_SKIP() << "Clang is not installed";
  EXPECT_EQ(run({"vector_add", SOURCE_DIR "/examples/vector_add/add.cu"}), sums);
}

}  // namespace
}  // namespace kernwerk::test
