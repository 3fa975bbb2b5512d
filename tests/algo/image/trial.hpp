#pragma once

#include "algo/common/forced.hpp"
#include "reference/image.hpp"
#include "support/devices.hpp"

namespace kernwerk::imaging {

using reference::Picture;

enum class Type { u8, u16, i16, f32 };

inline constexpr std::array all_borders{Border::constant, Border::nearest, Border::reflect, Border::mirror,
                                        Border::wrap};

struct Format {
  Type from = Type::f32;
  Type to = Type::f32;
  long channels = 1;
};

/// Samples over the type's whole range, or in [-100, 100).
Picture random_picture(Type type, const Extent& size, long channels, std::uint32_t seed);

/// A picture on the device, amid other values. If it is not `aligned`, its address and pitches are odd.
class Stored {
 public:
  Stored(const Context& context, const Picture& picture, Type type, bool aligned);

  const Pixels& pixels() const { return *pixels_; }

  /// Whether the pixels are `expected`, rounded and clamped to the type, and all around them is untouched.
  testing::AssertionResult holds(const Queue& queue, const Picture& expected, double tolerance) const;

 private:
  Type type_;
  std::vector<std::size_t> places_;
  std::optional<Pixels> pixels_;
  std::function<std::vector<double>(const Queue&)> read_;
};

/// A filter beside its definition.
struct Trial {
  std::function<void(const Pixels&, const Pixels&, const FilterOptions&)> filter;
  std::function<Picture(const Picture&, const FilterOptions&)> definition;
  double gain = 0;  ///< The sum of the weights' magnitudes, which scales the error allowed. 0 if it is exact.
};

class Filters : public test::DeviceTest {
 protected:
  bool on_cpu() const { return device().kind() == DeviceKind::cpu; }

  /// Other kernels than these are slow to build for a CPU, and are tried on GPUs.
  std::vector<Format> formats(std::vector<Format> on_every_device) const;

  void check(const Trial& trial, const Format& format, const Extent& size, Border border, bool aligned) const;

  /// With every border, on images from one pixel to several tiles.
  void check_planes(const Trial& trial, const Format& format = {}) const;
  void check_volumes(const Trial& trial, const Format& format = {}) const;

  Trial gaussian(double sigma, long radius) const;
  Trial separable(const Extent& window) const;
  Trial dense(const Extent& window) const;
  Trial magnitude() const;
  Trial median(const Extent& window) const;
  Trial erosion(const Extent& window, const std::vector<std::uint8_t>& mask = {}) const;
  Trial dilation(const Extent& window, const std::vector<std::uint8_t>& mask = {}) const;
  Trial resizing(const Extent& size, Interpolation interpolation) const;
  Trial warping(const Extent& size, const std::array<double, 6>& m, Interpolation interpolation) const;
};

}  // namespace kernwerk::imaging
