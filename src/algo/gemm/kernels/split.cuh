#pragma once

// Float products at full accuracy on tensor cores, after Ootomo and Yokota (arXiv:2203.03341).
//
// `split` cuts the operands into blocks of 128 lines by 64 values of k. It scales each block by a power of
// two, so that its largest element lies in [2^14, 2^15), and stores each element as two fp16 values: high +
// low / 2^11. `tensor_split` or `warp_split` multiplies high * high, high * low and low * high. Tensor cores
// truncate their sums, so these are kept short, and added up by ordinary, rounding arithmetic.
//
// A tile of c for which that would be less accurate is left alone, and marked for the plain kernel.

#include "algo/gemm/kernels/tiles.clh"

constexpr int block_lines = verdict_tile, block_k = 64;

// A block is two planes, each with 64 fp16 values of every line.
constexpr int plane_line_bytes = 64 * 2;
constexpr int plane_bytes = block_lines * plane_line_bytes;
constexpr int block_bytes = 2 * plane_bytes;

constexpr int top_exponent = 14;
constexpr float low_scale = 2048;

// Once scaled, an element below `tiny` is off by up to 2^-36, which is more than its last bit. That is
// harmless beside 8 products of elements of at least `large`: 128 such errors, times 2^15, are under 2^-26 of
// their sum.
constexpr float tiny = 0x1p-13f;
constexpr float large = 0x1p5f;
constexpr int enough_large_products = 8;

struct Summary {
  int exponent;  // of the largest element; far out of range for infinities, NaN and near-subnormals
  int has_tiny;
  int not_large;  // the most in one line, leaving aside lines of zeros

  INLINE int packed() const { return exponent << 8 | has_tiny << 7 | not_large; }
  static INLINE Summary unpacked(int bits) { return {bits >> 8, bits >> 7 & 1, bits & 127}; }
};

// Outside these exponents, a scale could underflow, or a sum overflow where the plain one does not.
INLINE bool can_serve(Summary a, Summary b) {
  const int exponent = a.exponent + b.exponent;
  return (exponent >= -86) & (exponent <= 96) &
         (!(a.has_tiny | b.has_tiny) | (a.not_large + b.not_large <= block_k - enough_large_products));
}

INLINE float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }

// What undoes the scaling of two blocks in their product.
INLINE float scale_of(Summary a, Summary b) {
  return power_of_two(a.exponent + b.exponent - 2 * top_exponent);
}

// Blocks are numbered by operand, matrix, panel of lines, and step of k.
INLINE int first_block(const Product& p, bool of_b, int matrix, int line) {
  const int a_panels = steps_over(p.m, block_lines), b_panels = steps_over(p.n, block_lines);
  const int panel = of_b
                        ? (p.a.batch_step ? p.count : 1) * a_panels + (p.b.batch_step ? matrix : 0) * b_panels
                        : (p.a.batch_step ? matrix : 0) * a_panels;
  return (panel + min(line / block_lines, (of_b ? b_panels : a_panels) - 1)) * steps_over(p.k, block_k);
}

// The place of the verdict on the square of c that holds this element.
INLINE int verdict_index(const Product& p, int product, int slice, int row, int column) {
  const int down = (product * p.slices + slice) * steps_over(p.m, verdict_tile) + row / verdict_tile;
  return down * steps_over(p.n, verdict_tile) + column / verdict_tile;
}
