#include "common/picture.hpp"

#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "common/files.hpp"

namespace example {
namespace {

Colour blend(double level, std::initializer_list<Colour> stops) {
  const double place = (level > 0 ? std::min(level, 1.0) : 0) * static_cast<double>(stops.size() - 1);
  const std::size_t index = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  const Colour &below = stops.begin()[index], &above = stops.begin()[index + 1];
  Colour colour{};
  for (int c = 0; c < 3; ++c) {
    colour[c] =
        static_cast<std::uint8_t>(below[c] + (above[c] - below[c]) * (place - static_cast<double>(index)));
  }
  return colour;
}

}  // namespace

Colour grey(double level) { return blend(level, {{0, 0, 0}, {255, 255, 255}}); }

Colour glow(double level) {
  return blend(level, {{0, 0, 0}, {60, 30, 130}, {200, 60, 100}, {255, 170, 50}, {255, 255, 255}});
}

Colour blue_to_red(double level) {
  return blend(level, {{10, 40, 110}, {70, 150, 210}, {250, 250, 250}, {230, 120, 80}, {120, 0, 30}});
}

Picture::Picture(int width, int height, const std::function<Colour(int, int)>& colour)
    : width_{width}, height_{height} {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) pixels_.push_back(colour(x, y));
  }
}

void Picture::ring(double x, double y, double inner, double outer, Colour colour) {
  for (long row = std::max(0L, std::lround(y - outer)); row < height_ && row <= std::lround(y + outer);
       ++row) {
    for (long column = std::max(0L, std::lround(x - outer));
         column < width_ && column <= std::lround(x + outer); ++column) {
      const double distance = std::hypot(static_cast<double>(column) - x, static_cast<double>(row) - y);
      if (distance >= inner && distance <= outer) pixels_[row * width_ + column] = colour;
    }
  }
}

void Picture::save_png(const std::string& path) const {
  save(path, [&](std::ostream& file) {
    const auto append = [](void* to, void* bytes, int count) {
      static_cast<std::ostream*>(to)->write(static_cast<const char*>(bytes), count);
    };
    if (!stbi_write_png_to_func(append, &file, width_, height_, 3, pixels_.data(), 0)) throw std::bad_alloc{};
  });
}

std::string frame_name(const std::string& name, int frame) {
  std::ostringstream text;
  text << name << '_' << std::setfill('0') << std::setw(4) << frame << ".png";
  return text.str();
}

}  // namespace example
