#pragma once

// The filters as their definitions say, in float64 on the host.

#include <functional>
#include <vector>

#include <kernwerk/filters.hpp>

namespace kernwerk::reference {

struct Picture {
  Extent size{0, 0};
  long channels = 1;
  std::vector<double> samples;

  long extent(std::size_t axis) const { return static_cast<long>(size[axis]); }
  double at(long x, long y, long z, long channel, const FilterOptions& outside = {}) const;
};

Picture generate(const Extent& size, long channels,
                 const std::function<double(long, long, long, long)>& sample);

/// `reduce` gets each window's samples row by row, starting half the window, rounded down, before the pixel.
Picture over_windows(const Picture& in, const Extent& window, const FilterOptions& outside,
                     const std::function<double(std::vector<double>&)>& reduce);

Picture convolve(const Picture& in, const Extent& window, const std::vector<double>& weights,
                 const FilterOptions& outside);
Picture convolve(const Picture& in, const std::array<std::vector<double>, 3>& lines,
                 const FilterOptions& outside);
std::vector<double> bell(double sigma, long radius);
Picture sobel(const Picture& in, Axis axis, const FilterOptions& outside);
Picture sobel_magnitude(const Picture& in, const FilterOptions& outside);

/// The sample with this rank among those where the mask, if there is one, is not 0. -1 is the last.
Picture rank(const Picture& in, const Extent& window, long rank, const FilterOptions& outside,
             const std::vector<std::uint8_t>& mask = {});

Picture resize(const Picture& in, const Extent& size, Interpolation interpolation);
Picture warp(const Picture& in, const Extent& size, const std::array<double, 6>& m,
             const WarpOptions& options);

/// The summed squares of the samples' distances from their class's mean, which Otsu's level minimises.
double scatter_within_classes(const Picture& in, double level);

}  // namespace kernwerk::reference
