#pragma once

#include <cstdint>

#include <kernwerk/ct/volume.hpp>

namespace kernwerk::ct {

/// Red, green and blue in sRGB, rows from the top.
struct Picture {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::array<std::uint8_t, 3>> pixels;
};

enum class Shading {
  normals,  ///< Red, green and blue rise as the surface faces the patient's left, head and front; else black.
  lit,
};

struct SurfaceOptions {
  Shading shading = Shading::lit;
  float threshold = 140;  ///< In HU.
  Size width = 0;         ///< With both 0, the picture has the volume's proportions.
  Size height = 0;
  Vector forward{0, 1, 0};  ///< The direction of view; by default from the front.
  Vector up{0, 0, 1};
};

inline constexpr std::size_t max_picture_side = 8192;

/// The surface at which the volume first reaches the threshold, in a parallel projection that frames all of
/// it.
Picture render_surface(const Queue& queue, const Volume& volume, const SurfaceOptions& options = {});

}  // namespace kernwerk::ct
