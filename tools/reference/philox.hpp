#pragma once

// The sequence of random numbers that a seed defines, on the host.

#include <array>
#include <cstdint>

namespace kernwerk::reference {

using Words = std::array<std::uint32_t, 4>;

/// From the paper's description.
inline Words philox(Words x, std::uint64_t key) {
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t left = x[0] * std::uint64_t{0xD2511F53}, right = x[2] * std::uint64_t{0xCD9E8D57};
    const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    x = {low(right >> 32) ^ x[1] ^ (low(key) + round * 0x9E3779B9), low(right),
         low(left >> 32) ^ x[3] ^ (low(key >> 32) + round * 0xBB67AE85), low(left)};
  }
  return x;
}

inline std::uint32_t word_at(std::uint64_t seed, std::uint64_t index, std::uint32_t redraws = 0) {
  const Words counter{static_cast<std::uint32_t>(index / 4), static_cast<std::uint32_t>(index / 4 >> 32),
                      redraws > 0 ? redraws - 1 : 0, redraws > 0 ? 1U << 31 : 0};
  return philox(counter, seed)[index % 4];
}

inline std::uint64_t long_word_at(std::uint64_t seed, std::uint64_t index) {
  return std::uint64_t{word_at(seed, 2 * index + 1)} << 32 | word_at(seed, 2 * index);
}

inline double fraction_at(std::uint64_t seed, std::uint64_t index) {
  return static_cast<double>(long_word_at(seed, index) >> 11) * 0x1p-53;
}

}  // namespace kernwerk::reference
