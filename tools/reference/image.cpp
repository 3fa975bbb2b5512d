#include "reference/image.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernwerk::reference {
namespace {

/// Bounces or shifts `p` until it is inside.
long fold(long p, long n, Border border) {
  if (border == Border::nearest || n == 1) return std::clamp(p, 0L, n - 1);
  while (p < 0 || p >= n) {
    if (border == Border::wrap) p += p < 0 ? n : -n;
    if (border == Border::reflect) p = p < 0 ? -1 - p : 2 * n - 1 - p;
    if (border == Border::mirror) p = p < 0 ? -p : 2 * n - 2 - p;
  }
  return p;
}

double real(long value) { return static_cast<double>(value); }

/// The weight of a pixel at `distance` after the point.
double influence(double distance, Interpolation interpolation) {
  const double d = std::abs(distance), a = -0.75;
  if (interpolation == Interpolation::nearest) return distance > -0.5 && distance <= 0.5;
  if (interpolation == Interpolation::linear) return std::max(0.0, 1 - d);
  if (d <= 1) return (a + 2) * d * d * d - (a + 3) * d * d + 1;
  return d < 2 ? a * d * d * d - 5 * a * d * d + 8 * a * d - 4 * a : 0;
}

double interpolate(const Picture& in, double x, double y, long z, long c, const WarpOptions& options) {
  const FilterOptions outside{.border = options.border, .value = options.value};
  double sum = 0;
  for (long j = std::lround(y) - 2; j <= std::lround(y) + 2; ++j) {
    for (long i = std::lround(x) - 2; i <= std::lround(x) + 2; ++i) {
      const double weight =
          influence(real(i) - x, options.interpolation) * influence(real(j) - y, options.interpolation);
      if (weight != 0) sum += weight * in.at(i, j, z, c, outside);
    }
  }
  return sum;
}

}  // namespace

double Picture::at(long x, long y, long z, long channel, const FilterOptions& outside) const {
  long index = 0;
  for (const auto& [p, n] : {std::pair{z, extent(2)}, {y, extent(1)}, {x, extent(0)}}) {
    if (outside.border == Border::constant && (p < 0 || p >= n)) return outside.value;
    index = index * n + fold(p, n, outside.border);
  }
  return samples[static_cast<std::size_t>(index * channels + channel)];
}

Picture generate(const Extent& size, long channels,
                 const std::function<double(long, long, long, long)>& sample) {
  Picture out{size, channels, {}};
  for (long z = 0; z < out.extent(2); ++z) {
    for (long y = 0; y < out.extent(1); ++y) {
      for (long i = 0; i < out.extent(0) * channels; ++i)
        out.samples.push_back(sample(i / channels, y, z, i % channels));
    }
  }
  return out;
}

Picture over_windows(const Picture& in, const Extent& window, const FilterOptions& outside,
                     const std::function<double(std::vector<double>&)>& reduce) {
  const long width = static_cast<long>(window[0]), height = static_cast<long>(window[1]),
             depth = static_cast<long>(window[2]);
  std::vector<double> samples;
  return generate(in.size, in.channels, [&](long x, long y, long z, long c) {
    samples.clear();
    for (long k = z - depth / 2; k < z - depth / 2 + depth; ++k) {
      for (long j = y - height / 2; j < y - height / 2 + height; ++j) {
        for (long i = x - width / 2; i < x - width / 2 + width; ++i)
          samples.push_back(in.at(i, j, k, c, outside));
      }
    }
    return reduce(samples);
  });
}

Picture convolve(const Picture& in, const Extent& window, const std::vector<double>& weights,
                 const FilterOptions& outside) {
  const long width = static_cast<long>(window[0]), height = static_cast<long>(window[1]),
             depth = static_cast<long>(window[2]);
  return generate(in.size, in.channels, [&](long x, long y, long z, long c) {
    double sum = 0;
    auto weight = weights.begin();
    for (long k = -depth / 2; k < depth - depth / 2; ++k) {
      for (long j = -height / 2; j < height - height / 2; ++j) {
        for (long i = -width / 2; i < width - width / 2; ++i)
          sum += *weight++ * in.at(x - i, y - j, z - k, c, outside);
      }
    }
    return sum;
  });
}

Picture convolve(const Picture& in, const std::array<std::vector<double>, 3>& lines,
                 const FilterOptions& outside) {
  std::vector<double> weights;
  for (const double z : lines[2]) {
    for (const double y : lines[1]) {
      for (const double x : lines[0]) weights.push_back(x * y * z);
    }
  }
  return convolve(in, {lines[0].size(), lines[1].size(), lines[2].size()}, weights, outside);
}

std::vector<double> bell(double sigma, long radius) {
  std::vector<double> weights;
  for (long i = -radius; i <= radius; ++i) weights.push_back(std::exp(-real(i * i) / (2 * sigma * sigma)));
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

Picture sobel(const Picture& in, Axis axis, const FilterOptions& outside) {
  std::array<std::vector<double>, 3> lines{{{1, 2, 1}, {1, 2, 1}, {1, 2, 1}}};
  if (in.size.dimensions() < 3) lines[2] = {1};
  lines[static_cast<std::size_t>(axis)] = {1, 0, -1};
  return convolve(in, lines, outside);
}

Picture sobel_magnitude(const Picture& in, const FilterOptions& outside) {
  Picture out{in.size, in.channels, std::vector<double>(in.samples.size())};
  for (std::size_t axis = 0; axis < in.size.dimensions(); ++axis) {
    const Picture part = sobel(in, static_cast<Axis>(axis), outside);
    for (std::size_t i = 0; i < out.samples.size(); ++i)
      out.samples[i] = std::hypot(out.samples[i], part.samples[i]);
  }
  return out;
}

Picture rank(const Picture& in, const Extent& window, long rank, const FilterOptions& outside,
             const std::vector<std::uint8_t>& mask) {
  return over_windows(in, window, outside, [&](std::vector<double>& samples) {
    auto end = samples.begin();
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (mask.empty() || mask[i] != 0) *end++ = samples[i];
    }
    const auto wanted = rank < 0 ? end - 1 : samples.begin() + rank;
    std::nth_element(samples.begin(), wanted, end);
    return *wanted;
  });
}

Picture resize(const Picture& in, const Extent& size, Interpolation interpolation) {
  // The source's coordinate at an edge or a centre, where its pixel i covers [i, i + 1).
  const auto source = [&](std::size_t axis, double p) {
    return p * real(in.extent(axis)) / static_cast<double>(size[axis]);
  };
  const auto covered = [&](std::size_t axis, long p, long i) {
    const double first = source(axis, real(p)), last = source(axis, real(p + 1));
    return std::max(0.0, std::min(last, real(i + 1)) - std::max(first, real(i))) / (last - first);
  };
  return generate(size, in.channels, [&](long x, long y, long z, long c) {
    if (interpolation != Interpolation::area) {
      return interpolate(in, source(0, real(x) + 0.5) - 0.5, source(1, real(y) + 0.5) - 0.5, z, c,
                         {.border = Border::nearest, .interpolation = interpolation});
    }
    double sum = 0;
    for (long j = 0; j < in.extent(1); ++j) {
      if (covered(1, y, j) == 0) continue;
      for (long i = 0; i < in.extent(0); ++i) sum += covered(0, x, i) * covered(1, y, j) * in.at(i, j, z, c);
    }
    return sum;
  });
}

Picture warp(const Picture& in, const Extent& size, const std::array<double, 6>& m,
             const WarpOptions& options) {
  return generate(size, in.channels, [&](long x, long y, long z, long c) {
    return interpolate(in, m[0] * real(x) + m[1] * real(y) + m[2], m[3] * real(x) + m[4] * real(y) + m[5], z,
                       c, options);
  });
}

double scatter_within_classes(const Picture& in, double level) {
  std::array<double, 2> counts{}, sums{};
  for (const double sample : in.samples) {
    counts[sample > level] += 1;
    sums[sample > level] += sample;
  }
  double scatter = 0;
  for (const double sample : in.samples)
    scatter += std::pow(sample - sums[sample > level] / counts[sample > level], 2);
  return scatter;
}

}  // namespace kernwerk::reference
