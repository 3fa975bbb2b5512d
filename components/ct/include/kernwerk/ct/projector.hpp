#pragma once

/// @file
/// Simulated radiographs of a CT volume, and their likeness to an X-ray.

#include <kernwerk/ct/camera.hpp>

namespace kernwerk::ct {

/// How the attenuation along a ray is integrated.
enum class Method {
  exact,      ///< Voxels are boxes, and each counts with the length of the ray inside it.
  trilinear,  ///< Samples of the interpolated attenuation, which falls to zero half a voxel outside the grid.
};

/// Options of a `Projector`. The attenuation per millimetre is `mu_water * (1 + HU / 1000)` above `air`, and
/// otherwise 0.
struct ProjectorOptions {
  Method method = Method::exact;
  double mu_water = 0.022;
  double air = -800;
  double step = 0.5;                     ///< Between trilinear samples, in voxels.
  Storage storage = Storage::automatic;  ///< The exact method always takes a buffer.
};

/// How alike two images are: from -1 to 1, and 0 if one of them is flat.
struct Score {
  float ncc = 0;       ///< Normalised cross-correlation.
  float gradient = 0;  ///< The mean of that of their horizontal and their vertical Sobel gradients.
};

/// A volume on a device, of which it makes radiographs: line integrals of attenuation from the source on,
/// through each pixel's centre. It is a shared handle, for any thread and any queue of its context.
class KERNWERK_API Projector {
 public:
  /// It has finished with `volume` on return.
  Projector(const Queue& queue, const Volume& volume, const ProjectorOptions& options = {});

  /// Sets `images`: one after the other, rows from the top. All projections must have the same `pixels`.
  Event project(const Queue& queue, std::span<const Projection> projections, const Buffer<float>& images,
                const CommandOptions& options = {}) const;

  /// Blocks until the images are on the host.
  std::vector<float> project(const Queue& queue, std::span<const Projection> projections) const;

  /// Compares each projection's image with `xray`. Only the scores leave the device. It blocks.
  std::vector<Score> score(const Queue& queue, std::span<const Projection> projections,
                           const Buffer<float>& xray) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace kernwerk::ct
