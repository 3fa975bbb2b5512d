// ldmatrix and mma, by the PTX ISA's layouts of fragments. There, a lane is thread `lane % 4` of group `lane
// / 4`.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "machine.hpp"

namespace kernwerk::emulation {
namespace {

unsigned group() { return threadIdx.x % 32 / 4; }
unsigned in_group() { return threadIdx.x % 4; }

int exponent_of_half(unsigned bits) { return std::max(static_cast<int>(bits >> 10 & 31), 1) - 15; }
double two_to(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

float cut_sum(float sum, const float* a, const float* b) {
  // A product is not normalised, and neither is a subnormal factor.
  const auto exponent = [](float x) {
    return static_cast<int>(std::bit_cast<unsigned>(x) >> 23 & 255) - 127;
  };
  int largest = exponent(sum);
  for (int k = 0; k < adder.terms; ++k) {
    if (a[k] * b[k] != 0)
      largest = std::max(largest, std::max(exponent(a[k]), -14) + std::max(exponent(b[k]), -14));
  }
  const double per_unit = two_to(adder.bits - largest);
  auto units = static_cast<std::int64_t>(sum * per_unit);
  for (int k = 0; k < adder.terms; ++k) units += static_cast<std::int64_t>(a[k] * b[k] * per_unit);
  const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(units) / per_unit);
  return static_cast<float>(std::bit_cast<double>(bits >> 29 << 29));
}

/// By row, or column, and k.
template <std::size_t lines>
using Matrix = std::array<std::array<float, 16>, lines>;

}  // namespace

float from_half(unsigned bits) {
  const unsigned sign = (bits & 0x8000) << 16, rest = (bits & 0x7fff) << 13;
  if ((bits & 0x7c00) == 0x7c00) return std::bit_cast<float>(sign | 0x7f800000 | rest);
  const unsigned digits = (bits & 0x3ff) | ((bits & 0x7c00) != 0 ? 0x400 : 0);
  return static_cast<float>((sign != 0 ? -1.0 : 1.0) * digits * two_to(exponent_of_half(bits) - 10));
}

unsigned to_half(float value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return 0x7fff;
  if (std::abs(value) >= 65520) return sign | 0x7c00;
  const int exponent = std::max(std::ilogb(value), -14);
  const auto digits = static_cast<unsigned>(std::nearbyint(std::abs(value) * two_to(10 - exponent)));
  return sign | ((static_cast<unsigned>(exponent + 14) << 10) + digits);
}

void load_matrices(unsigned* to, unsigned row, bool transposed) {
  const Operands* lanes = meet_warp({{row}});
  for (unsigned matrix = 0; matrix < 4; ++matrix, lanes += 8) {
    const auto element = [&](unsigned y, unsigned x) {
      std::uint16_t bits = 0;
      std::memcpy(&bits, shared_pointer(lanes[transposed ? x : y].words[0]) + 2 * (transposed ? y : x), 2);
      return unsigned{bits};
    };
    to[matrix] = element(group(), 2 * in_group()) | element(group(), 2 * in_group() + 1) << 16;
    unsigned banks = 0;
    for (unsigned y = 0; y < 8; ++y) banks |= 1u << lanes[y].words[0] / 16 % 8;
    require(banks == 255, "the rows of a matrix share banks");
  }
}

void mma_16x8(int depth, float* sums, const unsigned* a, const unsigned* b) {
  const Operands* lanes = meet_warp(depth == 8 ? Operands{{a[0], a[1], 0, 0, b[0]}}
                                               : Operands{{a[0], a[1], a[2], a[3], b[0], b[1]}});
  // The first lane unpacks the operands for all.
  static Matrix<16> of_a;
  static Matrix<8> of_b;
  for (unsigned lane = 0; lane < 32 && threadIdx.x % 32 == 0; ++lane) {
    const auto element = [&](unsigned i) { return from_half(lanes[lane].words[i / 2] >> i % 2 * 16); };
    for (unsigned i = 0; i < 8; ++i)
      of_a[lane / 4 + i / 2 % 2 * 8][lane % 4 * 2 + i % 2 + i / 4 * 8] = element(i);
    for (unsigned i = 0; i < 4; ++i) of_b[lane / 4][lane % 4 * 2 + i % 2 + i / 2 * 8] = element(8 + i);
  }
  for (unsigned i = 0; i < 4; ++i) {
    const float *row = of_a[group() + i / 2 * 8].data(), *column = of_b[2 * in_group() + i % 2].data();
    float sum = sums[i];
    if (adder.terms == 0) {
      for (int k = 0; k < depth; ++k) sum += row[k] * column[k];
    } else {
      for (int k = 0; k < depth; k += adder.terms) sum = cut_sum(sum, row + k, column + k);
    }
    sums[i] = sum;
  }
}

void mma_8x8x4(double* sums, double a, double b) {
  const Operands* lanes = meet_warp({.doubles = {a, b}});
  for (unsigned i = 0; i < 2; ++i) {
    const unsigned column = 2 * in_group() + i;
    for (unsigned k = 0; k < 4; ++k)
      sums[i] = std::fma(lanes[group() * 4 + k].doubles[0], lanes[column * 4 + k].doubles[1], sums[i]);
  }
}

}  // namespace kernwerk::emulation
