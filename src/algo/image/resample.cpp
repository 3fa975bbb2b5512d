#include <algorithm>
#include <cmath>

#include "algo/image/launch.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace imaging;

/// As in kernels/resample.cl.
struct Share {
  int place;
  float weight;
};

/// Keys's cubic, with OpenCV's -3/4.
double cubic(double distance) {
  const double d = std::abs(distance);
  return d < 1 ? (1.25 * d - 2.25) * d * d + 1 : -0.75 * (d - 1) * (d - 2) * (d - 2);
}

/// Appends what each of `to` pixels takes from `from` pixels, tap after tap, and returns the number of taps.
/// Places are found in integers, so that none is off by one.
long add_shares(std::vector<Share>& shares, long from, long to, Interpolation interpolation) {
  long taps = interpolation == Interpolation::cubic ? 4 : interpolation == Interpolation::linear ? 2 : 1;
  const auto last_covered = [&](long i) { return ((i + 1) * from - 1) / to; };
  if (interpolation == Interpolation::area) {
    for (long i = 0; i < to; ++i) taps = std::max(taps, last_covered(i) - i * from / to + 1);
  }
  const auto share = [&](long i, long tap) -> std::pair<long, double> {
    if (interpolation == Interpolation::nearest) return {(2 * i + 1) * from / (2 * to), 1};
    if (interpolation == Interpolation::area) {
      const long place = i * from / to + tap;
      const long overlap = std::min((place + 1) * to, (i + 1) * from) - std::max(place * to, i * from);
      return {place, static_cast<double>(std::max(overlap, 0L)) / static_cast<double>(from)};
    }
    const long centre = (2 * i + 1) * from - to;  // In units of 1 / (2 to).
    const long place = (centre + 2 * to) / (2 * to) - taps / 2 + tap;
    const double distance = static_cast<double>(centre - 2 * to * place) / static_cast<double>(2 * to);
    return {place, taps == 2 ? 1 - std::abs(distance) : cubic(distance)};
  };
  for (long tap = 0; tap < taps; ++tap) {
    for (long i = 0; i < to; ++i) {
      auto [place, weight] = share(i, tap);
      // A tap without weight reads a pixel that has some, so that it brings in no NaN from beside.
      if (weight == 0) place = (2 * i + 1) * from / (2 * to);
      shares.push_back({static_cast<int>(std::clamp(place, 0L, from - 1)), static_cast<float>(weight)});
    }
  }
  return taps;
}

void check(const Call& call, Interpolation interpolation, Interpolation last) {
  call.require_same_channels();
  if (call.from.size()[2] != call.to.size()[2]) {
    fail(ErrorKind::invalid_argument, "{}: the source is {} and the target {}, but the depth cannot change",
         call.name, size_text(call.from.size()), size_text(call.to.size()));
  }
  if (interpolation < Interpolation::nearest || interpolation > last) {
    fail(ErrorKind::invalid_argument, "{} does not have that interpolation", call.name);
  }
}

}  // namespace

Event resize(const Queue& queue, const Pixels& from, const Pixels& to, const ResizeOptions& options) {
  const Call call{"resize", queue, from, to};
  check(call, options.interpolation, Interpolation::area);
  return call.run(options.after, {}, [&](const Pass& pass) {
    const Shape in = Pass::shape_of(pass.from), out = Pass::shape_of(pass.to);
    std::vector<Share> shares;
    const long taps_x = add_shares(shares, in.width, out.width, options.interpolation);
    const long taps_y = add_shares(shares, in.height, out.height, options.interpolation);
    const Kernel kernel =
        pass.kernel("resample.cl", "resize", 1, {{"CHANNELS", std::to_string(in.channels)}});
    pass.launch(kernel, pass.rows_range(kernel, to.size()[0], 1), pass.upload(std::move(shares)), taps_x,
                taps_y);
  });
}

Event warp_affine(const Queue& queue, const Pixels& from, const Pixels& to, const std::array<double, 6>& m,
                  const WarpOptions& options) {
  const Call call{"warp_affine", queue, from, to};
  check(call, options.interpolation, Interpolation::cubic);
  struct {
    std::array<long, 6> m;
  } fixed{};
  for (const std::size_t row : {0U, 3U}) {
    const double reach = std::abs(m[row]) * static_cast<double>(to.size()[0]) +
                         std::abs(m[row + 1]) * static_cast<double>(to.size()[1]) + std::abs(m[row + 2]);
    if (!(reach <= 0x1p30)) {
      fail(ErrorKind::invalid_argument,
           "warp_affine: the matrix reaches {} pixels away, past the limit of 2^30", reach);
    }
    for (std::size_t i = row; i < row + 3; ++i) fixed.m[i] = std::lround(m[i] * 0x1p32);
  }
  return call.run(options.after, {options.border, options.value}, [&](const Pass& pass) {
    const int taps = 1 << static_cast<int>(options.interpolation);
    const Kernel kernel = pass.kernel("resample.cl", "warp", 1,
                                      with_macros({}, {{"CHANNELS", from.channels()}, {"TAPS", taps}}));
    pass.launch(kernel, pass.rows_range(kernel, to.size()[0], 1), pass.outside, fixed);
  });
}

}  // namespace kernwerk
