#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace example {

using Colour = std::array<std::uint8_t, 3>;

// Palettes for levels from 0 to 1.
Colour grey(double level);
Colour glow(double level);
Colour blue_to_red(double level);

/// Row 0 is at the top.
class Picture {
 public:
  Picture(int width, int height, const std::function<Colour(int x, int y)>& colour);

  /// With an inner radius of 0 it is a disc.
  void ring(double x, double y, double inner, double outer, Colour colour);

  void save_png(const std::string& path) const;

 private:
  int width_, height_;
  std::vector<Colour> pixels_;
};

/// "name_0042.png"
std::string frame_name(const std::string& name, int frame);

}  // namespace example
