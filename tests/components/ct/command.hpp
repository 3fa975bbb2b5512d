#pragma once

#include <stb_image.h>

#include <cstring>

#include "scenes.hpp"

namespace kernwerk::ct {

using Words = std::vector<std::string>;

/// Runs `kernwerk ct` in a scratch folder, which holds a small scan.
class CommandTest : public test::DeviceTest {
 protected:
  CommandTest() {
    scratch.write("scan.mha",
                  "NDims = 3\nDimSize = 15 11 13\nOffset = -14 -10 -12\nElementSpacing = 2 2 2\n"
                  "TransformMatrix = 1 0 0 0 1 0 0 0 1\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n" +
                      bytes_of(scan.voxels));
  }

  /// The script finds `kernwerk` on its path, and the test's device is its default.
  test::Outcome shell(const std::string& script, Words launcher = {}) const {
    launcher.insert(launcher.end(), {"bash", "-ec", R"(cd "$1"; PATH=$2:$PATH; )" + script, "bash",
                                     scratch.path(), test::built_program("")});
    return test::run_program(launcher, {"KERNWERK_DEVICE=" + GetParam()});
  }

  test::Outcome succeeds(const std::string& arguments) const {
    test::Outcome outcome = shell("kernwerk ct " + arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
    return outcome;
  }

  std::string file(const std::string& name) const { return contents_of(scratch.path() / name); }

  Words file_names() const {
    Words names;
    for (const auto& entry : std::filesystem::directory_iterator{scratch.path()})
      names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
    return names;
  }

  std::vector<float> floats_of_npy(const std::string& name) const {
    const std::string bytes = file(name).substr(128);
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// As Rgba, or as 16 bits of grey.
  template <class Pixel = Rgba>
  std::vector<Pixel> png(const std::string& name) const {
    const std::string path = scratch.path() / name;
    int width = 0, height = 0;
    void* decoded = sizeof(Pixel) == 2
                        ? static_cast<void*>(stbi_load_16(path.c_str(), &width, &height, nullptr, 1))
                        : stbi_load(path.c_str(), &width, &height, nullptr, 4);
    std::vector<Pixel> pixels(static_cast<Pixel*>(decoded), static_cast<Pixel*>(decoded) + width * height);
    stbi_image_free(decoded);
    return pixels;
  }

  ScratchFolder scratch;
  Volume scan = sampled(centred({15, 11, 13}, upright(2, 2, 2)), [](const Vector& p) {
    return std::round(1000 - 130 * std::min(length(p - Vector{6, -2, 4}), 2 + length(p - Vector{-6, 3, -5})));
  });
};

}  // namespace kernwerk::ct
