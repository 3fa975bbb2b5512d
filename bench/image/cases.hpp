#pragma once

#include <string>

#include "measure/timing.hpp"
#include "reference/image.hpp"

namespace kernwerk::imaging {

enum class Kind { gaussian, median, sobel, magnitude, convolution, erosion, resize, warp };

/// Every case repeats the nearest pixel at the border, the one mode that all peers have.
struct Case {
  std::string name;
  Kind kind;
  int taps = 3;
  bool bytes = false;
  int channels = 1;
  bool volume = false;

  double sigma() const { return taps / 6.0; }
  std::vector<float> weights() const;  ///< Of a convolution. They are the same backwards.

  Extent size(std::size_t side) const;
  Extent result_size(const Extent& from) const;

  void run(const Queue& queue, const Pixels& from, const Pixels& to) const;
  reference::Picture definition(const reference::Picture& in) const;
};

inline constexpr std::array<double, 6> small_turn{0.875, 0.125, 0.25, -0.125, 0.875, 8.5};

std::vector<Case> all_cases();

struct Contender {
  std::string name;
  Timed timed;
  std::function<std::vector<std::uint8_t>()> result;  ///< Null if it has another definition.
};

/// Each of a library's ways to do the case; none if it has none.
std::vector<Contender> npp(const Case& job, const Queue& queue, const Buffer<std::uint8_t>& from, int side);
std::vector<Contender> opencv(const Case& job, std::vector<std::uint8_t>& from, int side);

}  // namespace kernwerk::imaging
