#include <cmath>
#include <numeric>

#include "algo/image/launch.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace imaging;

/// Along each axis. Those of `area` depend on the sizes, and are given as 0.
std::size_t taps_of(Interpolation interpolation) {
  return interpolation == Interpolation::area ? 0 : std::size_t{1} << static_cast<int>(interpolation);
}

/// As in kernels/shares.clh.
struct alignas(8) Share {
  int place;
  float weight;
};

struct Shares {
  Buffer<Share> table;
  std::size_t taps;
};

/// For an axis that goes from `from` pixels to `to`.
Shares shares_of(const Pass& pass, std::size_t from, std::size_t to, Interpolation interpolation) {
  const std::size_t taps = interpolation == Interpolation::area
                               ? divide_up(to - std::gcd(from, to) + from, to)
                               : taps_of(interpolation);
  const auto table = pass.queue.temporary<Share>(taps * to);
  const Kernel kernel =
      library_kernel(pass.queue.context(), {.file = "algo/image/kernels/shares.cl", .name = "find_shares"});
  pass.queue.launch(kernel, grouped(pass.device(), kernel, {table.size(), 1}, 64, 1), table, from, to, taps,
                    static_cast<int>(interpolation));
  return {table, taps};
}

/// That a work-item takes.
std::size_t rows_for(const Pass& pass, std::size_t taps) {
  if (pass.form() == Form::cpu || taps == 0) return 1;
  return parameter("ROWS", taps * pass.from.channels <= 2 ? 8 : taps <= 2 ? 4 : 2);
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
    const Shares columns = shares_of(pass, from.size()[0], to.size()[0], options.interpolation);
    const Shares rows = shares_of(pass, from.size()[1], to.size()[1], options.interpolation);
    const std::size_t taps = taps_of(options.interpolation), height = rows_for(pass, taps);
    const Kernel kernel =
        pass.kernel("resample.cl", "resize", 1,
                    with_macros(macros_for_sums(std::max(columns.taps, rows.taps)),
                                {{"CHANNELS", from.channels()}, {"FIXED_TAPS", taps}, {"ROWS", height}}));
    pass.launch(kernel, pass.rows_range(kernel, to.size()[0], height), columns.table, columns.taps,
                rows.table, rows.taps);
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
    const std::size_t taps = taps_of(options.interpolation), height = rows_for(pass, taps);
    const Kernel kernel =
        pass.kernel("resample.cl", "warp", 1,
                    with_macros({}, {{"CHANNELS", from.channels()}, {"TAPS", taps}, {"ROWS", height}}));
    pass.launch(kernel, pass.rows_range(kernel, to.size()[0], height), pass.outside, fixed);
  });
}

}  // namespace kernwerk
